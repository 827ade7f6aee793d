//! Input schemas: complete, finite, portable, and never stricter than the API.

use serde_json::{Value, json};

use crate::bench::{Bench, yaml};

fn with(schemas: &str) -> Bench {
    Bench::openapi(&format!(
        "paths: {{/x: {{post: {{operationId: op, requestBody: {{content: {{application/json: {{schema: {{$ref: '#/s/A'}}}}}}}}}}}}}}\ns: {schemas}"
    ))
}

fn body(schemas: &str) -> Value {
    with(schemas).schema()["properties"]["body"].take()
}

#[test]
fn a_chain_of_references_is_inlined() {
    let schema = body(
        "{A: {properties: {b: {$ref: '#/s/B'}}}, B: {type: array, items: {$ref: '#/s/C'}}, C: {type: integer}}",
    );
    assert_eq!(
        schema,
        yaml("{type: object, properties: {b: {type: array, items: {type: integer}}}}")
    );
}

#[test]
fn a_cycle_is_cut_and_the_whole_value_is_sent() {
    let bench = with("{A: {properties: {next: {$ref: '#/s/A'}}, additionalProperties: false}}");
    let next = &bench.schema()["properties"]["body"]["properties"]["next"];
    assert!(
        next["description"].as_str().unwrap().contains("not listed")
            && next.get("additionalProperties").is_none()
    );
    assert_eq!(bench.body("body: {next: {next: {next: {}}}}"), r#"{"next":{"next":{"next":{}}}}"#);
    assert_eq!(body("{A: {allOf: [{$ref: '#/s/A'}], type: string}}"), json!({"type": "string"}));
}

#[test]
fn heavy_sharing_stays_within_the_budget() {
    for keyword in ["properties", "anyOf", "allOf"] {
        let level = |name: String, next: usize| {
            let next = json!({"$ref": format!("#/s/L{next}")});
            let inner: Value = match keyword {
                "properties" => (0..10).map(|field| (format!("f{field}"), next.clone())).collect(),
                _ => vec![next; 10].into(),
            };
            (name, json!({keyword: inner}))
        };
        let mut schemas: Value =
            (0..30).map(|n| level(format!("L{n}"), n + 1)).chain([level("A".into(), 0)]).collect();
        schemas["L30"] = json!({"type": "object"});
        let value = r#"{"f1":{"f2":{"f3":{"f4":{"f5":{}}}}}}"#;
        assert_eq!(with(&schemas.to_string()).body(&format!("body: {value}")), value);
    }
}

#[test]
fn read_only_fields_go_and_nullable_ones_take_null() {
    let schema = body(
        "{A: {required: [id, state, unlisted], properties: {id: {type: string, readOnly: true},
          state: {type: string, nullable: true, enum: [on]}, note: {type: [string, 'null']}}}}",
    );
    let expected = "{type: object, required: [state], properties: {state: {type: [string, 'null'], enum: [on, null]}, note: {type: [string, 'null']}}}";
    assert_eq!(schema, yaml(expected));
}

#[test]
fn ill_formed_keywords_are_mended_or_dropped() {
    let cases = [
        (
            "{type: Integer, enum: ['1', '2'], default: '2'}",
            "{type: integer, enum: [1, 2], default: 2}",
        ),
        ("{type: integer, enum: [one], default: one, minLength: 1}", "{type: integer}"),
        ("{type: string, enum: [], pattern: '(?=a)b', maxLength: many}", "{type: string}"),
        ("{type: string, pattern: '/^a$/i'}", "{type: string}"),
        (r"{type: string, pattern: '^\d+$', format: int32}", r"{type: string, pattern: '^\d+$'}"),
        (
            "{type: number, minimum: 0, exclusiveMinimum: true, maximum: 5}",
            "{type: number, exclusiveMinimum: 0, maximum: 5}",
        ),
        ("{type: array, enum: [a], required: true}", "{type: array, items: {}}"),
        ("{type: text, const: a}", "{enum: [a]}"),
        (
            "{type: object, additionalProperties: false, x-ms-dynamic-schema: {operationId: s}}",
            "{type: object}",
        ),
        ("{$ref: 'https://elsewhere.invalid/schema.json'}", "{}"),
    ];
    for (declared, expected) in cases {
        assert_eq!(
            body(&format!("{{A: {{properties: {{f: {declared}}}}}}}"))["properties"]["f"],
            yaml(expected),
            "{declared}"
        );
    }
}

#[test]
fn a_description_keeps_only_what_a_model_can_use() {
    let schema = body(
        r#"{A: {description: "See <b>the</b>\n [guide](https://shop.dev/a) for <name>.\e[0m"}}"#,
    );
    assert_eq!(schema["description"], "See the guide for <name>.[0m");
}

#[test]
fn a_schema_that_is_its_own_root_is_cleaned_alike() {
    let schema = yaml("{properties: {a: {$ref: '#/$defs/A'}}, $defs: {A: {type: array}}}");
    assert_eq!(
        connectory_toolkit::schema::portable_schema(&schema),
        yaml("{type: object, properties: {a: {type: array, items: {}}}}")
    );
}
