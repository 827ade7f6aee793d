//! Files as people save them.

use serde_json::json;

use super::{MAX_BYTES, MAX_DEPTH, read, read_strictly};

fn refusal(name: &str, text: &str) -> String {
    read(name, text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_way_of_saving_gives_the_same_value() {
    let json = "{\r\n  // a comment\r\n  \"name\": \"café\", /* another */ \"list\": [1, 2,],\r\n}";
    for (name, text) in
        [("a.JSON", json), ("a", json), ("a.YML", "name: café\r\nlist:\r\n  - 1\r\n  - 2\r\n")]
    {
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
        for bytes in [
            text.into(),
            marked.clone().into_bytes(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(read(name, &bytes).unwrap(), json!({"name": "café", "list": [1, 2]}));
        }
    }
}

#[test]
fn a_stray_byte_or_a_raw_control_character_spoils_only_itself() {
    assert_eq!(
        read("a.json", b"[\"a\xe9\", \"b\tc\nd\x02\"]").unwrap(),
        json!(["a\u{fffd}", "b\tc\nd\u{2}"])
    );
}

#[test]
fn yaml_has_anchors_merges_and_numeric_keys() {
    let text = "base: &base {a: 1, b: 2}\nmerged: {<<: *base, b: 3}\n200: {country: NO, zip: 007, day: 2024-01-02, none: ~}";
    let expected = json!({
        "base": {"a": 1, "b": 2},
        "merged": {"a": 1, "b": 3},
        "200": {"country": "NO", "zip": "007", "day": "2024-01-02", "none": null},
    });
    assert_eq!(read("a.yaml", text.as_bytes()).unwrap(), expected);
}

#[test]
fn numbers_keep_their_digits() {
    let expected = r#"{"é":1.10,"id":123456789012345678901234,"again":1.10}"#;
    let relaxed = expected.replace('}', ",}");
    for (name, text) in [
        ("a.json", expected),
        ("a.json", &relaxed),
        ("a.yaml", "é: &n 1.10\r\nid: 123456789012345678901234\nagain: *n"),
    ] {
        assert_eq!(read(name, text.as_bytes()).unwrap().to_string(), expected);
    }
}

#[test]
fn a_broken_file_names_its_line_and_column() {
    assert!(
        refusal("a.json", "{\n  \"a\": 1,\n  \"b\": ?\n}")
            .starts_with("a.json, line 3, column 8: ")
    );
    assert!(refusal("a.json", "{\n  \"a\": 1\n  \"b\": 2\n}").starts_with("a.json, line "));
    assert!(refusal("a.yaml", "a: 1\nb: c: d\n").starts_with("a.yaml, line 2, column 5: "));
    assert!(refusal("a.json", "{\n  \"a\": {}\n").starts_with("a.json, line 2, column 10: "));
    assert_eq!(refusal("a.json", " \n"), "a.json: the file is empty");
    assert_eq!(refusal("a.yaml", "# nothing\n"), "a.yaml: the file is empty");
}

#[test]
fn a_fault_is_placed_past_what_is_forgiven() {
    for (text, place) in [
        ("{\"a\": \"\t\t\", \"é\": ?}", "line 1, column 18"),
        ("{\"a\": \"\t\",\n\"b\": [1,\n2", "line 3, column 2"),
        ("{\n\"a\": \"open,\n\"b\": 1\n}", "line 2, column 12"),
    ] {
        let refusal = refusal("a.json", text);
        assert!(refusal.starts_with(&format!("a.json, {place}: ")), "{refusal}");
    }
}

#[test]
fn a_key_that_is_given_twice_is_refused_only_when_reading_strictly() {
    for (name, text, place) in [
        ("a.json", "{\"x\": [{\"pin\": 1,\n \"pin\": 2}]}", "line 2, column 2"),
        ("a.yaml", "x:\n- pin: 1\n  pin: 2", "line 3, column 3"),
    ] {
        assert_eq!(read(name, text.as_bytes()).unwrap(), json!({"x": [{"pin": 2}]}));
        let refusal = read_strictly(name, text.as_bytes()).unwrap_err().to_string();
        assert_eq!(refusal, format!("{name}, {place}: `pin` is given twice; merge the two"));
    }
    let merged = read_strictly("a.yaml", b"a: &a {n: 1}\nb: {<<: *a, n: 2}").unwrap();
    assert_eq!(merged["b"], json!({"n": 2}));
}

#[test]
fn limits_are_named() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(read("a.json", nested(MAX_DEPTH).as_bytes()).is_ok());
    assert!(read("a.yaml", format!("{} # yaml", nested(MAX_DEPTH)).as_bytes()).is_ok());
    for depth in [MAX_DEPTH + 1, 300, 100_000] {
        for (name, text) in [("a.json", nested(depth)), ("a.yaml", nested(depth) + " # yaml")] {
            let refusal = refusal(name, &text);
            assert!(refusal.contains("limit of 100 levels"), "{refusal}");
        }
    }
    assert!(read("a.json", &vec![0; MAX_BYTES + 1]).unwrap_err().to_string().contains("64 MiB"));
}

#[test]
fn aliases_cannot_multiply_without_end() {
    let level =
        |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, vec![format!("*a{n}"); 30].join(", "));
    let text = format!("a0: &a0 x\n{}", (0..9).map(level).collect::<String>());
    let refusal = refusal("a.yaml", &text);
    assert!(refusal.contains("limit"), "{refusal}");
}

#[test]
fn another_encoding_is_refused_when_reading_strictly() {
    let refusal = read_strictly("a.yaml", b"a: 1\r\ncity: Z\xfcrich").unwrap_err().to_string();
    assert!(refusal.starts_with("a.yaml, line 2, column 8: ") && refusal.ends_with("as UTF-8"));
}
