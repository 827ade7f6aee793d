//! The connectors of a fresh install.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use connectory_testbed::{Answer, Gitea, Recorder};
use serde_json::{Value, json};

use super::{definition, names};
use crate::connections::assert_refused;
use crate::start;

#[tokio::test]
async fn they_are_there_offline_and_come_back_when_a_replacement_is_removed() {
    let server = start().await;
    let fresh = server.cli(["catalog", "list"]).await.unwrap();
    let expected = [
        "azure",
        "box",
        "gitea",
        "github",
        "linkedinv2",
        "mcp",
        "mysql",
        "outlook",
        "postgres",
        "slack",
    ];
    assert_eq!(names(&fresh), expected);
    assert_refused(server.cli(["catalog", "remove", "slack"]).await, &["built in"]);

    server.add_definition("slack", definition("Ours", &["post"])).await;
    assert_eq!(names(&server.cli(["catalog", "actions", "slack"]).await.unwrap()), ["post"]);
    server.cli(["catalog", "remove", "slack"]).await.unwrap();
    assert_eq!(server.cli(["catalog", "list"]).await.unwrap(), fresh);
}

#[tokio::test]
async fn the_documented_connection_takes_its_token_from_the_environment() {
    let (server, github) = (start().await, Recorder::start().await);
    let page = include_str!("../../../../../docs/built-in-connectors.md");
    let document = page.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    let create = server.command(["connection", "create", "code", "--from-file", "-"]);
    let create = create.args(["--base-url", github.url()]).env("GITHUB_TOKEN", "the-token");
    create.stdin(document).json().await.unwrap();

    github.always("/repos/acme/site/issues", Answer::json(&json!([{"number": 7}])));
    let arguments = r#"{"owner": "acme", "repo": "site"}"#;
    let call = server.command(["tool", "call", "code", "ListIssues", "--args", arguments]);
    assert_eq!(call.run().await.success(), "[{\"number\":7}]\n");
    assert_eq!(github.last().header("authorization"), Some("Bearer the-token"));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn gitea_uploads_and_downloads_at_a_real_server() {
    const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff\xfe and no picture";
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    let client = gitea.add_oauth_client(&[&server.callback_url()]).await;
    let set = server.command(["oauth-app", "set", "gitea", "--base-url", &gitea.api_url()]);
    set.args(["--client-id", &client.id, "--client-secret", &client.secret]).json().await.unwrap();
    let document = json!({
        "connector": "gitea",
        "require_approval": "never",
        "pin": {"owner": "alice", "repo": gitea.alice.repository},
        "actions": ["*"],
    });
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&server.create_connection("git", document).await.url);
    let asked = agent.call("userGetCurrent", json!({})).await;
    alice.browser().await.consent_at_gitea(asked.url(), &gitea.alice).await.success();
    let call = async |tool, arguments: Value| agent.call(tool, arguments).await.json();
    assert_eq!(call("userGetCurrent", json!({})).await["login"], "alice");

    let base64 = BASE64_STANDARD.encode(PNG);
    let filepath = "docs/a logo.png";
    let commit = json!({"content": base64, "message": "Add a logo"});
    call("repoCreateFile", json!({"filepath": filepath, "body": commit})).await;
    let download = agent.call("repoGetRawFile", json!({"filepath": filepath})).await;
    assert_eq!(download.raw["content"][0]["data"], base64, "{download:?}");
    assert!(names(&call("repoGetContents", json!({})).await).contains(&"docs"));

    let issue = call("issueCreateIssue", json!({"body": {"title": "Logs"}})).await;
    let file = json!({"attachment": {"filename": "résumé.txt", "text": "naïve\r\n"}});
    let uploaded =
        call("issueCreateIssueAttachment", json!({"index": issue["number"], "body": file})).await;
    assert_eq!(uploaded["name"], "résumé.txt");
    let stored = gitea.alice.api.get(uploaded["browser_download_url"].as_str().unwrap()).await;
    assert_eq!(stored.body, "naïve\r\n");
    assert!(
        agent.call("issueListIssues", json!({})).await.remarks().unwrap().contains("total-count")
    );
}
