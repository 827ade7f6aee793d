//! Gitea, Azure and a remote MCP server through one URL, from the official Rust client.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_testbed::{Answer, Connectory, Gitea, Recorder, ToolResult};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::remote::official::Official;
use crate::start;

struct Client(RunningService<RoleClient, ()>);

impl Client {
    async fn connect(url: &str, key: &str) -> Self {
        let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(key);
        Self(().serve(StreamableHttpClientTransport::from_config(config)).await.unwrap())
    }

    async fn tool_names(&self) -> Vec<String> {
        self.0.list_all_tools().await.unwrap().into_iter().map(|tool| tool.name.into()).collect()
    }

    async fn call(&self, name: &'static str, arguments: Value) -> ToolResult {
        let call =
            CallToolRequestParams::new(name).with_arguments(arguments.as_object().unwrap().clone());
        ToolResult { raw: json!(self.0.call_tool(call).await.unwrap()) }
    }
}

/// Azure is a mock, with one subscription.
async fn connect_azure(server: &Connectory) -> Recorder {
    let azure = Recorder::start().await;
    let token = json!({"access_token": "arm-token", "token_type": "Bearer", "expires_in": 3600});
    azure.always("POST /token", Answer::json(&token));
    azure
        .always("/subscriptions", Answer::json(&json!({"value": [{"displayName": "Production"}]})));
    let token_url = format!("{}/token", azure.url());
    let auth = json!({"kind": "client_credentials", "client_id": "app", "client_secret": "app-secret", "token_url": token_url});
    let document = json!({"connector": "azure", "base_url": azure.url(), "auth": auth, "actions": ["azure_*"]});
    server.create_connection("cloud", document).await;
    azure
}

#[tokio::test]
#[ignore = "needs Gitea and Node packages"]
async fn three_kinds_of_connection_are_used_updated_compared_promoted_and_rolled_back() {
    let (server, gitea, everything) = tokio::join!(start(), Gitea::start(), Official::everything());
    let _azure = connect_azure(&server).await;
    let git = json!({
        "connector": "gitea",
        "base_url": gitea.api_url(),
        "auth": gitea.oauth(&server.callback_url(), &["write:issue", "read:repository"]).await,
        "pin": {"owner": "alice", "repo": gitea.alice.repository},
        "actions": ["issueListIssues", "issueCreateIssue"],
    });
    server.create_connection("git", git).await;
    let actions = json!([{"name": "get-sum", "effect": "read"}, "echo"]);
    let remote = json!({"connector": "mcp", "base_url": everything.url, "actions": actions});
    server.create_connection("extra", remote).await;
    let toolbox = |extra: &str| {
        let cloud = json!({"name": "cloud", "tools": ["azure_list_subscriptions"]});
        json!({"connections": [{"name": "git"}, cloud, {"name": "extra", "tools": [extra]}]})
    };
    let url = server.create_toolbox("on-call", toolbox("get-sum")).await.url;
    let alice = server.add_user("alice").await;
    let client = Client::connect(&url, &alice.agent_key).await;
    let first = client.tool_names().await;
    let file = || client.call("git_issueCreateIssue", json!({"body": {"title": "Disk full"}}));

    let subscriptions = client.call("cloud_azure_list_subscriptions", json!({})).await.json();
    assert_eq!(subscriptions["subscriptions"][0]["displayName"], "Production");
    assert!(client.call("extra_get-sum", json!({"a": 2, "b": 40})).await.text().contains("42"));
    let browser = alice.browser().await;
    browser.consent_at_gitea(file().await.url(), &gitea.alice).await.success();
    browser.confirm(file().await.url()).await.success();
    assert_eq!(file().await.json()["user"]["login"], "alice");
    assert_eq!(client.call("git_issueListIssues", json!({})).await.json()[0]["title"], "Disk full");

    server.update_toolbox("on-call", toolbox("echo")).await;
    assert_eq!(client.tool_names().await, first);
    let echo = json!({"name": "extra_echo", "effect": "write", "needs_approval": true});
    let diff = server.cli(["toolbox", "diff", "on-call"]).await.unwrap();
    assert_eq!(
        diff,
        json!({"added": ["extra_echo"], "added_tools": [echo], "removed": ["extra_get-sum"], "changed": []})
    );

    server.cli(["toolbox", "promote", "on-call", "2"]).await.unwrap();
    let promoted = Client::connect(&url, &alice.agent_key).await;
    assert_eq!(promoted.tool_names().await.last().unwrap(), "extra_echo");
    let echo = promoted.call("extra_echo", json!({"message": "Hello"})).await;
    assert_eq!(echo.error_code(), "approval_required");

    server.cli(["toolbox", "promote", "on-call", "1"]).await.unwrap();
    assert_eq!(Client::connect(&url, &alice.agent_key).await.tool_names().await, first);
    assert!(client.call("extra_get-sum", json!({"a": 1, "b": 6})).await.text().contains('7'));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn an_issue_and_its_attachment_reach_gitea_once_each_and_only_when_approved() {
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    let git = json!({
        "connector": "gitea",
        "base_url": gitea.api_url(),
        "auth": gitea.oauth(&server.callback_url(), &["write:issue", "read:user"]).await,
        "pin": {"owner": "alice", "repo": gitea.alice.repository},
        "actions": ["issueCreateIssue", "issueCreateIssueAttachment"],
    });
    let url = server.create_connection("git", git).await.url;
    let alice = server.add_user_with_role("alice", "manager").await;
    let (client, browser) = (Client::connect(&url, &alice.agent_key).await, alice.browser().await);
    let issues = format!("/repos/alice/{}/issues", gitea.alice.repository);
    let at_gitea = async |path: &str| gitea.alice.api.get(&format!("{issues}{path}")).await.json();
    let create = || client.call("issueCreateIssue", json!({"body": {"title": "Scan"}}));
    browser.consent_at_gitea(create().await.url(), &gitea.alice).await.success();
    let tested =
        browser.submit(browser.open("/projects/default/connections/git").await.press("Test"));
    assert_eq!(tested.await.texts(".note.good"), ["The service answered userGetCurrent."]);

    let asked = create().await;
    assert_eq!((asked.error_code(), at_gitea("").await), ("approval_required", json!([])));
    browser.confirm(asked.url()).await.success();
    assert_eq!(create().await.json()["number"], 1);

    let bytes = Vec::from_iter((0..=u8::MAX).cycle().take(200_000));
    let file = json!({"filename": "scan.pdf", "base64": STANDARD.encode(&bytes)});
    let attach = || {
        client.call("issueCreateIssueAttachment", json!({"index": 1, "body": {"attachment": file}}))
    };
    let asked = attach().await;
    assert_eq!((asked.error_code(), at_gitea("/1/assets").await), ("approval_required", json!([])));
    browser.confirm(asked.url()).await.success();
    assert_eq!(attach().await.json()["name"], "scan.pdf");

    assert_eq!(attach().await.error_code(), "approval_required");
    let [stored]: [Value; 1] = serde_json::from_value(at_gitea("/1/assets").await).unwrap();
    let download = reqwest::Client::new().get(stored["browser_download_url"].as_str().unwrap());
    let download = download.basic_auth(&gitea.alice.name, Some(&gitea.alice.password)).send();
    assert!(download.await.unwrap().bytes().await.unwrap() == bytes);
    assert_eq!(at_gitea("").await.as_array().unwrap().len(), 1);
}
