//! What sets each of the four revisions apart, through the real endpoint.

use connectory_testbed::{Agent, Reply, Revision};
use serde_json::json;

use super::{Notes, message, who_am_i};

#[track_caller]
fn refusal(reply: &Reply) -> (u16, i64) {
    (reply.status.as_u16(), reply.json()["error"]["code"].as_i64().unwrap())
}

/// Checks what every revision has in common, and gives the agent for the rest.
async fn agent_that_works(notes: &Notes, revision: Revision) -> Agent {
    let agent = notes.agent().speaking(revision);
    assert!(agent.tool_names().await.contains(&"createNote".to_owned()));
    assert!(agent.call("whoAmI", json!({})).await.text().contains("team"));

    let misspelt = agent.request("tools/call", json!({"name": "whoAmi"})).await;
    assert_eq!(refusal(&misspelt), (200, -32602));
    assert!(misspelt.body.contains("whoAmI"), "{misspelt}");
    assert_eq!(refusal(&agent.request("tools/list", json!({"cursor": "x"})).await), (200, -32602));
    assert_eq!(refusal(&agent.post("{").await), (400, -32700));

    let list = async || agent.prepare("tools/list", json!({})).await;
    for stranger in [
        list().await.without_header("authorization").await,
        list().await.header("authorization", "Bearer cty_agent_0").await,
    ] {
        assert_eq!(stranger.status, 401);
        assert!(stranger.header("www-authenticate").unwrap().starts_with("Bearer"));
    }
    let api_key = format!("Bearer {}", notes.server.key());
    assert_eq!(list().await.header("authorization", &api_key).await.status, 403);
    for method in ["GET", "DELETE"] {
        let request = notes.as_agent().rest().request(method, &notes.url);
        let reply = request.header("mcp-protocol-version", revision.as_str()).await;
        assert_eq!((reply.status.as_u16(), reply.header("allow")), (405, Some("POST")));
    }
    agent
}

async fn has_a_handshake(agent: &Agent) {
    let opening = agent.opening().await.json();
    assert_eq!(opening["result"]["capabilities"], json!({"tools": {}}));
    assert_eq!(agent.request("ping", json!({})).await.json()["result"], json!({}));
    assert_eq!(refusal(&agent.request("prompts/list", json!({})).await), (200, -32601));
}

async fn refuses_batches(agent: &Agent, revision: Revision) {
    let batch = agent.post(&json!([message(1, "tools/list", &json!({}))]));
    assert_eq!(
        refusal(&batch.header("mcp-protocol-version", revision.as_str()).await),
        (400, -32600)
    );
}

#[tokio::test]
async fn revision_2025_03_26_takes_batches() {
    let notes = Notes::start().await;
    let agent = agent_that_works(&notes, Revision::March2025).await;
    has_a_handshake(&agent).await;

    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let (call, unknown) = (message("a", "tools/call", &who_am_i()), message(2, "no", &json!({})));
    let answers = agent.post(&json!([call, notification, unknown])).await.success().json();
    assert_eq!(answers.as_array().unwrap().len(), 2);
    assert_eq!((&answers[0]["id"], &answers[0]["result"]["isError"]), (&json!("a"), &json!(false)));
    assert_eq!((&answers[1]["id"], &answers[1]["error"]["code"]), (&json!(2), &json!(-32601)));
    assert_eq!(agent.post(&json!([notification])).await.status, 202);
}

#[tokio::test]
async fn revision_2025_06_18_names_itself_in_a_header() {
    let notes = Notes::start().await;
    let agent = agent_that_works(&notes, Revision::June2025).await;
    has_a_handshake(&agent).await;
    refuses_batches(&agent, Revision::June2025).await;

    let ping = agent.prepare("ping", json!({})).await;
    assert_eq!(refusal(&ping.header("mcp-protocol-version", "1999-01-01").await), (400, -32022));
    assert_eq!(agent.opening().await.header("mcp-session-id"), None);
}

#[tokio::test]
async fn revision_2025_11_25_has_a_session_that_nothing_depends_on() {
    let mut notes = Notes::start().await;
    let agent = agent_that_works(&notes, Revision::November2025).await;
    has_a_handshake(&agent).await;
    refuses_batches(&agent, Revision::November2025).await;

    assert!(agent.opening().await.header("mcp-session-id").is_some());
    notes.server.restart().await;
    assert!(!agent.call("whoAmI", json!({})).await.is_error());
    let call = agent.prepare("tools/call", who_am_i()).await.without_header("mcp-session-id");
    assert_eq!(call.await.json()["result"]["isError"], false);
}

#[tokio::test]
async fn revision_2026_07_28_says_everything_in_each_request() {
    let notes = Notes::start().await;
    let agent = agent_that_works(&notes, Revision::July2026).await;
    refuses_batches(&agent, Revision::July2026).await;

    let found = agent.request("server/discover", json!({})).await.json()["result"].take();
    assert_eq!(found["supportedVersions"].as_array().unwrap().len(), Revision::ALL.len());
    assert_eq!(
        (&found["resultType"], &found["cacheScope"]),
        (&json!("complete"), &json!("private"))
    );
    assert_eq!(refusal(&agent.request("ping", json!({})).await), (404, -32601));

    let call = async || agent.prepare("tools/call", who_am_i()).await;
    for name in ["mcp-protocol-version", "mcp-method", "mcp-name"] {
        assert_eq!(refusal(&call().await.without_header(name).await), (400, -32020), "{name}");
        assert_eq!(refusal(&call().await.header(name, "other").await), (400, -32020), "{name}");
    }
    call().await.header("mcp-name", "=?base64?d2hvQW1J?=").await.success();
    let bare = agent.post(&message(1, "tools/list", &json!({})));
    assert_eq!(refusal(&bare.header("mcp-protocol-version", "2026-07-28").await), (400, -32602));
}
