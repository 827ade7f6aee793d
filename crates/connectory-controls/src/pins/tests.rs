use proptest::prelude::*;

use super::*;
use crate::arguments::Validator;
use crate::shape::tests::seeded;

fn schema() -> Value {
    json!({
        "type": "object",
        "required": ["owner", "body"],
        "properties": {
            "owner": { "type": "string" },
            "api.version": { "type": "integer" },
            "state": { "type": "string", "enum": ["open", "closed", "all"] },
            "scope": { "type": "string", "default": "all" },
            "labels": { "type": "array", "items": { "type": "string" } },
            "body": { "$ref": "#/$defs/Issue" },
        },
        "$defs": {
            "Issue": {
                "type": "object",
                "required": ["assignee"],
                "properties": {
                    "assignee": { "type": "string" },
                    "project_id": { "type": "integer" },
                    "draft": { "type": "boolean" },
                    "extra": { "type": "object" },
                    "author": { "$ref": "#/$defs/User" },
                    "watchers": { "type": "array", "items": { "$ref": "#/$defs/User" } },
                },
            },
            "User": { "type": "object", "properties": { "id": {}, "_id": {}, "team": {} } },
        },
    })
}

/// Compiles a document such as `{"pin": {"owner": "acme"}}`.
fn compile(document: &Value, mut schema: Value) -> Result<(Pins, Value), PinError> {
    let entries = |kind| {
        let entries = document.get(kind).and_then(Value::as_object).into_iter().flatten();
        entries.map(|(path, value)| (path.as_str(), value))
    };
    let lists = |kind| entries(kind).map(|(path, all)| (path, &all.as_array().unwrap()[..]));
    let rules = Rules {
        pin: entries("pin").collect(),
        barred: Vec::new(),
        allow: lists("allow").collect(),
        deny: lists("deny").collect(),
    };
    Ok((Pins::compile(&rules, &mut schema)?, schema))
}

fn pins(document: &Value) -> Pins {
    compile(document, schema()).unwrap().0
}

fn applied(pins: &Pins, mut arguments: Value) -> Value {
    pins.check(&arguments).unwrap();
    pins.apply(&mut arguments);
    arguments
}

/// Each line of `calls` is one call's arguments.
fn assert_verdict(pins: &Pins, calls: &str, is_accepted: bool) {
    for call in calls.lines() {
        let outcome = pins.check(&serde_json::from_str(call).unwrap());
        assert_eq!(outcome.is_ok(), is_accepted, "{call}: {outcome:?}");
    }
}

#[test]
fn a_pin_is_hidden_at_its_own_place_only() {
    let rules =
        json!({ "pin": { "owner": "acme", "body.assignee": "a", "body.watchers.team": 1 } });
    let (pins, shown) = compile(&rules, schema()).unwrap();
    assert_eq!(shown["required"], json!(["body"]));
    assert!(!shown.to_string().contains("owner") && !shown.to_string().contains("assignee"));
    assert!(!has_path(&shown, "body.watchers.team") && has_path(&shown, "body.author.team"));
    assert_eq!(
        Validator::new(&shown.clone().into()).unwrap().check(&json!({ "body": {} })),
        Ok(())
    );

    let mut saved = schema();
    pins.hide(&mut saved);
    assert_eq!(saved, shown);
    let mut unrelated = json!({ "type": "object" });
    pins.hide(&mut unrelated);
    assert_eq!(unrelated, json!({ "type": "object" }));
}

#[test]
fn a_pin_is_hidden_in_alternatives_and_breaks_no_reference() {
    let form = |kind| json!({ "properties": { "kind": { "const": kind } }, "required": ["kind"] });
    let schema = json!({ "properties": {
        "from": { "type": "string" },
        "to": { "$ref": "#/properties/from" },
        "body": { "oneOf": [form("a"), form("b"), { "$ref": "#/properties/body" }] },
    }});
    let (_, shown) = compile(&json!({ "pin": { "from": "x", "body.kind": "b" } }), schema).unwrap();
    let validator = Validator::new(&shown.into()).unwrap();
    assert_eq!(validator.check(&json!({ "to": "y", "body": {} })), Ok(()));
    assert!(validator.check(&json!({ "to": 1 })).is_err());
}

