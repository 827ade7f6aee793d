use proptest::prelude::*;
use serde_json_path::JsonPath;

use super::*;
use crate::shape::tests::{json_value, seeded};

fn query(arguments: &Value) -> Query {
    Query::deserialize(arguments).unwrap()
}

fn text(reply: &Reply) -> &str {
    let (Content::Json(text) | Content::Text(text)) = &reply.content[0] else {
        panic!("{reply:?}")
    };
    text
}

fn issues() -> String {
    let issue =
        |id: usize| json!({ "id": id, "title": format!("<{id}>"), "labels": [{ "n": id % 3 }] });
    let page = json!({ "wanted": 4, "data": { "issues": Vec::from_iter((0..6).map(issue)) }, "next": "c" });
    page.to_string().replace('<', r"\u003c")
}

fn read(arguments: &Value) -> (Value, Value) {
    let reply = read_items(&issues(), &query(arguments), 1000).unwrap();
    (text(&reply).parse().unwrap(), reply.notes.into())
}

fn lines(whole: &str, query: Query, room: usize, piece: usize) -> Reply {
    let mut reader = LineReader::new(query, room);
    whole.as_bytes().chunks(piece).for_each(|piece| reader.feed(piece));
    reader.finish()
}

/// The text of every result, from the first to the one that names no next.
fn read_on(first: &Value, room: usize, read: impl Fn(Query) -> Reply) -> Vec<String> {
    let (mut asked, mut texts) = (Some(query(first)), Vec::new());
    while let Some(this) = asked {
        let reply = read(this.clone());
        assert!(text(&reply).len() <= room && texts.len() < 10_000, "{reply:?}");
        texts.push(text(&reply).to_owned());
        let next = reply.notes.get("next").map(query);
        asked = next.map(|next| Query { offset: next.offset, start: next.start, ..this });
    }
    texts
}

#[test]
fn a_path_picks_values_and_the_other_arguments_narrow_them() {
    for (arguments, expected) in [
        (json!({ "path": "$.data.issues[?@.id >= $.wanted].id" }), json!([4, 5])),
        (
            json!({ "path": "$..issues[?@.labels[?@.n == 2]]", "fields": ["id"] }),
            json!([{ "id": 2 }, { "id": 5 }]),
        ),
        (json!({ "path": "$.data.issues[*].id", "offset": 1, "limit": 2 }), json!([1, 2])),
        (
            json!({ "path": "$.data.issues[*].title", "find": "<3" }),
            json!([{ "offset": 3, "item": "<3>" }]),
        ),
        (
            json!({ "fields": ["data.issues.id", "next"], "offset": 5 }),
            json!({ "data": { "issues": [{ "id": 5 }] }, "next": "c" }),
        ),
    ] {
        assert_eq!(read(&arguments).0, expected, "{arguments}");
    }
    let (_, notes) = read(&json!({ "limit": 2, "offset": 1 }));
    assert_eq!(
        [&notes["total"], &notes["next"], &notes["list"]],
        [&json!(6), &json!({ "offset": 3 }), &json!("$.data.issues")]
    );
    assert!(read(&json!({ "fields": ["id"] })).1["fields"].is_string());
}

