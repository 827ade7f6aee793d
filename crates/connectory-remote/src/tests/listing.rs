use std::time::Duration;

use connectory_toolkit::ErrorCode;
use tokio::time::Instant;

use super::*;

#[tokio::test]
async fn every_page_is_listed_in_every_revision_and_format() {
    for (revision, streamed) in Revision::ALL.into_iter().flat_map(|r| [(r, false), (r, true)]) {
        let script = Script::mcp(revision, move |sent| {
            let page = match sent.body()["params"]["cursor"].as_str() {
                None => json!({ "tools": [{ "name": "a" }], "nextCursor": "next" }),
                Some(cursor) => json!({ "tools": [{ "name": "a" }, { "name": cursor }] }),
            };
            if streamed { open_stream(&[result(sent, &page)]) } else { answer(sent, &page) }
        });
        let names = Vec::from_iter(script.list().await.unwrap().into_iter().map(|tool| tool.name));
        assert_eq!(names, ["a", "next"]);
        assert_eq!(
            script.count("notifications/initialized"),
            usize::from(revision.has_handshake())
        );
    }
}

#[tokio::test]
async fn a_tool_that_is_not_valid_is_left_out_alone() {
    let tools = json!([
        5,
        { "name": "" },
        { "name": "task", "execution": { "taskSupport": "required" } },
        { "name": "header", "inputSchema": { "properties": { "a": { "x-mcp-header": "a b" } } } },
        { "name": "good", "annotations": { "title": "Good", "readOnlyHint": true } },
    ]);
    let script =
        Script::mcp(Revision::NEWEST, move |sent| answer(sent, &json!({ "tools": tools })));
    let expected = DiscoveredTool {
        name: "good".into(),
        title: Some("Good".into()),
        input_schema: json!({ "type": "object" }),
        read_only_hint: true,
        ..DiscoveredTool::default()
    };
    assert_eq!(script.list().await.unwrap(), [expected]);
}

#[tokio::test]
async fn endless_pages_end_at_a_named_limit() {
    for (tools, padding, limit) in
        [(0, 0, "1000 pages"), (5001, 0, "10000 tools"), (0, 12 << 20, "33554432 bytes")]
    {
        let filler = format!(r#""tools":{}{}"#, json!(vec![0; tools]), " ".repeat(padding));
        let script = Script::mcp(Revision::NEWEST, move |sent| {
            let id = &sent.body()["id"];
            status(200, format!(r#"{{"id":{id},"result":{{"nextCursor":"{id}",{filler}}}}}"#))
        });
        let error = script.list().await.unwrap_err();
        assert!(error.message.contains(limit), "{error}");
    }
    let same = json!({ "tools": [], "nextCursor": "same" });
    let script = Script::mcp(Revision::NEWEST, move |sent| answer(sent, &same));
    assert!(script.list().await.is_err() && script.count("tools/list") == 2);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_hangs_times_out() {
    let at_once = Script::new(|_| open_stream(&[]));
    let after_opening = Script::mcp(Revision::NEWEST, |_| open_stream(&[]));
    for (script, seconds) in [(at_once, 50), (after_opening, 60)] {
        let start = Instant::now();
        assert_eq!(script.list().await.unwrap_err().code, ErrorCode::Timeout);
        assert_eq!(start.elapsed(), Duration::from_secs(seconds));
    }
}

#[tokio::test]
async fn what_is_not_an_mcp_server_is_named_as_such() {
    let future = |sent: &Sent| answer(sent, &json!({ "protocolVersion": "2099-01-01" }));
    for (script, code, words) in [
        (Script::new(|_| status(200, "<html>")), ErrorCode::UpstreamError, "JSON-RPC"),
        (Script::new(|_| status(404, "<html>")), ErrorCode::UpstreamError, "`base_url`"),
        (Script::new(|_| status(401, "Bad\r\ntoken")), ErrorCode::Unauthorized, "Bad token"),
        (Script::new(moved), ErrorCode::UpstreamError, "moved to /v1/mcp/,"),
        (Script::new(future), ErrorCode::UpstreamError, "no revision"),
    ] {
        let error = script.list().await.unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error:?}");
    }
}
