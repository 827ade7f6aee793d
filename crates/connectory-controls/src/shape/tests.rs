use connectory_toolkit::Credential;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::*;

const SECRET: &str = "s3/cr+t &\"é😀key";

pub fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7420);
    ProptestConfig { cases: 1000, rng_seed, failure_persistence: None, ..Default::default() }
}

pub fn json_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        prop::sample::select(vec![
            "null",
            "true",
            "false",
            "-0",
            "1.10",
            "12345678901234567890123"
        ])
        .prop_map(|text| text.parse().unwrap()),
        any::<f32>().prop_map(Value::from),
        prop::collection::vec(prop::sample::select(&['a', ']', '"', '\\', '\n', 'é', '😀']), 0..20)
            .prop_map(|characters| String::from_iter(characters).into()),
    ];
    scalar.prop_recursive(4, 48, 5, |inner| {
        let member = (prop::sample::select(&["a", "b", "ab", "é"]), inner.clone());
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(Value::Array),
            prop::collection::vec(member, 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// A document as one upstream or another would write it: compact, pretty, or in ASCII.
fn document() -> impl Strategy<Value = String> {
    (json_value(), 0..3).prop_map(|(value, style)| match style {
        0 => value.to_string(),
        1 => format!("{value:#}\n"),
        _ => value.to_string().replace('é', r"\u00e9").replace('😀', r"\ud83d\ude00"),
    })
}

fn selection(paths: &[&str]) -> Selection {
    Selection::new(&paths.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
}

fn json_reply(text: &str, extent: Extent) -> Reply {
    Reply { incomplete: extent == Extent::Prefix, ..Reply::of(Content::Json(text.to_owned())) }
}

fn text(reply: &Reply) -> &str {
    match &reply.content[0] {
        Content::Json(text) | Content::Text(text) => text,
        other => panic!("not text: {other:?}"),
    }
}

fn selected(json: &str, paths: &[&str]) -> Reply {
    shape(json_reply(json, Extent::Whole), Some(&selection(paths)), usize::MAX, &[])
}

#[test]
fn a_reply_that_fits_is_passed_on_in_its_own_buffer() {
    let reply = json_reply("{ not even JSON", Extent::Whole);
    let (before, buffer) = (reply.clone(), text(&reply).as_ptr());
    let after = shape(reply, None, 15, &[&Mask::new(&Credential::bearer(SECRET))]);
    assert_eq!((text(&after).as_ptr(), &after), (buffer, &before));
}

#[test]
fn select_keeps_values_as_they_were_written() {
    let json = "\u{feff}".to_owned()
        + r#"[{"n": 1.10E3, "x": 1, "user": {"l\u006fgin": "\u00e9", "id": 2}, "@odata.id": [ 1 ]},
              {"user": null, "nn": 3}]"#;
    let reply = selected(&json, &["n", "user.login", "@odata.id"]);
    let kept = r#"[{"n":1.10E3,"user":{"l\u006fgin":"\u00e9"},"@odata.id":[ 1 ]},{"user":null}]"#;
    assert_eq!((text(&reply), reply.notes.len()), (kept, 0));
    assert!(Selection::new(&["user..login".to_owned()]).is_err());
}

#[test]
fn select_says_when_it_found_nothing_to_keep() {
    let remark = |json| selected(json, &["items.id"]).notes.remove("select");
    assert!(remark(r#"{"items":[{"name":1}]}"#).unwrap().to_string().contains("No field"));
    assert!(remark("<html>").unwrap().to_string().contains("not applied"));
    assert_eq!([remark("[]"), remark(r#"{"n":0,"items":[]}"#), remark("")], [None, None, None]);
    assert_eq!(text(&selected(r#"{"a":1,}"#, &["b"])), r#"{"a":1,}"#);
}

#[test]
fn deep_nesting_needs_no_stack() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let reply = shape(json_reply(&deep, Extent::Whole), Some(&selection(&["a"])), 100_000, &[]);
    assert_eq!(text(&reply), "[".repeat(50_000) + &"]".repeat(50_000));
}

#[test]
fn a_cut_prefers_whole_elements() {
    let cases = [
        (
            r#"{"n":3,"rows":[{"a":1,"b":2},{"a":3,"b":4}]}"#,
            40,
            r#"{"n":3,"rows":[{"a":1,"b":2}]}"#,
        ),
        (r#"[0,[1111,2222,3333,4444]]"#, 20, "[0,[1111,2222,3333]]"),
        (r#"{"a":1,"file":"0123456789abcdef"}"#, 24, r#"{"a":1,"file":"0123456"}"#),
        (r#""ab\ud83d\ude00cd""#, 15, r#""ab""#),
        ("plain é text", 7, "plain "),
        ("{\"a\":1}\n{\"a\":2}", 10, "{\"a\":1}\n{\""),
    ];
    for (whole, limit, start) in cases {
        let reply = shape(json_reply(whole, Extent::Whole), None, limit, &[]);
        assert_eq!((text(&reply), &reply.notes["truncated"]), (start, &json!(true)));
        assert!(reply.notes["hint"].as_str().unwrap().contains("Ask for less"));
    }
}

#[test]
fn the_limit_is_shared_and_binary_is_never_cut() {
    let image =
        |size| Content::Binary { media_type: "image/png".into(), bytes: vec![0; size].into() };
    let content = vec![image(100), image(900), Content::Text("x".repeat(900)), image(1)];
    let reply = shape(Reply { content, ..Reply::default() }, None, 500, &[]);
    let [first, Content::Text(notice), _] = &reply.content[..] else { panic!("{reply:?}") };
    assert!(
        notice.contains("image/png content of 900 bytes") && notice.contains("max_reply_bytes")
    );
    assert_eq!((first, reply.content.iter().map(size).sum()), (&image(100), 500 - 2 * ITEM_BYTES));
}

#[test]
fn empty_items_fill_the_limit_too() {
    let content = vec![Content::Text(String::new()); 60_000];
    let reply = shape(Reply { content, ..Reply::default() }, None, 10 * ITEM_BYTES, &[]);
    assert_eq!((reply.content.len(), &reply.notes["truncated"]), (11, &json!(true)));
}

#[test]
fn select_applies_to_a_structured_result_that_the_text_does_not_repeat() {
    let sentence = Content::Text("Found one".into());
    let structured = Some(r#"{"id":1,"x":2}"#.to_owned());
    let reply = Reply { structured, ..Reply::of(sentence.clone()) };
    let content = vec![Content::Json(r#"{"id":1}"#.into()), sentence];
    assert_eq!(
        shape(reply, Some(&selection(&["id"])), 100, &[]),
        Reply { content, ..Reply::default() }
    );
}

fn echoes(secret: &str) -> Vec<String> {
    let escaped = |text: &str| {
        let quoted = json!(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let form: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let ascii = escaped(secret).replace('é', r"\u00E9").replace('😀', r"\ud83d\ude00");
    vec![
        secret.to_owned(),
        form.replace('+', "%20").replace("%2F", "/").replace("%C3", "%c3"),
        form_urlencoded::byte_serialize(form.replace('+', "%20").as_bytes()).collect(),
        form,
        escaped(&escaped(secret).replace('/', r"\/")),
        ascii.replace('&', r"\u0026").replace('/', r"\/"),
    ]
}

#[test]
fn a_secret_is_masked_however_it_is_echoed_and_wherever_the_read_stops() {
    for secret in [SECRET, "/leading+slash=", "100%25 sure", r"back\\slash%\", "plain-token"] {
        let mask = Mask::new(&Credential::bearer(secret));
        for echo in echoes(secret) {
            let mut twice = format!("<{echo}><{echo}>");
            mask.apply(&mut twice);
            assert_eq!(twice, "<REDACTED><REDACTED>", "{echo}");
            for (end, _) in echo.char_indices().skip(7) {
                let start = json_reply(&format!("<{}", &echo[..end]), Extent::Prefix);
                assert_eq!(text(&shape(start, None, 100, &[&mask])), "<", "{}", &echo[..end]);
            }
        }
    }
}

#[test]
fn a_user_name_is_masked_only_when_it_is_the_key() {
    let masked = |user: &str, password: &str, text: &str| {
        let mut text = text.to_owned();
        let login = Credential::default().with("username", user).with("password", password);
        Mask::new(&login).apply(&mut text);
        text
    };
    let echo = "aladdin opensesame YWxhZGRpbjpvcGVuc2VzYW1l";
    assert_eq!(masked("aladdin", "opensesame", echo), "aladdin REDACTED REDACTED");
    assert_eq!(masked("sk_live_key", "", "sk_live_key"), "REDACTED");
    assert_eq!(masked("0123456789abcdef01234", "X", "0123456789abcdef01234 X"), "REDACTED X");
    assert_eq!(
        masked("me", "123456", "[91234567,\"me%3A123456\"]"),
        "[91234567,\"me%3AREDACTED\"]"
    );
}

#[test]
fn every_part_of_a_result_is_masked() {
    let reply = |secret: &str| Reply {
        content: vec![
            Content::Binary { media_type: "a/b".into(), bytes: format!("\0{secret}").into() },
            Content::Other(json!({ "resource": [{ secret: secret }] })),
        ],
        notes: Map::from_iter([("link".to_owned(), json!(format!("/next?key={secret}")))]),
        ..Reply::default()
    };
    let masks = ["secret", "secret-and-more"].map(|secret| Mask::new(&Credential::bearer(secret)));
    let masks = masks.each_ref();
    assert_eq!(shape(reply("secret-and-more"), None, 1000, &masks), reply("REDACTED"));
    let error = |secret: &str| ToolError::upstream(secret).with_url(secret);
    assert_eq!(mask_error(error("secret"), &masks), error("REDACTED"));
}

fn select_in_tree(value: &Value, paths: &[&[&str]]) -> Option<Value> {
    let member = |(key, member): (&String, &Value)| {
        let inner: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(&[&**key])).collect();
        Some((key.clone(), select_in_tree(member, &inner)?))
    };
    match value {
        _ if paths.is_empty() => None,
        _ if value.is_null() || paths.iter().any(|path| path.is_empty()) => Some(value.clone()),
        Value::Array(items) => {
            Some(items.iter().filter_map(|v| select_in_tree(v, paths)).collect())
        }
        Value::Object(members) => Some(members.iter().filter_map(member).collect()),
        _ => None,
    }
}

/// Whether `part` is `whole` with nothing but its end missing.
fn is_start_of(part: &Value, whole: &Value) -> bool {
    let entries = |value: &Value| match value {
        Value::Array(items) => items.iter().map(|item| (None, item.clone())).collect(),
        Value::Object(all) => all.clone().into_iter().map(|(key, v)| (Some(key), v)).collect(),
        _ => Vec::new(),
    };
    match (part, whole) {
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        (Value::Array(_), Value::Array(_)) | (Value::Object(_), Value::Object(_)) => {
            let (part, whole) = (entries(part), entries(whole));
            part.split_last().is_none_or(|((key, last), rest)| {
                let next = whole.get(rest.len());
                whole.starts_with(rest)
                    && next.is_some_and(|n| n.0 == *key && is_start_of(last, &n.1))
            })
        }
        _ => part == whole,
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn select_agrees_with_a_tree(
        json in document(),
        paths in prop::collection::vec(
            prop::collection::vec(prop::sample::select(&["a", "b", "é"]), 1..4),
            1..4,
        ),
        read in any::<prop::sample::Index>(),
    ) {
        let value: Value = json.parse().unwrap();
        let model: Vec<_> = paths.iter().map(Vec::as_slice).collect();
        let expected = select_in_tree(&value, &model).unwrap_or(value);
        let dotted: Vec<_> = paths.iter().map(|path| path.join(".")).collect();
        let selection = Selection::new(&dotted).unwrap();
        let shaped = |json, extent| {
            let reply = shape(json_reply(json, extent), Some(&selection), usize::MAX, &[]);
            text(&reply).parse::<Value>().unwrap()
        };
        prop_assert_eq!(&shaped(&json, Extent::Whole), &expected);
        let part = shaped(&json[..json.ceil_char_boundary(read.index(json.len()) + 1)], Extent::Prefix);
        prop_assert!(is_start_of(&part, &expected) || part.is_null(), "{part}");
    }

    #[test]
    fn a_cut_reply_is_valid_and_within_its_limit(
        json in document(),
        limit in 4..200_usize,
        read in 1..400_usize,
    ) {
        let start = &json[..json.ceil_char_boundary(read)];
        let extent = if start == json { Extent::Whole } else { Extent::Prefix };
        let reply = shape(json_reply(start, extent), None, limit, &[]);
        let (part, whole): (Value, Value) = (text(&reply).parse().unwrap(), json.parse().unwrap());
        prop_assert!(text(&reply).len() <= limit);
        let is_scalar = !whole.is_array() && !whole.is_object();
        prop_assert!(is_start_of(&part, &whole) || (part.is_null() && is_scalar), "{part}");
        prop_assert_eq!(reply.notes.contains_key("truncated"), start != json || json.len() > limit);
    }

    #[test]
    fn damaged_json_is_told_from_valid_json(
        json in document(),
        at in any::<prop::sample::Index>(),
        damage in r#"[\[\]{},:"\\ 0e.\-x\n]?"#,
        limit in 0..60_usize,
    ) {
        let mut json = format!("[{json}]");
        let at = json.floor_char_boundary(at.index(json.len() - 1) + 1);
        json.replace_range(at..json.ceil_char_boundary(at + 1), &damage);
        let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok();
        prop_assert_eq!(selection(&["a.b"]).apply(&json, Extent::Whole).is_some(), is_valid);
        let reply = shape(json_reply(&json, Extent::Prefix), Some(&selection(&["a"])), limit, &[]);
        prop_assert!(text(&reply).len() <= limit);
    }
}
