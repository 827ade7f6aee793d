//! What a remote MCP server says, on its way to our own clients.

use connectory_testbed::{Agent, Answer, Connectory, Recorded, Recorder, Revision};
use serde_json::{Value, json};

use super::questions;

pub(super) const SECRET: &str = "remote-token-8f3a61c2";

/// A scripted server with the tools that the conformance suite calls, behind a connection.
pub(super) struct Remote {
    pub(super) server: Connectory,
    pub(super) url: String,
    pub(super) key: String,
    pub(super) upstream: Recorder,
}

impl Remote {
    pub(super) async fn start() -> Self {
        let (server, upstream) = (crate::start().await, Recorder::start().await);
        upstream.on("POST /mcp", answer);
        let document = json!({
            "connector": "mcp",
            "base_url": format!("{}/mcp", upstream.url()),
            "auth": {"kind": "bearer"},
            "secrets": {"token": SECRET},
            "require_approval": "never",
            "actions": [
                "test_*", "weather", "archive", "ask_link", "ask_at_length",
                {"name": "person", "select": ["name"]},
                {"name": "ask_gated", "require_approval": "always"},
                {"name": "ask_pinned", "pin": {"team": "ops"}},
            ],
        });
        let url = server.create_connection("remote", document).await.url;
        Self { key: server.create_key("admin", "agent").await, server, url, upstream }
    }

    pub(super) fn agent(&self) -> Agent {
        self.server.with_key(&self.key).agent(&self.url)
    }
}

fn results() -> Value {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="});
    let resource = json!({"uri": "test://note", "mimeType": "text/plain", "text": "A note"});
    let resource = json!({"type": "resource", "resource": resource});
    json!({
        "test_simple_text": {"content": [text("Hello")]},
        "test_image_content": {"content": [image]},
        "test_audio_content": {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="}]},
        "test_embedded_resource": {"content": [resource]},
        "test_multiple_content_types": {"content": [text("Three kinds"), image, resource]},
        "test_error_handling":
            {"isError": true, "content": [text("No luck")], "structuredContent": {"left": 2}},
        "test_tool_with_progress": {"content": [text("Done")]},
        "test_streaming_elicitation": {"content": [text("Done")]},
        "test_logging_tool": {"content": [text("Done")]},
        "test_missing_capability": {"content": [text("Done")]},
        "weather": {"content": [text("Mild")], "structuredContent": {"degrees": 18, "by": SECRET}},
        "person": {"content": [], "structuredContent": {"name": "Ada", "salary": 5}},
        "archive": {"content": [text("Long")], "structuredContent": {"all": "x".repeat(70_000)}},
    })
}

fn answer(request: &Recorded) -> Answer {
    let (request, results) = (request.json(), results());
    let params = &request["params"];
    if let Some(error) = questions::refusal(params) {
        let response = json!({"jsonrpc": "2.0", "id": request["id"], "error": error});
        return Answer::json(&response).status(400);
    }
    let result = match request["method"].as_str().unwrap() {
        "server/discover" => json!({"supportedVersions": ["2026-07-28"]}),
        "tools/list" => {
            let schema = json!({"type": "object", "properties": {"team": {"type": "string"}}});
            let scripts = questions::scripts();
            let names =
                [&results, &scripts].into_iter().flat_map(|it| it.as_object().unwrap().keys());
            json!({"tools": Vec::from_iter(names.map(|name| json!({"name": name, "inputSchema": schema})))})
        }
        _ => match results.get(params["name"].as_str().unwrap()) {
            Some(result) => result.clone(),
            None => questions::result(params),
        },
    };
    let response = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    let token = &params["_meta"]["progressToken"];
    if params["name"] != "test_tool_with_progress" || token.is_null() {
        return Answer::json(&response);
    }
    let reports = [0, 50, 100].map(|done| {
        let message = format!("Working\nwith {SECRET}");
        let params =
            json!({"progressToken": token, "progress": done, "total": 100, "message": message});
        json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})
    });
    let events = reports.iter().chain([&response]).map(|message| format!("data: {message}\n\n"));
    Answer::body("text/event-stream", String::from_iter(events))
}

#[tokio::test]
async fn progress_is_streamed_under_the_clients_token_without_secrets() {
    let remote = Remote::start().await;
    let params = json!({"name": "test_tool_with_progress", "_meta": {"progressToken": "mine"}});
    for revision in Revision::ALL {
        let reply = remote.agent().speaking(revision).request("tools/call", params.clone()).await;
        assert_eq!(reply.header("content-type"), Some("text/event-stream"));
        let data = reply.body.lines().filter_map(|line| line.strip_prefix("data: "));
        let mut messages = Vec::from_iter(data.map(|json| json.parse::<Value>().unwrap()));

        assert_eq!(messages.pop().unwrap()["result"]["content"][0]["text"], "Done");
        let done =
            Vec::from_iter(messages.iter().filter_map(|it| it["params"]["progress"].as_f64()));
        assert_eq!(done, [0.0, 50.0, 100.0]);
        assert_eq!(messages[0]["params"]["progressToken"], "mine");
        assert!(reply.body.contains("Working") && !reply.body.contains(SECRET), "{reply}");
    }
}

#[tokio::test]
async fn many_large_calls_stream_their_progress_at_once() {
    let remote = Remote::start().await;
    let meta = json!({"progressToken": "mine", "padding": "x".repeat(100_000)});
    let (agent, params) =
        (remote.agent(), json!({"name": "test_tool_with_progress", "_meta": meta}));

    let calls = (0..32).map(|_| agent.request("tools/call", params.clone()));

    for reply in futures_util::future::join_all(calls).await {
        assert!(reply.body.contains("Working") && reply.body.contains("Done"), "{reply}");
    }
}

#[tokio::test]
async fn the_answer_is_plain_json_unless_a_report_is_both_wanted_and_made() {
    let remote = Remote::start().await;
    let agent = remote.agent();
    assert_eq!(agent.call("test_tool_with_progress", json!({})).await.text(), "Done");
    assert!(!remote.upstream.last().text().contains("progressToken"));

    for (name, accept) in
        [("test_simple_text", "text/event-stream"), ("test_tool_with_progress", "application/json")]
    {
        let call =
            agent.prepare("tools/call", json!({"name": name, "_meta": {"progressToken": 1}}));
        assert_eq!(call.await.header("accept", accept).await.json()["result"]["isError"], false);
    }
}

#[tokio::test]
async fn structured_content_survives_masked_unless_the_reply_is_narrowed_or_cut() {
    let remote = Remote::start().await;
    let agent = remote.agent();

    let weather = agent.call("weather", json!({})).await;
    assert_eq!(
        (weather.text(), &weather.raw["structuredContent"]["degrees"]),
        ("Mild", &json!(18))
    );
    assert!(!weather.raw.to_string().contains(SECRET));
    let archive = agent.call("archive", json!({})).await;
    assert_eq!(archive.raw.get("structuredContent"), None);
    assert!(archive.remarks().unwrap().contains("truncated"));
    let person = agent.call("person", json!({})).await;
    assert_eq!(
        (person.json(), person.raw.get("structuredContent")),
        (json!({"name": "Ada"}), None)
    );
    let failed = agent.call("test_error_handling", json!({})).await;
    assert_eq!((failed.error_code(), failed.text()), ("upstream_error", "No luck\n{\"left\":2}"));
}
