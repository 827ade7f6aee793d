//! A remote server that hangs, sends rubbish or never ends.

use connectory_testbed::{Answer, Gate, Recorder};
use serde_json::json;

use super::scripted::{Framing, Scripted, framed, tool};
use super::{connect, document};
use crate::governance::shop::assert_says;
use crate::start;

fn rubbish() -> [Answer; 5] {
    [
        Answer::body("text/html", "<html>Welcome</html>"),
        Answer::body("application/json", [0xff, b'{', 0]),
        Answer::json(&json!({"jsonrpc": "2.0", "id": "another", "result": {}})),
        Answer::body("application/json", "[".repeat(1 << 16)).endless(),
        Answer::body("text/event-stream", format!(": {}\n", "x".repeat(1 << 16))).endless(),
    ]
}

#[tokio::test]
async fn a_server_that_hangs_is_given_up_on_and_holds_up_no_other() {
    let (server, hanging, sound) = tokio::join!(start(), Recorder::start(), Scripted::start());
    hanging.always("*", Answer::empty(200).held_by(&Gate::default()));
    let saving =
        server.save(["connection", "create", "stuck"], document(hanging.url(), &json!(["*"])));

    let (refusal, ()) = tokio::join!(saving, async {
        hanging.wait_for("*", 1).await;
        let agent =
            connect(&server, document(&sound.url, &json!([{"name": "*", "effect": "read"}]))).await;
        agent.call("look", json!({})).await.json();
    });

    assert_says(&refusal.unwrap_err(), &["MCP server", "did not answer"]);
    assert!(server.cli(["connection", "show", "stuck"]).await.is_err());
}

#[tokio::test]
async fn a_server_that_sends_rubbish_is_not_saved() {
    let (server, remote) = tokio::join!(start(), Recorder::start());
    for answer in rubbish() {
        remote.always("*", answer);
        let saved =
            server.save(["connection", "create", "far"], document(remote.url(), &json!(["*"])));
        assert_says(&saved.await.unwrap_err(), &["MCP server"]);
    }
}

#[tokio::test]
async fn rubbish_fails_a_read_and_leaves_a_writes_outcome_unknown() {
    let (server, remote) = tokio::join!(start(), Scripted::start());
    let actions =
        json!([{"name": "look", "effect": "read"}, {"name": "send", "require_approval": "never"}]);
    let agent = connect(&server, document(&remote.url, &actions)).await;
    agent.call("look", json!({})).await.json();

    for answer in rubbish() {
        let sent = remote.calls().len();
        for (tool, code) in [("look", "upstream_error"), ("send", "outcome_unknown")] {
            remote.recorder.queue("POST /*", answer.clone());
            assert_eq!(agent.call(tool, json!({})).await.error_code(), code);
        }
        assert_eq!(remote.calls().len(), sent + 2);
    }
    agent.call("send", json!({})).await.json();
    remote.recorder.queue("POST /*", Answer::body("application/json", " ".repeat(5 << 20)));
    assert_says(agent.call("look", json!({})).await.text(), &["4194304 bytes", "Ask for less"]);
}

#[tokio::test]
async fn a_write_is_sent_again_only_if_the_server_has_forgotten_the_session() {
    let (server, remote) = tokio::join!(start(), Scripted::start());
    let agent = connect(
        &server,
        document(&remote.url, &json!([{"name": "send", "require_approval": "never"}])),
    )
    .await;
    agent.call("send", json!({})).await.json();

    remote.recorder.queue("POST /*", Answer::drop_connection());
    assert_eq!(agent.call("send", json!({})).await.error_code(), "outcome_unknown");
    assert_eq!(remote.calls().len(), 2);

    remote.recorder.queue("POST /*", Answer::empty(404));
    agent.call("send", json!({})).await.json();
    let calls = remote.calls();
    assert_ne!(calls[2].header("mcp-session-id"), calls[3].header("mcp-session-id"));
}

#[tokio::test]
async fn a_server_that_pages_for_ever_meets_a_limit() {
    let (server, remote) = tokio::join!(start(), Recorder::start());
    for (tools_a_page, limit) in [(0, "1000 pages"), (2000, "10000 tools")] {
        let mut pages = 0..;
        remote.on("POST /*", move |request| {
            let page = pages.next().unwrap();
            let tools = (0..tools_a_page).map(|number| tool(&format!("t{page}_{number}"), ""));
            let result = json!({
                "supportedVersions": ["2026-07-28"],
                "tools": Vec::from_iter(tools),
                "nextCursor": page.to_string(),
            });
            framed(request, &result, Framing::Json)
        });
        let saved =
            server.save(["connection", "create", "far"], document(remote.url(), &json!(["*"])));
        assert_says(&saved.await.unwrap_err(), &[limit]);
    }
}
