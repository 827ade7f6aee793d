use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use connectory_toolkit::{Content, ErrorCode};
use futures_util::{future, stream};

use super::*;
use crate::RemoteError;

const SESSIONS: Revision = Revision::NEWEST_WITH_HANDSHAKE;

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

fn done() -> Reply {
    Reply::of(Content::Text("done".into()))
}

async fn outcome_of(result: Value) -> Result<Reply, ToolError> {
    Script::mcp(Revision::NEWEST, move |sent| answer(sent, &result)).call(Effect::Write).await
}

#[tokio::test]
async fn a_call_is_made_once_in_every_revision_and_format() {
    for (revision, streamed) in Revision::ALL.into_iter().flat_map(|r| [(r, false), (r, true)]) {
        let script = Script::mcp(revision, move |sent| {
            assert_eq!(sent.uri(), ENDPOINT);
            assert_eq!(sent.body()["params"]["name"], "notes.find");
            let answer = result(sent, &text(&sent.body()["params"]["arguments"].to_string()));
            let progress = json!({ "jsonrpc": "2.0", "method": "notifications/progress" });
            let stray = json!({ "jsonrpc": "2.0", "id": 999, "result": text("stray") });
            if streamed { open_stream(&[progress, stray, answer]) } else { status(200, answer) }
        });
        let expected = Reply::json(&json!({ "user": "alice" }));
        assert_eq!(script.call(Effect::Write).await, Ok(expected));
        assert_eq!(script.count("tools/call"), 1);
    }
}

#[tokio::test]
async fn each_credential_opens_one_session_of_its_own() {
    let (script, server) = (Script::mcp(SESSIONS, |sent| answer(sent, &text("done"))), server());
    let users = ["alice", "bob"].repeat(5);
    let calls = users.iter().map(|user| script.call_as(user, &server, Effect::Write));
    assert_eq!(future::try_join_all(calls).await, Ok(vec![done(); 10]));
    assert_eq!((script.count("initialize"), script.count("tools/call")), (2, 10));
}

#[tokio::test]
async fn only_an_expired_session_earns_a_write_a_second_sending() {
    for (refusal, words, refusals, expected, sendings) in [
        (404, "", 1, Ok(done()), 2),
        (400, "No valid session ID provided", 1, Ok(done()), 2),
        (404, "", 2, Err(ErrorCode::UpstreamError), 2),
        (400, "Malformed", 1, Err(ErrorCode::UpstreamError), 1),
        (429, "", 1, Err(ErrorCode::Throttled), 1),
        (504, "", 1, Err(ErrorCode::OutcomeUnknown), 1),
    ] {
        let seen = AtomicUsize::new(0);
        let script = Script::mcp(SESSIONS, move |sent| {
            let refuses = seen.fetch_add(1, Ordering::Relaxed) < refusals;
            if refuses { status(refusal, words) } else { answer(sent, &text("done")) }
        });
        assert_eq!(script.call(Effect::Write).await.map_err(|error| error.code), expected);
        assert_eq!((script.count("initialize"), script.count("tools/call")), (sendings, sendings));
    }
    let stateless = Script::mcp(Revision::NEWEST, |_| status(404, ""));
    assert!(stateless.call(Effect::Write).await.is_err() && stateless.count("tools/call") == 1);
}

#[tokio::test(start_paused = true)]
async fn a_write_without_an_answer_has_an_unknown_outcome() {
    let endless = |part: String| events(stream::repeat(part));
    let plays: [Box<Play>; 6] = [
        Box::new(|_| status(200, "rubbish")),
        Box::new(|_| status(202, "")),
        Box::new(|sent| answer(sent, &json!("not a result"))),
        Box::new(|_| open_stream(&[])),
        Box::new(move |_| endless(":".repeat(4096))),
        Box::new(|_| events(stream::iter(["id: 1\ndata:\n\n".to_owned()]))),
    ];
    for play in plays {
        let script = Script::mcp(SESSIONS, play);
        assert_eq!(script.call(Effect::Write).await.unwrap_err().code, ErrorCode::OutcomeUnknown);
        assert_eq!(script.count("tools/call"), 1);
        let of_a_read = script.call(Effect::Read).await.unwrap_err().code;
        assert!(matches!(of_a_read, ErrorCode::UpstreamError | ErrorCode::Timeout));
    }
}

#[tokio::test(start_paused = true)]
async fn a_closed_stream_is_resumed_without_calling_again() {
    let pending = OnceLock::new();
    let script = Script::mcp(SESSIONS, move |sent| {
        let answer = pending.get_or_init(|| result(sent, &text("done")));
        match sent.headers().get("last-event-id") {
            Some(id) if id == "e1" && sent.method() == "GET" => {
                open_stream(std::slice::from_ref(answer))
            }
            _ => events(stream::iter(["id: e1\nretry: 500\ndata:\n\n".to_owned()])),
        }
    });
    assert_eq!(script.call(Effect::Write).await, Ok(done()));
    assert_eq!(script.count("tools/call"), 1);
}

