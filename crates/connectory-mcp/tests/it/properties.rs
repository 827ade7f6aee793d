use connectory_mcp::Revision;
use connectory_mcp::client::{
    CallResult, ContentItem, Incoming, Method, Mirrored, Relayed, ReplyReader, Session,
};
use connectory_mcp::server::{Item, Post, ToolResult};
use http::HeaderMap;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::client::{event_reader, result_of};
use crate::{post, request};

fn text() -> impl Strategy<Value = String> {
    prop_oneof!["(?s).{0,80}", r#"[\x00-\x20"\\\[\]{}a-cé]{0,80}"#, r"=\?base64\?[a-z=]{0,8}\?="]
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((text(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn content(result: &RawValue) -> Vec<ContentItem> {
    let Ok(CallResult::Complete { content, .. }) = CallResult::read(result) else { panic!() };
    content
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_name_and_arguments_reach_the_server(
        name in text(),
        argument in value(),
        wants_progress in any::<bool>(),
    ) {
        let sent = json!({ "a": argument });
        let (arguments, mirrored) = (sent.as_object().unwrap(), &Mirrored::default());
        let call = Method::CallTool { name: &name, arguments, mirrored, wants_progress, input: None };
        for session in [Session::default(), Session::stateless()] {
            let result = result_of(&session, call);
            prop_assert_eq!(content(&result), [name.clone(), sent.to_string()].map(ContentItem::Text));
        }
    }

    #[test]
    fn any_text_and_bytes_reach_the_client(text in text(), bytes in vec(any::<u8>(), 0..100)) {
        let media_type = format!("audio/{text}");
        let audio = Item::Binary { media_type: &media_type, bytes: &bytes, uri: "" };
        let written = ToolResult::new([Item::text(&text), audio]).to_json();
        let expected = [ContentItem::Text(text), ContentItem::Media { media_type, bytes }];
        prop_assert_eq!(content(serde_json::from_slice(&written).unwrap()), expected);
    }

    #[test]
    fn a_member_of_any_type_gets_a_well_formed_answer(
        revision in select(&Revision::ALL[..]),
        method in select(&["initialize", "server/discover", "tools/list", "tools/call"][..]),
        member in select(&[
            "", "/jsonrpc", "/id", "/method", "/params", "/params/_meta", "/params/name",
            "/params/arguments", "/params/cursor", "/params/requestState", "/params/inputResponses",
        ][..]),
        replacement in value(),
    ) {
        let params = json!({
            "name": "echo", "_meta": {}, "arguments": {}, "cursor": null, "requestState": null,
            "inputResponses": null, "protocolVersion": "2025-11-25",
        });
        let (headers, mut body) = request(revision, method, params);
        *body.pointer_mut(member).unwrap() = replacement;
        let reply = post(&headers, body.to_string());
        let answer = reply.json().get(0).cloned().unwrap_or_else(|| reply.json());
        prop_assert!(answer["result"].is_object() != answer["error"]["code"].is_i64());
        prop_assert!(answer["id"] == body["id"] || answer["id"].is_null());
        prop_assert!(matches!(reply.status, 200 | 400 | 404));
    }

    #[test]
    fn a_damaged_body_gets_a_well_formed_answer(at in any::<Index>(), byte in any::<u8>()) {
        let (headers, body) = request(Revision::NEWEST, "tools/call", json!({ "name": "echo" }));
        let mut body = body.to_string().into_bytes();
        *at.get_mut(&mut body) = byte;
        let reply = post(&headers, &body);
        prop_assert!(reply.status == 202 || Incoming::read(&reply.text).is_some());
    }

    #[test]
    fn a_failed_relay_answers_each_request_and_nothing_else(ids in vec(text(), 0..4)) {
        let mut batch = Vec::from_iter(ids.iter().map(|id| json!({ "id": id, "method": "ping" })));
        batch.extend([json!({ "method": "notifications/initialized" }), json!({ "id": 1, "result": {} })]);
        let failure = Relayed::read(&json!(batch).to_string()).failure(-1, "No.");
        let answers: Vec<Value> = serde_json::from_str(failure.as_deref().unwrap_or("[]")).unwrap();
        prop_assert_eq!(failure.is_some(), !ids.is_empty());
        prop_assert_eq!(Vec::from_iter(answers.iter().map(|it| it["id"].as_str().unwrap())), ids);
    }

    #[test]
    fn any_token_and_message_make_one_event(token in text(), message in text()) {
        let params = json!({ "name": "echo", "_meta": { "progressToken": token } });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let (body, headers) = (body.to_string(), Session::default().headers_for(""));
        let asked = Post::read(&headers, body.as_bytes()).progress_token(&headers).unwrap();
        let event = asked.event(&json!({ "progress": 1, "message": message }));
        let [read] = event_reader(event.len()).push(&event).unwrap().try_into().unwrap();
        let Some(Incoming::Progress(params)) = Incoming::read(&read) else { panic!("{read}") };
        let expected = json!({ "progress": 1, "message": message, "progressToken": token });
        prop_assert_eq!(params.get(), expected.to_string());
    }

    #[test]
    fn a_reply_reads_the_same_however_it_is_split(
        messages in vec(value(), 1..4),
        newline in select(&["\n", "\r\n", "\r"][..]),
        size in 1..40_usize,
    ) {
        let pretty = |message| serde_json::to_string_pretty(message).unwrap();
        let messages = Vec::from_iter(messages.iter().map(pretty));
        let event = |message: &String| format!(":\ndata: {}\n\n", message.replace('\n', "\ndata: "));
        let stream = messages.iter().map(event).collect::<String>().replace('\n', newline);
        let read = |mut reader: ReplyReader, body: &str| {
            let parts = body.as_bytes().chunks(size);
            let mut read = Vec::from_iter(parts.flat_map(|part| reader.push(part).unwrap()));
            read.extend(reader.finish());
            read
        };
        prop_assert_eq!(&read(event_reader(stream.len()), &stream), &messages);
        let whole = ReplyReader::new(&HeaderMap::new(), messages[0].len());
        prop_assert_eq!(read(whole, &messages[0]), &messages[..1]);
    }
}
