use connectory_toolkit::Credential;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::*;

const SECRET: &str = "s3/cr+t &\"é😀key";

pub(crate) fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7420);
    ProptestConfig { cases: 1000, rng_seed, failure_persistence: None, ..Default::default() }
}

pub(crate) fn json_value() -> impl Strategy<Value = Value> {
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
    assert!(text(&reply).parse::<Value>().unwrap().is_array() && reply.notes["truncated"] == true);
}

fn records(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({ "id": id, "text": "x".repeat(80), "last": true })).collect()
}

fn cut_to(json: &Value, limit: usize) -> (Value, Map<String, Value>) {
    let reply = shape(json_reply(&json.to_string(), Extent::Whole), None, limit, &[]);
    (text(&reply).parse().unwrap(), reply.notes)
}

#[test]
fn a_list_is_shortened_and_counted_and_what_surrounds_it_stays() {
    let cursor = "c".repeat(600);
    let page =
        |items| json!({ "data": { "items": items, "tags": [1, 2] }, "next": cursor, "n": 50 });
    let (shown, notes) = cut_to(&page(records(50)), 1100);
    assert_eq!(shown, page(records(4)));
    let cut = json!([{ "path": "$.data.items", "shown": 4, "total": 50, "unit": "items" }]);
    assert_eq!((&notes["cut"], &notes["page_size"]), (&cut, &json!(3)));
    assert!(notes["hint"].as_str().unwrap().contains("4 of 50 items"));

    let (shown, _) = cut_to(&json!([{ "page": 1 }, records(50)]), 500);
    assert_eq!(shown, json!([{ "page": 1 }, records(4)]));
    let by_id =
        |count| Value::from_iter(records(count).into_iter().map(|it| (it["id"].to_string(), it)));
    assert_eq!(cut_to(&by_id(100), 4000).0, by_id(34));
}

#[test]
fn a_record_that_cannot_be_whole_keeps_its_fields_and_marks_its_strings() {
    let (shown, notes) = cut_to(&json!([{ "a b": "é".repeat(500), "id": 7 }, {}]), 64);
    assert_eq!(shown, json!([{ "a b": "é".repeat(15) + "…[truncated]", "id": 7 }]));
    let paths = [&notes["cut"][0]["path"], &notes["cut"][1]["path"]];
    assert_eq!((paths, notes.get("page_size")), ([&json!("$"), &json!("$[0][\"a b\"]")], None));
}

#[test]
fn what_was_not_all_read_has_whole_items_and_no_total() {
    let page = json!({ "items": records(5) }).to_string();
    let reply = shape(json_reply(&page[..page.len() - 16], Extent::Prefix), None, 9999, &[]);
    assert_eq!(text(&reply), json!({ "items": records(4) }).to_string());
    assert_eq!(reply.notes["cut"], json!([{ "path": "$.items", "shown": 4, "unit": "items" }]));
}

#[test]
fn text_is_cut_at_a_line_and_json_loses_its_whitespace_first() {
    for (whole, limit, start, is_cut) in [
        ("plain é text", 7, "plain ", true),
        ("{\"a\":1}\n{\"a\":2}", 10, "{\"a\":1}\n", true),
        ("[ 1,\n  2 ]", 5, "[1,2]", false),
    ] {
        let reply = shape(json_reply(whole, Extent::Whole), None, limit, &[]);
        assert_eq!((text(&reply), reply.notes.contains_key("truncated")), (start, is_cut));
    }
}

#[test]
fn notes_are_within_the_limit_too() {
    let notes = json!({ "link": "a".repeat(300_000), "x-total": "9" }).as_object().unwrap().clone();
    let reply = shape(Reply { notes, ..json_reply("[]", Extent::Whole) }, None, 65_536, &[]);
    let left_out = "Too large for the limit of 65536 bytes: link.";
    assert_eq!(json!(reply.notes), json!({ "x-total": "9", "left_out": left_out }));
}

