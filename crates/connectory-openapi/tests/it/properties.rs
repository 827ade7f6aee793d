//! Seeded property tests of the parsers and encoders.

use connectory_openapi::Definition;
use connectory_toolkit::schema::portable_schema;
use connectory_toolkit::{Credential, argument_name, tool_name};
use percent_encoding::percent_decode_str;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::bench::{Bench, openapi_source};
use crate::examples::{Fill, example};
use crate::portability;

const AWKWARD: &str = r#"[a-c ./\\?#%&=+;,:@'"{}\[\]\r\né€😀-]{0,12}"#;
const KEYWORDS: &[&str] = &[
    "type",
    "properties",
    "items",
    "required",
    "enum",
    "const",
    "default",
    "pattern",
    "minimum",
    "exclusiveMaximum",
    "maxLength",
    "format",
    "nullable",
    "allOf",
    "oneOf",
    "$ref",
    "schema",
    "additionalProperties",
    "x-ms-visibility",
    "name",
    "in",
    "style",
    "content",
    "application/json",
    "multipart/form-data",
];
const WORDS: &[&str] = &[
    "string", "object", "array", "integer", "null", "#", "#/s", "internal", "(", "1", "binary",
    "query", "path", "header", "body", "formData",
];

fn check<S: Strategy>(strategy: S, test: impl Fn(S::Value)) {
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

fn values(
    keys: BoxedStrategy<String>,
    texts: BoxedStrategy<String>,
) -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![1 => any::<Option<bool>>().prop_map(Value::from), 1 => any::<i64>().prop_map(Value::from), 4 => texts.prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        prop_oneof![1 => vec(inner.clone(), 0..4).prop_map(Value::from), 3 => btree_map(keys.clone(), inner, 0..7).prop_map(Value::from_iter)]
    })
}

/// Values made of a definition's words, in any arrangement.
fn jumbles() -> impl Strategy<Value = Value> {
    let one_of = |words| select(words).prop_map(str::to_owned).boxed();
    values(one_of(KEYWORDS), one_of(WORDS))
}

#[test]
fn a_value_reads_back_as_relaxed_json_and_as_yaml() {
    check(values(AWKWARD.boxed(), AWKWARD.boxed()), |value| {
        for (name, text) in
            [("a.json", format!("[{value},] // end")), ("a.yaml", format!("- {value}"))]
        {
            assert_eq!(connectory_document::read(name, text.as_bytes()).unwrap(), json!([value]));
        }
    });
}

#[test]
fn any_text_is_read_or_refused_by_name() {
    check(
        (select(&["a.json", "a.yaml"][..]), "[a1.&*<:,\"'!|>{}\\[\\]\n #/-]{0,24}"),
        |(name, text)| {
            assert!(
                connectory_document::read(name, text.as_bytes())
                    .err()
                    .is_none_or(|error| error.to_string().starts_with(name))
            );
        },
    );
}

#[test]
fn any_name_becomes_a_safe_one_and_stays_so() {
    check("\\PC{0,80}", |name| {
        let (tool, argument) = (tool_name(&name), argument_name(&name));
        assert!(portability::is_name(&tool, "_-", 48) && portability::is_name(&argument, "_", 64));
        assert_eq!((tool_name(&tool), argument_name(&argument)), (tool, argument));
    });
}

#[test]
fn a_value_arrives_unchanged_and_in_its_own_place() {
    let bench = Bench::openapi(
        "paths: {'/a/{p}/z': {post: {operationId: op, parameters: [{name: q, in: query}],
           requestBody: {content: {application/x-www-form-urlencoded: {}}}}}}",
    );
    let action = bench.compile("op").unwrap();
    check(AWKWARD, |text| {
        let arguments = json!({"p": text, "q": text, "body": {"f": {"g": [text]}}});
        let Ok(request) = action.request(arguments.as_object().unwrap(), &Credential::default())
        else {
            return assert!(["", ".", ".."].contains(&text.as_str()));
        };
        let url = url::Url::parse(&request.uri().to_string()).unwrap();
        let segments: Vec<_> = url
            .path_segments()
            .unwrap()
            .map(|s| percent_decode_str(s).decode_utf8().unwrap())
            .collect();
        assert_eq!(
            (url.host_str().unwrap(), segments),
            ("api.shop.dev", vec!["a".into(), (&text).into(), "z".into()])
        );
        assert_eq!(Vec::from_iter(url.query_pairs()), [("q".into(), (&text).into())]);
        assert_eq!(
            Vec::from_iter(form_urlencoded::parse(request.body())),
            [("f[g][0]".into(), (&text).into())]
        );
    });
}

