//! The published flows from end to end.

use connectory_testbed::{Connectory, Gitea, Invocation};
use serde_json::{Value, json};

use super::argument_names;
use crate::manual::run_examples;
use crate::start;

async fn step(server: &Connectory, connector: &str, words: &[&str]) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/foundry/steps.sh");
    let step = Invocation::new("bash").args([script]).args(words);
    let step = step.env("HOST", server.url()).env("TOKEN", server.key());
    let step = step.env("CONNECTOR", connector).env("CONNECTION", "my-conn");
    step.run().await.success().trim().to_owned()
}

#[tokio::test]
#[ignore = "needs curl and jq"]
async fn the_rest_flow_reaches_the_tool_list_of_box() {
    let server = start().await;
    let alice = server.add_user("alice").await;
    let url = format!("{}/projects/default/connections/my-conn/mcp", server.url());

    let gallery = step(&server, "box", &["browse"]).await;
    assert!(gallery.starts_with("total ") && gallery.contains("\nbox Box OAuth2\n"), "{gallery}");
    assert_eq!(step(&server, "box", &["create"]).await, "Unauthenticated https://placeholder");
    assert!(step(&server, "box", &["consent_link", "alice"]).await.starts_with(server.url()));
    assert!(step(&server, "box", &["list_operations"]).await.contains("GetFileMetadata\n"));
    let registered = step(&server, "box", &["register", "GetFileMetadata"]).await;
    assert_eq!(registered, format!("Unauthenticated {url}"));
    assert_eq!(step(&server, "box", &["show"]).await, registered);

    let [tool]: [Value; 1] = alice.agent(&url).tools().await.try_into().unwrap();
    assert_eq!(tool["name"], "GetFileMetadata");
    assert_eq!(argument_names(&tool["inputSchema"]), ["id"]);
}

#[tokio::test]
#[ignore = "needs curl, jq and Gitea"]
async fn the_rest_flow_reaches_a_real_call_to_gitea() {
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    let client = gitea.add_oauth_client(&[&server.callback_url()]).await;
    let set = server
        .command(["oauth-app", "set", "gitea", "--base-url", &gitea.api_url()])
        .args(["--client-id", &client.id, "--client-secret", &client.secret])
        .args(["--authorize-url", &gitea.authorize_url(), "--token-url", &gitea.token_url()]);
    set.json().await.unwrap();
    let alice = server.add_user("alice").await;

    step(&server, "gitea", &["create"]).await;
    let link = step(&server, "gitea", &["consent_link", "alice"]).await;
    let browser = alice.browser().await.stopping_before("/nextgen");
    let end = browser.consent_at_gitea(&link, &gitea.alice).await.success();
    assert!(end.url.as_str().starts_with(server.url()) && end.location().is_none());
    assert_eq!(step(&server, "gitea", &["show"]).await, "Unauthenticated https://placeholder");
    let registered = step(&server, "gitea", &["register", "repoGet"]).await;

    let url = registered.strip_prefix("Connected ").unwrap();
    let arguments = json!({"owner": "alice", "repo": gitea.alice.repository});
    assert_eq!(alice.agent(url).call("repoGet", arguments).await.json()["private"], true);
}

#[tokio::test]
async fn the_azd_flow_works_with_our_command() {
    let server = start().await;
    let endpoint = format!("{}/api/projects/support", server.url());
    server.cli(["project", "create", "support"]).await.unwrap();
    let alice = server.in_project("support").add_user("alice").await;
    let azd =
        async |words: &[&str]| server.command(words).args(["-p", &endpoint]).run().await.success();

    azd(&["connection", "create", "my-box-conn", "--connector-name", "box"]).await;
    azd(&["connection", "create", "my-outlook-conn", "--connector-name", "outlook"]).await;
    let shown = azd(&["connection", "show", "my-box-conn"]).await;
    assert!(shown.contains("Unauthenticated") && shown.contains("/consent/"), "{shown}");

    let config = json!({"connectors": [{"connectorName": "outlook", "operations": [{
        "operationName": "GetEmailsV2",
        "agentParameters": [
            {"name": "folderPath", "required": true},
            {"name": "top", "required": false},
            {"name": "fetchOnlyUnread", "required": false},
        ],
    }]}]});
    let metadata = format!("mcpserverConfigProperties={config}");
    azd(&["connection", "update", "my-outlook-conn", "--metadata", &metadata]).await;
    let toolbox = "# Two connections\r\ndescription: Files and mail\r\nconnections:\r\n  \
                   - name: my-box-conn\r\n  - name: my-outlook-conn\r\n";
    let file = server.file("my-toolbox.yaml", toolbox).replace("/my-", "\\my-");
    azd(&["toolbox", "create", "my-toolbox", "--from-file", &file]).await;

    let agent = alice.agent("/projects/support/toolboxes/my-toolbox/mcp");
    let [tool]: [Value; 1] = agent.tools().await.try_into().unwrap();
    assert_eq!(tool["name"], "my-outlook-conn_GetEmailsV2");
    assert_eq!(argument_names(&tool["inputSchema"]), ["folderPath", "top", "fetchOnlyUnread"]);
    assert_eq!(tool["inputSchema"]["required"], json!(["folderPath"]));

    azd(&["connection", "delete", "my-box-conn", "--force"]).await;
    let listed = azd(&["connection", "list"]).await;
    assert!(listed.contains("my-outlook-conn") && !listed.contains("my-box-conn"), "{listed}");
}

#[tokio::test]
#[ignore = "needs curl and jq"]
async fn the_guide_runs_as_written() {
    let server = start().await;
    run_examples(&server, include_str!("../../../../../docs/managing/moving-from-foundry.md"))
        .await;
}

#[tokio::test]
async fn the_skill_runs_as_written() {
    let server = start().await;
    let alice = server.add_user("alice").await;
    run_examples(&server, include_str!("../../../../../SKILL.md")).await;
    let tools = alice.agent("/projects/default/connections/git/mcp").tool_names().await;
    assert_eq!(tools, ["issueListIssues", "issueCreateIssue"]);
}
