use connectory_testbed::{Agent, Connectory, Gitea, installed};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{download, handle, noise, notes, read_on, upload};
use crate::start;

async fn connect(gitea: &Gitea, keep_replies: bool) -> (Connectory, Agent) {
    let server = start().await;
    server.add_definition_file("gitea", installed("CONNECTORY_TEST_GITEA_SWAGGER")).await;
    let pin = json!({"owner": "alice", "repo": gitea.alice.repository});
    let issues = json!({"name": "issueListIssues", "pin": pin});
    let attach = json!({"name": "issueCreateIssueAttachment", "pin": pin});
    let document = json!({
        "connector": "gitea",
        "base_url": gitea.api_url(),
        "auth": {"kind": "bearer"},
        "secrets": {"token": gitea.alice.token},
        "keep_replies": keep_replies,
        "actions": [issues, attach],
    });
    let url = server.create_connection("git", document).await.url;
    let agent = server.person("admin").await.agent(&url);
    (server, agent)
}

async fn add_issues(gitea: &Gitea, count: usize) {
    let path = format!("/repos/alice/{}/issues", gitea.alice.repository);
    let issue = json!({"title": "Long", "body": "word ".repeat(140)});
    let add = async |_| drop(gitea.alice.api.post(&path).json(&issue).await.success());
    stream::iter(0..count).for_each(add).await;
}

fn numbers(issues: &[Value]) -> Vec<u64> {
    let mut numbers = Vec::from_iter(issues.iter().map(|issue| issue["number"].as_u64().unwrap()));
    numbers.sort_unstable();
    numbers
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn five_hundred_long_issues_are_paged_through_with_none_missing() {
    let gitea = Gitea::start().await;
    let ((), (_kept, keeping), (_cut, cutting)) =
        tokio::join!(add_issues(&gitea, 500), connect(&gitea, true), connect(&gitea, false));
    let list = async |agent: &Agent, page, limit| {
        agent.call("issueListIssues", json!({"page": page, "limit": limit})).await
    };
    let mut issues = Vec::new();
    for page in 1..=10 {
        let cut = list(&keeping, page, 50).await;
        issues.extend(read_on(&keeping, &cut.json(), &cut).await);
    }
    assert_eq!(numbers(&issues), Vec::from_iter(1..=500));

    let size = notes(&list(&cutting, 1, 50).await)["page_size"].as_u64().unwrap();
    let mut issues = Vec::new();
    for page in 1..=500_u64.div_ceil(size) {
        issues.extend(list(&cutting, page, size).await.json().as_array().unwrap().clone());
    }
    assert_eq!(numbers(&issues), Vec::from_iter(1..=500));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_line_is_found_in_a_large_log_and_a_large_attachment_is_copied_through_approval() {
    let gitea = Gitea::start().await;
    let ((), (server, agent)) = tokio::join!(add_issues(&gitea, 2), connect(&gitea, true));
    // Gitea's own definition has no action for an attachment's bytes.
    let uuid =
        json!({"name": "uuid", "in": "path", "required": true, "schema": {"type": "string"}});
    let paths =
        json!({"/attachments/{uuid}": {"get": {"operationId": "download", "parameters": [uuid]}}});
    server
        .add_definition(
            "bytes",
            json!({"openapi": "3.0.3", "info": {"title": "Bytes"}, "paths": paths}),
        )
        .await;
    let document = json!({
        "connector": "bytes", "base_url": gitea.url(), "actions": ["*"], "keep_replies": true,
        "auth": {"kind": "bearer"}, "secrets": {"token": gitea.alice.token},
    });
    let bytes =
        server.person("admin").await.agent(&server.create_connection("bytes", document).await.url);
    let attach = async |index: u8, handle: &str| {
        let arguments = json!({"index": index, "body": {"attachment": {"handle": handle}}});
        let asked = agent.call("issueCreateIssueAttachment", arguments.clone()).await;
        assert_eq!(asked.error_code(), "approval_required", "{}", asked.text());
        server.approve_pending().await;
        let done = agent.call("issueCreateIssueAttachment", arguments.clone()).await;
        let passed = 2 * arguments.to_string().len() + asked.text().len() + done.text().len();
        (done.json(), passed)
    };
    let fetch = async |attachment: &Value| {
        bytes.call("download", json!({"uuid": attachment["uuid"]})).await
    };

    let filler = "2027-01-02 step passed, nothing to see\n".repeat(270_000);
    let log = upload(&server, "build.log", format!("{filler}error: disk full\n{filler}")).await;
    let kept = handle(&fetch(&attach(1, &log).await.0).await);
    let found = agent.call("read_reply", json!({"handle": kept, "find": "error:"})).await.json();
    assert_eq!(found, json!([{"line": 270_001, "offset": 270_000, "text": "error: disk full"}]));

    let archive = noise(50_000_000);
    let fetched =
        fetch(&attach(1, &upload(&server, "data.zip", archive.clone()).await).await.0).await;
    let (copy, passed) = attach(2, &handle(&fetched)).await;
    assert!(
        passed + fetched.raw.to_string().len() < 2000 && copy["name"] == "data.zip",
        "{passed} {copy}"
    );
    assert!(download(&server, &handle(&fetch(&copy).await)).await == archive);
}
