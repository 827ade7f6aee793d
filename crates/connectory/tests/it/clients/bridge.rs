//! `connectory mcp`, fed line by line.

use connectory_testbed::{Account, Answer, Gate, Port, Recorder};
use serde_json::{Value, json};

use super::{Notes, create_note, message, relay, who_am_i};

/// Each line that the bridge prints for this input.
async fn bridged(account: &Account, server: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    let output = account.command(["mcp", server]).stdin(input).run().await.success();
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn lines(messages: impl IntoIterator<Item = Value>) -> String {
    messages.into_iter().map(|message| format!("{message}\n")).collect()
}

#[track_caller]
fn answer_to(answers: &[Value], id: impl Into<Value>) -> &Value {
    let id = id.into();
    answers.iter().find(|answer| answer["id"] == id).unwrap_or_else(|| panic!("{answers:?}"))
}

fn initialize(revision: &str) -> Value {
    let capabilities = json!({"elicitation": {"url": {}}});
    message(0, "initialize", &json!({"protocolVersion": revision, "capabilities": capabilities}))
}

#[tokio::test]
async fn every_revision_passes_with_what_its_client_declared() {
    let notes = Notes::start().await;
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let calls = [message(1, "tools/call", &who_am_i()), message(2, "tools/call", &create_note())];

    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let input = [initialize(revision), initialized.clone()].into_iter().chain(calls.clone());
        let answers = bridged(&notes.as_agent(), "notes", lines(input)).await;
        assert_eq!(
            (answers.len(), &answers[0]["result"]["protocolVersion"]),
            (3, &json!(revision))
        );
        assert_eq!(answer_to(&answers, 1)["result"]["isError"], false);
        let waiting = &answer_to(&answers, 2)["result"]["structuredContent"];
        assert_eq!(waiting["error"]["code"], "approval_required");
    }
    let batch = bridged(&notes.as_agent(), "notes", lines([json!(calls)])).await;
    assert_eq!(answer_to(batch[0].as_array().unwrap(), 1)["result"]["isError"], false);

    let stateless = calls.map(|mut call| {
        call["params"]["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"url": {}}},
        });
        call
    });
    let answers = bridged(&notes.as_agent(), &notes.url, lines(stateless)).await;
    assert_eq!(answer_to(&answers, 1)["result"]["resultType"], "complete");
    assert_eq!(answer_to(&answers, 2)["result"]["resultType"], "input_required");
}

#[tokio::test]
async fn calls_run_side_by_side() {
    let notes = Notes::start().await;
    let (upstream, gate) = (Recorder::start().await, Gate::default());
    upstream.always("GET /slow", Answer::json(&json!({})).held_by(&gate));
    let paths = json!({"/slow": {"get": {"operationId": "slow"}}});
    notes.server.add_definition("slow", upstream.definition(&paths)).await;
    notes.server.create_connection("slow", json!({"connector": "slow", "actions": ["*"]})).await;

    let calls = (0..8).map(|id| message(id, "tools/call", &json!({"name": "slow"})));
    let account = notes.as_agent();
    let (answers, ()) = tokio::join!(bridged(&account, "slow", lines(calls)), async {
        upstream.wait_for("GET /slow", 8).await;
        gate.open();
    });
    assert!((0..8).all(|id| answer_to(&answers, id)["result"]["isError"] == false));
}

#[tokio::test]
async fn progress_comes_line_by_line_before_its_result() {
    let remote = relay::Remote::start().await;
    let params = json!({"name": "test_tool_with_progress", "_meta": {"progressToken": 7}});
    let account = remote.server.with_key(&remote.key);

    let printed = bridged(&account, "remote", lines([message(1, "tools/call", &params)])).await;
    let tokens = Vec::from_iter(printed.iter().map(|it| it["params"]["progressToken"].as_i64()));
    assert_eq!(tokens, [Some(7), Some(7), Some(7), None]);
    assert_eq!(printed[3]["id"], 1);
}

#[tokio::test]
async fn bad_lines_get_errors_and_the_next_one_its_answer() {
    let notes = Notes::start().await;
    let ping = message(1, "ping", &json!({}));
    let (huge, untidy) = ("x".repeat((16 << 20) + 5), format!("\n\n \r\n\u{feff}{ping}\r\n"));
    let input = [b"{\n\xff\n[]\n", huge.as_bytes(), untidy.as_bytes()].concat();

    let answers = bridged(&notes.as_agent(), "notes", input).await;
    let mut codes = Vec::from_iter(answers.iter().filter_map(|it| it["error"]["code"].as_i64()));
    codes.sort_unstable();
    assert_eq!((answers.len(), codes), (5, vec![-32700, -32700, -32600, -32600]));
    assert_eq!(answer_to(&answers, 1)["result"], json!({}));
}

#[tokio::test]
async fn a_refusal_or_an_outage_is_an_error_for_the_request_that_met_it() {
    let notes = Notes::start().await;
    let (gateway, closed) = (Recorder::start().await, Port::reserve());
    let path = notes.url.replace(notes.server.url(), "");
    gateway.always(&format!("POST {path}"), Answer::text("<h1>\nBad Gateway</h1>").status(502));
    let input = lines([
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        message("a", "ping", &json!({})),
    ]);

    for (account, origin, cause) in [
        (notes.server.with_key("cty_agent_0"), notes.server.url(), "key"),
        (notes.as_agent(), gateway.url(), "502"),
        (notes.as_agent(), &closed.url(), "Cannot reach"),
    ] {
        let [answer] =
            bridged(&account, &format!("{origin}{path}"), &input).await.try_into().unwrap();
        assert_eq!(answer["id"], "a");
        assert!(answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
    }
}
