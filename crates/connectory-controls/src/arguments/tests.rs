use connectory_toolkit::ErrorCode;
use proptest::prelude::*;

use super::*;
use crate::shape::tests::{json_value, seeded};

fn refusal(schema: &Value, arguments: &str) -> String {
    let arguments = parse(Some(arguments)).unwrap();
    let error = Validator::new(&schema.clone().into()).unwrap().check(&arguments).unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidArguments);
    error.message
}

fn schema() -> Value {
    json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["owner"],
        "properties": {
            "owner": { "type": "string", "format": "email" },
            "state": { "enum": ["open", "closed"] },
            "page": { "type": "integer", "minimum": 1, "multipleOf": 1 },
            "body": { "anyOf": [{ "type": "null" }, { "$ref": "#/$defs/Issue" }] },
        },
        "$defs": { "Issue": {
            "type": "object",
            "additionalProperties": false,
            "properties": { "labels": { "type": "array", "items": { "type": "string" } } },
        }},
    })
}

#[test]
fn no_arguments_are_an_empty_object_and_other_values_are_refused() {
    assert_eq!((parse(None), parse(Some(" null "))), (Ok(json!({})), Ok(json!({}))));
    for raw in ["[]", "\"[]\"", "1.5", "{} x", "{\"a\":", ""] {
        assert_eq!(parse(Some(raw)).unwrap_err().code, ErrorCode::InvalidArguments, "{raw}");
    }
}

#[test]
fn a_duplicate_key_is_refused_at_any_depth_and_in_any_escape() {
    for raw in [r#"{"a":1,"a":1}"#, r#"{"b":[{"a":1,"\u0061":2}]}"#] {
        assert!(parse(Some(raw)).unwrap_err().message.contains("`a` is a duplicate"), "{raw}");
    }
    let smuggled = r#"{"b":{"$serde_json::private::RawValue":"{\"a\":1,\"a\":2}"}}"#;
    assert!(parse(Some(smuggled)).unwrap_err().message.contains("reserved"));
}

#[test]
fn nesting_has_a_stated_limit() {
    let nested = |levels| format!("{}1.5{}", "{\"a\":".repeat(levels), "}".repeat(levels));
    assert!(parse(Some(&nested(64))).is_ok());
    assert!(parse(Some(&nested(65))).unwrap_err().message.contains("64 levels"));
}

#[test]
fn canonical_text_sorts_keys_and_keeps_digits() {
    let raw = r#"{"z":[{"b":1.10,"a":-0}],"id":123456789012345678901234567890}"#;
    let sorted = r#"{"id":123456789012345678901234567890,"z":[{"a":-0,"b":1.10}]}"#;
    assert_eq!(canonical(&parse(Some(raw)).unwrap()), sorted);
}