#[test]
fn pinned_values_are_converted_and_applied() {
    let pins = pins(&json!({ "pin": {
        "owner": 42, "api.version": "3", "labels": "bot", "body.draft": "true",
        "body.extra.by.name": "me", "body.watchers.team": "ops",
    }}));
    let body = json!({ "draft": true, "extra": { "by": { "name": "me" } } });
    let expected = json!({ "owner": "42", "api.version": 3, "labels": ["bot"], "body": body });
    assert_eq!(applied(&pins, json!({})), expected);
    let sent = applied(&pins, json!({ "body": { "watchers": [{}, { "id": 1 }] } }));
    assert_eq!(sent["body"]["watchers"], json!([{ "team": "ops" }, { "id": 1, "team": "ops" }]));
}

#[test]
fn a_rule_that_cannot_work_is_an_error() {
    let cases = [
        (json!({ "pin": { "onwer": "a" } }), "Did you mean `owner`?"),
        (json!({ "pin": { "body.asignee": "a" } }), "Did you mean `body.assignee`?"),
        (json!({ "pin": { "assignee": "a" } }), "Did you mean `body.assignee`?"),
        (json!({ "pin": { "owner.name": "a" } }), "Unknown argument `owner.name`"),
        (json!({ "pin": { "body.extra.": "a" } }), "Unknown argument"),
        (json!({ "pin": { "api.version": "03" } }), "not of type \"integer\""),
        (json!({ "deny": { "state": ["al"] } }), "Did you mean \"all\"?"),
        (json!({ "allow": { "state": [] } }), "lists no value"),
        (json!({ "pin": { "state": "all" }, "deny": { "state": ["all"] } }), "rules out"),
    ];
    for (rules, expected) in cases {
        let message = compile(&rules, schema()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(has_path(&schema(), "api.version") && !has_path(&schema(), "body.extra.any"));
    assert!(compile(&json!({ "pin": { "owner": "a" } }), json!({ "type": "object" })).is_err());
}

#[test]
fn no_spelling_reaches_a_pinned_path() {
    let pins = pins(&json!({ "pin": {
        "owner": "acme", "body.assignee": "a", "body.project_id": 1, "body.watchers.id": 1,
    }}));
    let dodges = r#"{"owner": "acme"}
        {"OWNER": null}
        {"owner[]": "x"}
        {"body": {"aſſİgnee": "x"}}
        {"body": {" assignee": "x"}}
        {"body": {"assignee\u0000": "x"}}
        {"body": {"projectId": 2}}
        {"body": {"": {"assignee": "x"}}}
        {"body": {"watchers[9][name]": "x"}}
        {"body": {"watchers": [{}, [{"ID": 2}]]}}
        {"body": {"watchers": ["x"]}}
        {"body.assignee": "x"}
        {"body[assignee]": "x"}
        {"Body": {"assignee": "x"}}
        {"body": "assignee=x"}
        {"body": []}
        {"body": null}"#;
    assert_verdict(&pins, dodges, false);
    let honest = r#"{"owners": "x", "body": {"assignees": ["x"], "author": {"id": 2}}}
        {"body": {"watchers": [{"_id": 2}]}}"#;
    assert_verdict(&pins, honest, true);
}

#[test]
fn allow_shows_as_an_enum_and_holds_in_a_free_form_body() {
    let rules = json!({ "allow": {
        "state": ["open", "closed"], "labels": ["a", "b"], "body.extra.level": [5],
    }});
    let (pins, shown) = compile(&rules, schema()).unwrap();
    assert_eq!(shown["properties"]["state"]["enum"], json!(["open", "closed"]));
    assert_eq!(shown["properties"]["labels"]["items"]["enum"], json!(["a", "b"]));
    let dodges = r#"{"state": "all"}
        {"state": "open,all"}
        {"state": null}
        {"state": "open", "State": "all"}
        {"labels": ["a", "c"]}
        {"body": {"extra": {"level": 6}}}
        {"body": {"extra": {"level": 0.5e1}}}
        {"body": {"extra": "level=6"}}"#;
    assert_verdict(&pins, dodges, false);
    let honest = r#"{"state": "open", "labels": ["b", "a"], "body": {"extra": {"level": 5.0}}}"#;
    assert_verdict(&pins, honest, true);
}

#[test]
fn deny_holds_in_any_spelling_of_a_value() {
    let rules = json!({ "deny": {
        "state": ["all"], "labels": ["top secret"], "body.project_id": [70], "body.draft": [false],
    }});
    let (pins, shown) = compile(&rules, schema()).unwrap();
    assert_eq!(shown["properties"]["state"]["enum"], json!(["open", "closed"]));
    let dodges = r#"{"state": " ALL "}
        {"state": "open all"}
        {"state": {"0": "all"}}
        {"labels": ["a", "b, Top Secret"]}
        {"body": {"project_id": 7e1}}
        {"body": {"project_id": "+070.0"}}
        {"body": {"projectId": 70}}
        {"body": {"draft": "No"}}"#;
    assert_verdict(&pins, dodges, false);
    let honest = r#"{"state": "allowed", "body": {"project_id": 7, "draft": true}}
        {"labels": ["secret"], "body": {"project_id": 7e999999999}}"#;
    assert_verdict(&pins, honest, true);
}

#[test]
fn a_default_does_not_escape_a_limit() {
    let limits =
        [json!({ "allow": { "scope": ["own"] } }), json!({ "deny": { "scope": ["all"] } })];
    for rules in limits {
        let (pins, shown) = compile(&rules, schema()).unwrap();
        assert_eq!(shown["required"], json!(["owner", "body", "scope"]));
        assert_eq!(shown["properties"]["scope"].get("default"), None);
        assert_verdict(&pins, "{}\n{\"scope\": null}\n{\"scope\": \"\"}\n{\"scope\": []}", false);
        assert_verdict(&pins, r#"{"scope": "own"}"#, true);
    }
}

#[test]
fn a_read_fills_in_an_omitted_filter() {
    let rules = json!({
        "allow": { "state": ["all", "open", "closed"], "labels": ["a"], "scope": ["own", "all"] },
        "deny": { "state": ["all"] },
    });
    let (pins, mut shown) = compile(&rules, schema()).unwrap();
    assert_eq!(applied(&pins, json!({})), json!({}));
    let pins = pins.filling_omitted(&mut shown);
    assert_eq!(shown["properties"]["state"]["default"], "open");
    assert_eq!(applied(&pins, json!({})), json!({ "state": "open", "labels": ["a"] }));
    assert_eq!(applied(&pins, json!({ "state": "closed" }))["state"], "closed");
    assert_verdict(&pins, r#"{"labels": []}"#, false);
}

fn hostile_arguments() -> impl Strategy<Value = Value> {
    let name = "(body|Body|body|owner|OWNER|assignee|aſſignee|Assignee|watchers|team|TEAM|x)";
    let key = format!(r"{name}|{name}|{name}|\[?{name}(\[\]|\[0\]|\.{name}|\[{name}\])");
    let key = proptest::string::string_regex(&key).unwrap().boxed();
    let object = move |inner: BoxedStrategy<Value>| {
        prop::collection::vec((key.clone(), inner), 0..3).prop_map(Value::from_iter)
    };
    let members = object.clone();
    let leaf = prop_oneof![Just(json!("other")), Just(Value::Null), Just(json!({}))];
    object(
        leaf.prop_recursive(3, 12, 3, move |inner| {
            let array = prop::collection::vec(inner.clone(), 0..3).prop_map(Value::Array);
            prop_oneof![3 => members(inner), 1 => array]
        })
        .boxed(),
    )
}

/// The fields that an upstream sees if it ignores case and reads dots and brackets as nesting.
fn lenient_fields(value: &Value, path: &str, fields: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            let key = key.to_uppercase();
            let parts = key.split(['.', '[', ']']).filter(|part| !matches!(*part, "" | "0"));
            let path = parts.fold(path.to_owned(), |path, part| format!("{path}{part}/"));
            lenient_fields(member, &path, fields);
        }),
        Value::Array(items) => items.iter().for_each(|item| lenient_fields(item, path, fields)),
        scalar => fields.push((path.to_owned(), scalar.clone())),
    }
}

#[test]
fn no_arguments_change_a_pinned_value() {
    let pins = pins(&json!({ "pin": {
        "owner": "pinned", "body.assignee": "pinned", "body.watchers.team": "pinned",
    }}));
    let accepted = std::cell::Cell::new(0);
    proptest!(seeded(), |(mut arguments in hostile_arguments())| {
        if pins.check(&arguments).is_ok() {
            accepted.set(accepted.get() + 1);
            pins.apply(&mut arguments);
            let mut fields = Vec::new();
            lenient_fields(&arguments, "", &mut fields);
            for (pinned, least) in [("OWNER/", 1), ("BODY/ASSIGNEE/", 1), ("BODY/WATCHERS/TEAM/", 0)] {
                let seen: Vec<_> = fields.iter().filter(|(path, _)| path.starts_with(pinned)).collect();
                prop_assert!(seen.len() >= least && seen.iter().all(|(_, value)| value == "pinned"));
            }
        }
    });
    assert!(accepted.get() > 100, "{accepted:?}");
}