#[tokio::test]
async fn a_servers_own_requests_are_answered_and_never_obeyed() {
    let script = Script::mcp(SESSIONS, |sent| {
        let request = |method| json!({ "jsonrpc": "2.0", "id": method, "method": method });
        let answer = result(sent, &text("done"));
        open_stream(&[request("ping"), request("sampling/createMessage"), answer])
    });
    assert_eq!(script.call(Effect::Write).await, Ok(done()));
    let sent = script.sent.lock().unwrap();
    let [.., ping, sampling] = &sent[..] else { panic!() };
    assert_eq!(*ping.body(), json!({ "jsonrpc": "2.0", "id": "ping", "result": {} }));
    assert_eq!(sampling.body()["error"]["code"], -32601);
}

#[tokio::test]
async fn each_kind_of_content_keeps_its_kind() {
    let link = json!({ "type": "resource_link", "uri": "a:b", "name": "b" });
    let content = json!([
        { "type": "text", "text": "[1] is a footnote" },
        { "type": "text", "text": " [1.50]" },
        { "type": "image", "mimeType": "image/png", "data": "/wA=" },
        link,
    ]);
    let reply = outcome_of(json!({ "content": content, "structuredContent": {} })).await;
    let expected = [
        Content::Text("[1] is a footnote".into()),
        Content::Json(" [1.50]".into()),
        Content::Binary { media_type: "image/png".into(), bytes: vec![0xff, 0].into() },
        Content::Other(link),
    ];
    assert_eq!(reply.unwrap().content, expected);
    let structured = outcome_of(json!({ "content": [], "structuredContent": { "a": 1 } })).await;
    let twin = Some(r#"{"a":1}"#.to_owned());
    assert_eq!(structured, Ok(Reply { structured: twin, ..Reply::json(&json!({ "a": 1 })) }));
}

#[tokio::test]
async fn a_remote_failure_keeps_its_words() {
    let failed =
        |words: &str| outcome_of(json!({ "isError": true, "content": text(words)["content"] }));
    assert_eq!(
        failed("No such note.").await,
        Err(ToolError::upstream("No such note.").cut_at(100))
    );
    let interrupted = outcome_of(json!({ "resultType": "input_required" })).await.unwrap_err();
    assert!(interrupted.message.contains("`input_required`"), "{interrupted}");

    let script = Script::mcp(SESSIONS, |sent| {
        let error = json!({ "code": -32602, "message": "Unknown tool" });
        status(200, json!({ "jsonrpc": "2.0", "id": sent.body()["id"], "error": error }))
    });
    let expected = ToolError::upstream("The MCP server refused: Unknown tool (code -32602)");
    assert_eq!(script.call(Effect::Write).await.unwrap_err().message, expected.message);
}

#[test]
fn no_hint_makes_a_tool_a_read() {
    let effect = |read_only_hint, destructive_hint| {
        let saved =
            DiscoveredTool { read_only_hint, destructive_hint, ..DiscoveredTool::default() };
        server().action(&saved, false).tool().effect
    };
    assert_eq!([effect(true, false), effect(true, true)], [Effect::Write, Effect::Destructive]);
}

#[test]
fn each_kind_of_credential_has_its_header_and_none_is_optional() {
    let secrets = Credential::bearer("t").with("api_key", "k").with("username", "u");
    for (kind, named, header, value) in [
        (AuthKind::Oauth2, None, "authorization", "Bearer t"),
        (AuthKind::Basic, None, "authorization", "Basic dTo="),
        (AuthKind::ApiKey, None, "x-api-key", "k"),
        (AuthKind::ApiKey, Some("Service-Key"), "service-key", "k"),
    ] {
        let server = Server::new(ENDPOINT, kind, named).unwrap();
        let request = |credential| server.address(http::Request::default(), credential);
        assert_eq!(request(&secrets).unwrap().headers()[header], value);
        let (masked, empty) = (Credential::masked(), Credential::default());
        let shown = request(&masked).unwrap();
        assert!(shown.headers()[header].to_str().unwrap().ends_with("REDACTED"));
        assert_eq!(request(&empty).unwrap_err().code, ErrorCode::Unauthorized);
    }
}

#[test]
fn a_bad_endpoint_or_key_header_is_refused() {
    for endpoint in ["example.com/mcp", "ftp://example.com", "https://u:p@example.com/mcp"] {
        assert_eq!(Server::new(endpoint, AuthKind::None, None).unwrap_err(), RemoteError::Endpoint);
    }
    for header in ["a b", "Host", "Mcp-Session-Id"] {
        let error = Server::new(ENDPOINT, AuthKind::ApiKey, Some(header)).unwrap_err();
        assert_eq!(error, RemoteError::KeyHeader(header.into()));
    }
}