#[test]
fn an_error_is_masked_before_it_is_cut() {
    let mask = Mask::new(&Credential::bearer(SECRET));
    for before in 80..100 {
        let error =
            ToolError::upstream(format!("{}{SECRET}{}", "x".repeat(before), "y".repeat(50)));
        let message = mask_error(error.cut_at(100), &[&mask]).message;
        assert!(!message.contains("xs") && message.ends_with("(truncated)"), "{message}");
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
        secret
            .replace('&', "&amp;")
            .replace('"', "&quot;")
            .replace('/', "&#x2F;")
            .replace('+', "&#43;"),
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
fn a_secret_is_masked_wherever_the_pieces_of_a_stream_end() {
    for secret in [SECRET, "/leading+slash=", "abcabcab"] {
        let masks = [&Mask::new(&Credential::bearer(secret))];
        for (echo, size) in echoes(secret).iter().flat_map(|it| (1..40).map(move |size| (it, size)))
        {
            let (text, mut mask) =
                (format!("<{echo}><{echo}> {}", &secret[..2]), StreamMask::default());
            let pieces = text.as_bytes().chunks(size).flat_map(|piece| mask.push(piece, &masks));
            let masked = [Vec::from_iter(pieces), mask.finish(&masks)].concat();
            let expected = format!("<REDACTED><REDACTED> {}", &secret[..2]);
            assert_eq!(String::from_utf8_lossy(&masked), expected, "{echo} by {size}");
        }
    }
}

#[test]
fn a_secret_that_is_echoed_as_a_number_leaves_json_that_can_be_selected_from() {
    let mask = Mask::new(&Credential::bearer("20270102"));
    let json = r#"{"pin":20270102,"rate":-20270102.5,"said":"20270102","id":7,"salary":9}"#;
    let select = selection(&["pin", "rate", "said", "id"]);
    let reply = shape(json_reply(json, Extent::Whole), Some(&select), 1000, &[&mask]);
    assert_eq!(text(&reply), r#"{"pin":"REDACTED","rate":"REDACTED","said":"REDACTED","id":7}"#);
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

/// Whether `part` is `whole` without the ends of some of its lists, objects and marked strings.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        _ if part == whole || part.is_null() => true,
        (Value::String(part), Value::String(whole)) => {
            part.strip_suffix(cut::MARK).is_some_and(|start| whole.starts_with(start))
        }
        (Value::Array(part), Value::Array(whole)) => match part.split_last() {
            Some((last, rest)) if part.len() <= 2 => {
                whole.starts_with(rest) && is_part_of(last, &whole[rest.len()])
            }
            _ => whole.starts_with(part),
        },
        (Value::Object(part), Value::Object(whole)) => {
            part.len() <= whole.len()
                && part.iter().zip(whole).all(|(a, b)| a.0 == b.0 && is_part_of(a.1, b.1))
        }
        _ => false,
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
        if !opens_container(&json) {
            return Ok(());
        }
        let part = shaped(&json[..json.ceil_char_boundary(read.index(json.len()) + 1)], Extent::Prefix);
        prop_assert!(is_part_of(&part, &expected), "{part}");
    }

    #[test]
    fn a_cut_reply_is_valid_and_within_its_limit(
        json in document(),
        limit in 4..200_usize,
        read in 1..400_usize,
    ) {
        let json = format!("[{json}]");
        let start = &json[..json.ceil_char_boundary(read)];
        let extent = if start == json { Extent::Whole } else { Extent::Prefix };
        let reply = shape(json_reply(start, extent), None, limit, &[]);
        let (part, whole): (Value, Value) = (text(&reply).parse().unwrap(), json.parse().unwrap());
        prop_assert!(text(&reply).len() <= limit);
        prop_assert!(is_part_of(&part, &whole), "{part}");
        prop_assert_eq!(reply.notes.contains_key("truncated"), start != json || part != whole);
    }

    #[test]
    fn a_list_whose_items_fit_is_cut_between_them_and_its_page_size_loses_nothing(
        items in prop::collection::vec(json_value(), 3..20),
        spare in 0..300_usize,
    ) {
        let page = |items: &[Value]| json!({ "items": items, "next": "cursor" });
        let limit = items.iter().map(|it| it.to_string().len()).max().unwrap() + 60 + spare;
        let (part, notes) = cut_to(&page(&items), limit);
        let shown = part["items"].as_array().unwrap().len();
        prop_assert_eq!(part, page(&items[..shown]));
        if shown < items.len() {
            prop_assert_eq!(&notes["cut"][0]["shown"], shown);
            for smaller in items.windows(notes["page_size"].as_u64().unwrap() as usize) {
                prop_assert!(cut_to(&page(smaller), limit).1.is_empty());
            }
        }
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