#[test]
fn no_file_or_name_adds_a_part_or_a_header_to_multipart() {
    let bench = Bench::operation(
        "requestBody: {content: {multipart/form-data: {schema: {properties: {f: {format: binary}}}}}}",
    );
    let action = bench.compile("op").unwrap();
    check((AWKWARD, AWKWARD), |(filename, text)| {
        let arguments = json!({"body": {"f": {"filename": filename, "text": text}}});
        let request =
            action.request(arguments.as_object().unwrap(), &Credential::default()).unwrap();
        let (head, rest) = str::from_utf8(request.body()).unwrap().split_once("\r\n\r\n").unwrap();
        assert_eq!((head.lines().count(), head.matches('"').count()), (3, 4));
        assert_eq!(rest, format!("{text}\r\n{}--\r\n", head.lines().next().unwrap()));
    });
}

#[test]
fn a_setting_inside_a_host_cannot_leave_its_domain() {
    check(AWKWARD, |text| {
        let bench = Bench::openapi("{servers: [{url: 'https://{site}.shop.dev'}], paths: {}}")
            .setting("site", &text);
        if let Ok(bound) = bench.definition.bind(&bench.binding) {
            assert!(bound.origins().iter().all(|origin| origin.as_str().ends_with(".shop.dev")));
        }
    });
}

#[test]
fn any_policy_expression_is_resolved_or_not_runnable() {
    let pieces = select(
        &["@", "{", "}", "connectionParameters", "headers", "('a'", ",'é'", ")", "é", "'"][..],
    );
    check(vec(pieces, 0..8), |pieces| {
        let parameters = json!({"x-ms-apimTemplateParameter.name": "q", "x-ms-apimTemplateParameter.value": pieces.concat()});
        let properties = json!({"policyTemplateInstances": [{"templateId": "setqueryparameter", "parameters": parameters}]});
        let bench =
            Bench::connector("paths: {/x: {get: {operationId: op}}}", &properties.to_string());
        assert_eq!(bench.definition.actions()[0].runnable, bench.compile("op").is_ok());
        assert!(bench.compile("op").is_err() || !bench.url("{}").contains("%40headers%28"));
    });
}

#[test]
fn any_schema_becomes_a_portable_one() {
    check(jumbles(), |schema| {
        let root = json!({"type": "object", "properties": {"a": portable_schema(&schema)}, "additionalProperties": false});
        assert_eq!(portability::faults(&root), [""; 0]);
    });
}

#[test]
fn any_operation_is_runnable_exactly_when_it_compiles() {
    check(
        (jumbles(), select(WORDS), jumbles(), select(KEYWORDS)),
        |(mut parameter, place, schema, media_type)| {
            if parameter.is_object() {
                (parameter["name"], parameter["in"]) = (json!("p"), json!(place));
            }
            let mut source = openapi_source("paths: {}");
            let body = json!({"content": {media_type: {"schema": schema}}});
            source.definition["paths"]["/x/{p}"]["post"] =
                json!({"operationId": "op", "parameters": [parameter], "requestBody": body});
            source.definition["s"] = schema;
            let bench = Bench::new(source);
            let excerpt = Definition::new(bench.definition.excerpt(&["op"])).unwrap();
            assert_eq!(bench.definition.actions()[0].runnable, bench.compile("op").is_ok());
            assert_eq!(excerpt.actions(), bench.definition.actions());
            if let Ok(action) = bench.compile("op") {
                let arguments = example(&bench.schema(), Fill::Everything, "x");
                let request =
                    action.request(arguments.as_object().unwrap(), &Credential::default());
                assert!(
                    request.is_err()
                        || request.is_ok_and(|request| request.uri().path().starts_with("/x/"))
                );
            }
        },
    );
}
