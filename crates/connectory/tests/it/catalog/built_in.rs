//! The connectors of a fresh install.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use connectory_testbed::{Answer, Gitea, Recorder};
use serde_json::{Value, json};

use super::{archive_of, definition, names};
use crate::connections::assert_refused;
use crate::start;

#[tokio::test]
async fn they_are_there_offline_and_come_back_when_a_replacement_is_removed() {
    let server = start().await;
    let fresh = server.cli(["catalog", "list"]).await.unwrap();
    assert!(["azure", "gmail", "mcp", "slack"].iter().all(|name| names(&fresh).contains(name)));
    assert_refused(server.cli(["catalog", "remove", "slack"]).await, &["built in"]);

    server.add_definition("slack", definition("Ours", &["post"])).await;
    assert_eq!(names(&server.cli(["catalog", "actions", "slack"]).await.unwrap()), ["post"]);
    server.cli(["catalog", "remove", "slack"]).await.unwrap();
    assert_eq!(server.cli(["catalog", "list"]).await.unwrap(), fresh);
}

/// The public catalog, with a connector that has a built-in one's name.
fn public_jira(operations: &[&str]) -> Vec<u8> {
    let path = "certified-connectors/JIRA/apiDefinition.swagger.json";
    archive_of([(path, definition("Jira", operations).to_string())])
}

#[tokio::test]
async fn on_a_fresh_store_it_has_the_name_and_a_document_for_the_other_is_told_so() {
    let server = start().await;
    let archive = server.file("public.tar.gz", public_jira(&["ListIssues_V2"]));
    server.cli(["catalog", "add", &archive]).await.unwrap();
    let found = server.cli(["catalog", "search", "jira"]).await.unwrap();
    assert_eq!(names(&found), ["jira", "jira-verified"]);

    let document = json!({"connector": "jira", "actions": ["ListIssues_V2"]});
    let refusal = server.save(["connection", "create", "old"], document).await.err().unwrap();
    assert!(refusal.contains("`connector: jira-verified`"), "{refusal}");
}

#[tokio::test]
async fn a_connector_that_had_the_name_first_keeps_it_and_is_updated() {
    let server = start().await;
    let archive = server.file("public.tar.gz", public_jira(&["ListIssues_V2"]));
    server.cli(["catalog", "add", &archive, "--name", "jira"]).await.unwrap();
    let newer = server.file("newer.tar.gz", public_jira(&["ListIssues_V2", "Watch"]));
    assert_eq!(names(&server.cli(["catalog", "add", &newer]).await.unwrap()["updated"]), ["jira"]);
    let found = server.cli(["catalog", "search", "jira"]).await.unwrap();
    assert_eq!(names(&found), ["jira", "jira-built-in"]);

    let document = json!({
        "connector": "jira-built-in",
        "settings": {"site": "acme"},
        "auth": {"kind": "basic", "per_user": true},
        "actions": ["SearchIssues"],
    });
    let issues = server.create_connection("issues", document).await;
    assert_eq!(
        server.add_user("alice").await.agent(&issues.url).tool_names().await,
        ["SearchIssues"]
    );
}

#[tokio::test]
async fn they_lead_search_and_the_portal_which_says_where_to_register() {
    let server = start().await;
    server.add_definition("abc", definition("Calendar", &["list"])).await;
    let found = server.cli(["catalog", "search", "calendar"]).await.unwrap();
    assert_eq!(names(&found)[..2], ["google-calendar", "abc"]);

    let browser = server.person("admin").await.browser().await;
    let headings = browser.open("/catalog").await.texts("h2.category");
    assert_eq!([&headings[0], &headings[headings.len() - 1]], ["Chat", "More connectors"]);
    let page = browser.open("/projects/default/connect/gitlab").await;
    assert_eq!(
        page.attributes("#registration a", "href"),
        ["https://gitlab.com/-/user_settings/applications"]
    );
    assert_eq!(page.texts("#scopes-to-allow code"), ["read_api api"]);
}

#[tokio::test]
async fn those_whose_address_comes_with_the_grant_need_no_setting() {
    let server = start().await;
    let browser = server.person("admin").await.browser().await;
    for (connector, host) in [
        ("confluence", "api.atlassian.com"),
        ("docusign", "*.docusign.net"),
        ("jira", "api.atlassian.com"),
        ("salesforce", "*.my.salesforce.com"),
    ] {
        let set = ["oauth-app", "set", connector, "--client-id", "id", "--client-secret", "secret"];
        server.cli(set).await.unwrap();
        let page = browser.open(&format!("/projects/default/connect/{connector}")).await;
        assert_eq!(page.attributes("input[required][name^=settings]", "name"), [""; 0]);
        server
            .create_connection(connector, json!({"connector": connector, "actions": ["*"]}))
            .await;
        let link = server.cli(["connection", "consent", connector]).await.unwrap();
        let consent = browser.open(link["url"].as_str().unwrap()).await.text();
        assert!(consent.contains(host), "{consent}");
    }
}

#[tokio::test]
async fn an_approver_reads_an_email_that_is_sent_encoded() {
    let (server, gmail) = (start().await, Recorder::start().await);
    let document = json!({
        "connector": "gmail",
        "base_url": gmail.url(),
        "auth": {"kind": "bearer"},
        "secrets": {"token": "the-token"},
        "actions": ["SendEmail"],
    });
    let agent =
        server.add_user("alice").await.agent(&server.create_connection("mail", document).await.url);
    let email =
        json!({"body": {"to": ["ana@example.com"], "subject": "Lease", "text": "It ends in May."}});
    assert_eq!(agent.call("SendEmail", email).await.error_code(), "approval_required");
    let shown = server.approvals().await[0].to_string();
    assert!(shown.contains("ana@example.com") && shown.contains("It ends in May."), "{shown}");
}

#[tokio::test]
async fn the_guides_example_is_a_connector_whose_actions_run() {
    let page = include_str!("../../../../../docs/contributing/adding-a-service.md");
    let example = page.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    let server = start().await;
    let report =
        server.cli(["catalog", "add", &server.file("helpdesk.yaml", example)]).await.unwrap();
    assert_eq!(report["added"][0]["runnable_count"], 2);
}

#[tokio::test]
async fn the_documented_connection_takes_its_token_from_the_environment() {
    let (server, github) = (start().await, Recorder::start().await);
    let page = include_str!("../../../../../docs/connectors/built-in-connectors.md");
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