#[test]
fn records_under_their_ids_are_read_with_their_ids() {
    let by_id = json!({ "users": Value::from_iter((0..99).map(|id| (format!("u{id}"), id))) });
    let reply = read_items(&by_id.to_string(), &query(&json!({ "offset": 97 })), 100).unwrap();
    assert_eq!(text(&reply), r#"[{"u97":97},{"u98":98}]"#);
}

#[test]
fn a_path_that_is_wrong_or_too_costly_is_refused_by_name() {
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    for (json, path, fault) in [
        ("[]", "items", "not a JSONPath"),
        ("[]", "$[?@[*,*][*,*]]", "one selector"),
        ("[[]]", "$[?$[*]]", "`$` must lead"),
        (&deep, "$..*..*", "too much"),
    ] {
        let error = read_items(json, &query(&json!({ "path": path })), 100).unwrap_err();
        assert!(error.message.contains(fault), "{error}");
    }
}

#[test]
fn an_outline_names_the_fields_and_counts_the_lists() {
    let expected = "{wanted, data: {issues: [6 × {id, title, labels: [1 × {n}]}]}, next}";
    assert_eq!(outline(&issues()), expected);
}

#[test]
fn a_line_is_found_however_long_it_is_and_wherever_the_pieces_end() {
    let log =
        format!("one\r\nthe needle\r\n{}needle{}\nlast needle", "x".repeat(9000), "y".repeat(9000));
    for piece in [1, 7, 100_000] {
        let reply = lines(&log, query(&json!({ "find": "needle" })), 4000, piece);
        let found: Vec<Value> = serde_json::from_str(text(&reply)).unwrap();
        assert_eq!(found[0], json!({ "line": 2, "offset": 1, "text": "the needle" }));
        let long = found[1]["text"].as_str().unwrap();
        assert!(
            long.contains("xneedley")
                && long.ends_with("[truncated]")
                && found[1]["start"].is_u64()
        );
        assert_eq!((&found[2]["text"], &reply.notes["total"]), (&json!("last needle"), &json!(4)));
    }
}

fn path() -> impl Strategy<Value = String> {
    let segments = [
        ".a",
        ".é",
        "['b']",
        r#"["a", 'ab']"#,
        ".*",
        "[*]",
        "[0]",
        "[-1]",
        "[1:3]",
        "[::-1]",
        " [0, *]",
        "..a",
        "..*",
        "..[0]",
        "[?@.a]",
        "[?!@.b]",
        "[?@.a == true || @.ab == null]",
        "[?@ == ']']",
        "[?length(@) > 1]",
        "[?@.a[?@.b]]",
        "[?@[0]]",
        "[?search(@.a, 'a,')]",
    ];
    prop::collection::vec(prop::sample::select(segments.to_vec()), 0..4)
        .prop_map(|it| format!("${}", it.concat()))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_path_picks_from_text_what_the_library_picks_from_a_tree(value in json_value(), path in path()) {
        let (value, parsed) = (json!([value]), JsonPath::parse(&path).unwrap());
        let json = format!("{value:#}");
        let picked = super::path::pick(&json, &path).unwrap().into_iter().map(|it| it.parse::<Value>().unwrap());
        prop_assert_eq!(picked.collect::<Value>(), json!(parsed.query(&value).all()));
    }

    #[test]
    fn reading_on_returns_every_item_once(
        items in prop::collection::vec(json_value(), 0..12),
        spare in 0..200_usize,
        limit in prop::option::of(1..5_usize),
    ) {
        let room = items.iter().map(|it| it.to_string().len() + 2).max().unwrap_or(2) + spare;
        let json = format!("{:#}", json!(items));
        let pages = read_on(&json!({ "limit": limit }), room, |it| read_items(&json, &it, room).unwrap());
        let read = pages.iter().flat_map(|page| serde_json::from_str::<Vec<Value>>(page).unwrap());
        prop_assert_eq!(Vec::from_iter(read), items);
    }

    #[test]
    fn reading_on_returns_all_of_a_text_or_a_string(
        whole in "([aé😀\"]{0,90}\r?\n?){0,6}",
        (room, piece) in (64..200_usize, 1..50_usize),
    ) {
        prop_assert_eq!(&read_on(&json!({}), room, |it| lines(&whole, it, room, piece)).concat(), &whole);
        let json = json!({ "a": whole }).to_string();
        let pages = read_on(&json!({ "path": "$.a" }), room, |it| read_items(&json, &it, room).unwrap());
        let part = |page: &String| serde_json::from_str::<[String; 1]>(page).unwrap().concat();
        prop_assert_eq!(String::from_iter(pages.iter().map(part)).replace(crate::shape::MARK, ""), whole);
    }
}