#[test]
fn a_refusal_names_the_place_and_the_remedy() {
    let cases = [
        (r#"{"owner":"a","stat":1}"#, "Unknown argument `stat`. Did you mean `state`?"),
        (r#"{"owner":"a","x":1}"#, "The known ones are: owner, state, page, body."),
        (r#"{"onwer":"a"}"#, "`owner` is required. Is `onwer` meant for it?"),
        (r#"{"owner":"a","state":"opne"}"#, r#"one of "open", "closed". Did you mean "open"?"#),
        (r#"{"owner":"a","page":"2"}"#, r#"`page` is not of type "integer": got a string."#),
        (r#"{"owner":"a","page":0}"#, "`page` is less than the minimum of 1."),
        (r#"{"owner":"a","body":{"label":[]}}"#, "`body` field `label`. Did you mean `labels`?"),
        (r#"{"owner":"a","body":{"labels":["a",2]}}"#, "`body.labels.1` is not of type"),
        (r#"{"owner":"a","page":1e999999999}"#, "out of range"),
        (r#"{"owner":"a","page":1e-99999999999999999999999}"#, "out of range"),
    ];
    for (arguments, expected) in cases {
        let message = refusal(&schema(), arguments);
        assert!(message.contains(expected), "{message}");
    }
    let closed = json!({ "type": "object", "additionalProperties": false });
    assert_eq!(refusal(&closed, r#"{"x":1}"#), "Unknown argument `x`.");
}

#[test]
fn a_refusal_is_short_however_much_is_wrong() {
    let long = "x".repeat(10_000);
    let arguments = json!({ &long: 1, "state": long, "body": { "labels": vec![0; 1000] } });
    let message = refusal(&schema(), &arguments.to_string());
    assert!(message.len() < 1500 && message.ends_with("There are more errors."), "{message}");
}

#[test]
fn the_number_of_values_has_a_stated_limit() {
    let list = |items| format!("{{\"a\":[{}]}}", vec!["1"; items].join(","));
    assert!(parse(Some(&list(419_996))).is_ok());
    assert!(parse(Some(&list(419_997))).unwrap_err().message.contains("420000 values"));
    let halves = json!({ "a": list(300_000), "b": list(300_000) }).to_string();
    let schema = json!({ "additionalProperties": { "type": "object" } });
    assert!(interpreted(&schema, &halves).unwrap_err().contains("420000 values"));
}

#[test]
fn large_arguments_are_refused_by_their_first_error() {
    let arguments = json!({ "owner": "a", "body": { "labels": vec![0; 10_000] } }).to_string();
    let first = r#"`body.labels.0` is not of type "string": got a number."#;
    assert_eq!(refusal(&schema(), &arguments), format!("{first} There may be more errors."));
    let forms = json!({ "properties": { "body": { "oneOf": [{ "type": "array" }, false] } } });
    assert!(refusal(&forms, &arguments).starts_with("`body` fits none of the forms"));
}

fn interpreted(schema: &Value, arguments: &str) -> Result<String, String> {
    let mut arguments = parse(Some(arguments)).unwrap();
    let outcome = Validator::new(&schema.clone().into()).unwrap().interpret(&mut arguments);
    outcome.map(|()| arguments.to_string()).map_err(|error| error.message)
}

#[test]
fn what_has_one_reading_is_given_it() {
    let mut schema = schema();
    schema["properties"]["ratio"] = json!({ "type": "number" });
    schema["properties"]["any"] = json!({});
    schema["properties"]["ids"] = json!({ "type": "array", "items": { "enum": [0, 1000] } });
    for (sent, meant) in [
        (r#""page":7.0,"ratio":7.0,"any":7.0"#, r#""page":7,"ratio":7.0,"any":7.0"#),
        (r#""ids":[1e3,10000E-1,-0.0,0.10e4,1.5]"#, r#""ids":[1000,1000,0,1000,1.5]"#),
        (r#""state":null,"any":null,"body":null"#, r#""any":null,"body":null"#),
        (r#""body":"{\"labels\":null}","ids":"[1e3]""#, r#""body":{},"ids":[1000]"#),
        (r#""any":"{}","ids":"{}","stray":null"#, r#""any":"{}","ids":"{}","stray":null"#),
    ] {
        let [sent, meant] = [sent, meant].map(|members| format!(r#"{{"owner":"[]",{members}}}"#));
        assert_eq!(interpreted(&schema, &sent), Ok(meant));
    }
    assert_eq!(interpreted(&schema, r#"{"owner":null}"#).unwrap(), r#"{"owner":null}"#);
    assert_eq!(parse(Some(r#""{\"a\":1}""#)), Ok(json!({ "a": 1 })));
}

#[test]
fn a_string_of_json_passes_the_same_checks() {
    let deep = format!("{}1{}", "{\"a\":".repeat(64), "}".repeat(64));
    for (body, fault) in [(r#"{"a":1,"a":2}"#, "duplicate"), (&deep, "64 levels")] {
        let refusal = interpreted(&schema(), &json!({ "body": body }).to_string()).unwrap_err();
        assert!(refusal.contains(fault), "{refusal}");
    }
}

#[test]
fn formats_and_backtracking_patterns_are_left_to_the_upstream() {
    assert_eq!(
        Validator::new(&schema().into()).unwrap().check(&json!({ "owner": "no mail" })),
        Ok(())
    );
    let properties = json!({ "a": { "pattern": "^(.)\\1(?<!x)" }, "b": { "pattern": "^(a+)+$" } });
    let schema = json!({ "properties": properties });
    let arguments = json!({ "a": "xy", "b": "a".repeat(200) + "!" });
    assert_eq!(refusal(&schema, &arguments.to_string()), r#"`b` does not match "^(a+)+$"."#);
}

#[test]
fn a_schema_is_self_contained_and_its_numbers_cost_bounded_time() {
    assert!(Validator::new(&json!({ "$ref": "other.json" }).into()).is_err());
    let schema = r#"{"properties":{"a":{"minimum":1e999999999,"multipleOf":1e-999999999}}}"#;
    if let Ok(validator) = Validator::new(&serde_json::from_str(schema).unwrap()) {
        assert!(validator.check(&json!({ "a": 1.5 })).is_err());
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn parsing_returns_what_was_written(value in json_value()) {
        let arguments = json!({ "a": value });
        let written = arguments.to_string();
        prop_assert_eq!(parse(Some(&written)).unwrap().to_string(), written);
        prop_assert_eq!(parse(Some(&canonical(&arguments))).unwrap(), arguments);
    }
}
