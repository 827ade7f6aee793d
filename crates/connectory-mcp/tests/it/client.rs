use std::time::Duration;

use connectory_mcp::Revision;
use connectory_mcp::client::{
    CallResult, ContentItem, Incoming, Method, MirrorError, Mirrored, ReplyError, ReplyReader,
    Session, ToolPage, offers_stateless,
};
use http::HeaderMap;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::{IDENTITY, post, request};

pub(crate) fn event_reader(limit: usize) -> ReplyReader {
    let media_type = "Text/Event-Stream; charset=utf-8".parse().unwrap();
    ReplyReader::new(&HeaderMap::from_iter([(http::header::CONTENT_TYPE, media_type)]), limit)
}

pub(crate) fn result_of(session: &Session, method: Method<'_>) -> Box<RawValue> {
    let request = session.request(IDENTITY, 3, method);
    let reply = post(request.headers(), request.body());
    let incoming = Incoming::read(&reply.text).unwrap();
    assert!(incoming.answers(3) && !incoming.answers(4));
    let Incoming::Result { result, .. } = incoming else { panic!("{}", reply.text) };
    result.to_owned()
}

#[test]
fn a_client_opens_and_lists_with_and_without_a_handshake() {
    assert!(offers_stateless(&result_of(&Session::stateless(), Method::Discover)));
    let mut opened = Session::default();
    let opening = opened.request(IDENTITY, 1, Method::Initialize);
    let reply = post(opening.headers(), opening.body());
    opened.observe(&reply.headers, &reply.text);
    assert_eq!(opened.revision(), Some(Revision::V2025_11_25));
    assert_eq!(post(opened.initialized().headers(), opened.initialized().body()).status, 202);
    for session in [opened, Session::stateless()] {
        let result = result_of(&session, Method::ListTools { cursor: None });
        assert_eq!(ToolPage::read(&result).unwrap().tools.len(), 1);
    }
}

#[test]
fn a_relay_gives_each_message_the_headers_of_its_revision() {
    for revision in Revision::ALL {
        let mut session = Session::default();
        if revision.has_handshake() {
            let params = json!({
                "protocolVersion": revision.as_str(),
                "capabilities": { "elicitation": { "url": {} } },
            });
            let opening = request(revision, "initialize", params).1.to_string();
            let mut reply = post(&session.headers_for(&opening), &opening);
            if revision == Revision::V2025_11_25 {
                reply.headers.insert("mcp-session-id", "a-session".parse().unwrap());
            }
            session.observe(&reply.headers, &reply.text);
            assert_eq!(session.has_id(), revision == Revision::V2025_11_25);
            assert!(!session.headers_for(&opening).contains_key("mcp-session-id"));
        }
        let (expected, call) = request(revision, "tools/call", json!({ "name": "echo" }));
        let headers = session.headers_for(&call.to_string());
        for name in ["mcp-protocol-version", "mcp-method", "mcp-name"] {
            assert_eq!(headers.get(name), expected.get(name), "{name} in {revision}");
        }
        let (before, reply) = (session.clone(), post(&headers, call.to_string()));
        session.observe(&reply.headers, &reply.text);
        assert_eq!(session, before);
    }
}

#[test]
fn marked_arguments_are_repeated_as_headers() {
    let marked = |kind, name| json!({ "type": kind, "x-mcp-header": name });
    let schema = json!({ "properties": {
        "region": marked("string", "Region"),
        "absent": marked("string", "Absent"),
        "page": { "properties": { "size": marked("integer", "Size") } },
    }});
    let arguments = json!({ "region": "Zürich", "absent": null, "page": { "size": 20 } });
    let (arguments, mirrored) = (arguments.as_object().unwrap(), &Mirrored::of(&schema).unwrap());
    let call =
        Method::CallTool { name: "find", arguments, mirrored, wants_progress: false, input: None };
    let headers = Session::stateless().request(IDENTITY, 1, call).headers().clone();
    assert_eq!(headers["mcp-param-region"], "=?base64?WsO8cmljaA==?=");
    assert_eq!(headers["mcp-param-size"], "20");
    assert!(!headers.contains_key("mcp-param-absent"));

    let fault = |b: Value| {
        Mirrored::of(&json!({ "properties": { "a": marked("string", "A"), "b": b } })).unwrap_err()
    };
    assert_eq!(fault(marked("string", "a")), MirrorError::Repeated("b".into()));
    assert_eq!(fault(marked("string", "b c")), MirrorError::Name("b".into()));
    assert_eq!(fault(marked("array", "B")), MirrorError::Type("b".into()));
}

#[test]
fn a_stream_that_ends_early_is_resumed_from_its_last_whole_event() {
    let mut reader = event_reader(1000);
    assert_eq!(reader.push(b": hello\n\nevent: ping\ndata: 1\n\n"), Ok(vec![]));
    assert_eq!(reader.resume(), None);
    assert_eq!(reader.push(b"id: a\nretry: 250\ndata:\n\nid: b\ndata: cut"), Ok(vec![]));
    let resumption = reader.resume().unwrap();
    assert_eq!(resumption.pause, Duration::from_millis(250));
    let request = Session::default().resume(&resumption);
    assert!(request.method() == "GET" && request.headers()["last-event-id"] == "a");
    assert_eq!(reader.push(b"data: whole\n\n"), Ok(vec!["whole".to_owned()]));
}

#[test]
fn a_reply_stops_at_its_limit_in_either_format() {
    for mut reader in [event_reader(8), ReplyReader::new(&HeaderMap::new(), 8)] {
        assert_eq!(reader.push(b": idle\n\n"), Ok(vec![]));
        assert_eq!(reader.push(b":"), Err(ReplyError::TooLarge(8)));
    }
}

#[test]
fn an_item_that_is_not_valid_becomes_text() {
    let broken = json!({ "type": "image", "mimeType": "image/png", "data": "?" });
    let audio = json!({ "type": "audio", "mimeType": "audio/wav", "data": "/wA=" });
    let result = to_raw_value(&json!({ "content": [audio, broken, 5] })).unwrap();
    let Ok(CallResult::Complete { content, .. }) = CallResult::read(&result) else { panic!() };
    let expected = [
        ContentItem::Media { media_type: "audio/wav".into(), bytes: vec![0xff, 0] },
        ContentItem::Text(broken.to_string()),
        ContentItem::Text("5".into()),
    ];
    assert_eq!(content, expected);
}
