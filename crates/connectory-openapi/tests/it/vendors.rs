//! Things that vendors' descriptions really do, each in a small definition.

use connectory_openapi::{Definition, Source};
use connectory_toolkit::{Action, Effect};
use serde_json::json;

use crate::bench::{Bench, openapi_source, written, yaml};

fn header(bench: &Bench, arguments: &str, name: &str) -> String {
    bench.request(arguments).headers()[name].to_str().unwrap().to_owned()
}

/// As a connection stores it.
fn excerpted(bench: &Bench) -> Bench {
    Bench::new(bench.definition.excerpt(&["op"]))
}

fn reason(bench: &Bench) -> String {
    bench.definition.actions().remove(0).reason.unwrap()
}

fn posting(schema: &str, schemas: &str) -> Bench {
    Bench::openapi(&format!(
        "paths: {{/x: {{post: {{operationId: op, requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}}}}}}}\n\
         components: {{schemas: {schemas}}}"
    ))
}

#[test]
fn an_operation_may_be_a_reference() {
    let bench = Bench::openapi(
        "paths: {/x: {get: {$ref: '#/x-operations/list'}}}\n\
         x-operations: {list: {operationId: op, parameters: [{name: q, in: query}]}}",
    );
    assert_eq!(bench.target("{q: a}"), "/x?q=a");
    assert_eq!(excerpted(&bench).target("{q: a}"), "/x?q=a");

    let lost = Bench::openapi("paths: {/x: {get: {$ref: list.yml}}}");
    assert_eq!(lost.definition.missing_file(), Some("list.yml"));
    assert!(reason(&lost).contains("`list.yml` is to a file that was left out"));
}

#[test]
fn each_kind_of_patch_goes_under_its_own_type() {
    let bench = Bench::swagger(
        "paths: {/x: {patch: {operationId: op, parameters: [{name: b, in: body, schema: {type: object}}],
           consumes: [application/json-patch+json, application/merge-patch+json,
             application/strategic-merge-patch+json, application/apply-patch+yaml]}}}",
    );
    for (arguments, media_type) in [
        ("{body: {a: 1}}", "application/merge-patch+json"),
        ("{body: [{op: remove, path: /a}]}", "application/json-patch+json"),
        ("{body: {a: 1}, patch_type: strategic_merge}", "application/strategic-merge-patch+json"),
        ("{body: {a: 1}, patch_type: apply}", "application/apply-patch+yaml"),
    ] {
        assert_eq!(header(&bench, arguments, "content-type"), media_type);
        assert_eq!(header(&excerpted(&bench), arguments, "content-type"), media_type);
    }
    assert!(bench.refusal("{body: [], patch_type: apply}").contains("must be an object"));
}

#[test]
fn a_patch_whose_fields_can_be_pinned_takes_no_list() {
    let bench = Bench::openapi(
        "paths: {/x: {patch: {operationId: op, requestBody: {content: {
           application/json-patch+json: {schema: {type: array}},
           application/merge-patch+json: {schema: {properties: {owner: {type: string}}}}}}}}}",
    );
    assert_eq!(bench.schema()["properties"]["body"]["type"], "object");
    assert_eq!(header(&bench, "{body: {}}", "content-type"), "application/merge-patch+json");
}

#[test]
fn int_or_string_takes_either() {
    let bench = posting("{properties: {port: {type: string, format: int-or-string}}}", "{}");
    assert_eq!(bench.body("{body: {port: 80}}"), r#"{"port":80}"#);
    assert_eq!(bench.body("{body: {port: '80'}}"), r#"{"port":"80"}"#);
}

#[test]
fn a_colon_in_a_path_is_a_parameter_a_verb_or_an_obstacle() {
    let at = |path: &str, method: &str, parameters: &str| {
        Bench::openapi(&format!(
            "paths: {{'{path}': {{{method}: {{operationId: op, parameters: [{parameters}]}}}}}}"
        ))
    };
    assert_eq!(at("/jobs/:job", "get", "{name: job, in: path}").target("{job: a}"), "/jobs/a");
    assert_eq!(at("/members/:add", "post", "").target("{}"), "/members/:add");
    assert_eq!(at("/root:/a:/b", "get", "").target("{}"), "/root:/a:/b");
    for (path, method) in [("/jobs/:job", "get"), ("/jobs/:jobId", "post"), ("/:job/run", "post")] {
        assert!(reason(&at(path, method, "")).contains("OpenAPI writes `{job"), "{path}");
    }
}

#[test]
fn a_signature_is_not_offered_as_a_key() {
    let bench = Bench::openapi(
        "paths: {/x: {get: {}}}\nsecurity: [{hmac: []}]\n\
         components: {securitySchemes: {hmac: {type: apiKey, in: header, name: Authorization, \
         x-amazon-apigateway-authtype: awsSigv4}}}",
    );
    assert_eq!(reason(&bench), "AWS's Signature Version 4 is not supported");
}

const PETS: &str = "{Pet: {properties: {kind: {type: string}}, discriminator: DISCRIMINATOR},
    Cat: {allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {lives: {type: integer}}}]},
    Lion: {allOf: [{$ref: '#/components/schemas/Cat'}, {properties: {mane: {type: boolean}}}]},
    Dog: {allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {tricks: {type: array}}}]}}";

#[test]
fn a_discriminator_shows_the_types_below_it() {
    let body = |name: &str, discriminator| {
        let schema = format!("{{$ref: '#/components/schemas/{name}'}}");
        let bench = posting(&schema, &PETS.replace("DISCRIMINATOR", discriminator));
        assert_eq!(excerpted(&bench).schema(), bench.schema());
        bench.schema()["properties"]["body"]["properties"].take()
    };
    let mapped = "{propertyName: kind, mapping: {cat: '#/components/schemas/Cat', dog: Dog}}";
    let pet = body("Pet", mapped);
    assert_eq!(pet["kind"]["description"], "The types are `cat`, `dog`.");
    assert_eq!(pet["lives"], json!({"type": "integer", "description": "For `kind` `cat`."}));
    assert_eq!(body("Dog", mapped)["kind"]["description"], "This type is `dog`.");

    let cat = body("Cat", "kind");
    assert_eq!(cat["kind"]["description"], "The types are `Cat`, `Lion`.");
    assert_eq!(cat["mane"]["description"], "For `kind` `Lion`.");
    assert_eq!(cat.get("tricks"), None);
}

#[test]
fn a_discriminator_names_each_choice() {
    let choice = "{propertyName: kind, mapping: {cat: Cat, dog: Dog}}, \
                  oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]";
    let bench =
        posting("{$ref: '#/components/schemas/Pet'}", &PETS.replace("DISCRIMINATOR", choice));
    let schema = bench.schema();
    let choices = schema["properties"]["body"]["anyOf"].as_array().unwrap();
    let kinds = Vec::from_iter(choices.iter().map(|it| &it["properties"]["kind"]["enum"]));
    assert_eq!(kinds, [&json!(["cat"]), &json!(["dog"])]);
    assert!(choices.iter().all(|choice| choice.get("anyOf").is_none()));
    assert_eq!(excerpted(&bench).schema(), schema);
}

#[test]
fn a_comparison_in_a_name_is_explained() {
    let bench = Bench::operation("parameters: [{name: At, in: query}, {name: 'At<', in: query}]");
    assert_eq!(
        bench.schema()["properties"]["At_query"]["description"],
        "Sent as `At<`: matches what is less than, or before, this."
    );
}

#[test]
fn a_versioned_accept_is_sent_however_it_is_declared() {
    let version = "application/vnd.shop+json;version=2";
    let reply = "responses: {200: {content: {application/json: {schema: {type: object}}}}}";
    for declared in [
        format!(
            "{reply}, parameters: [{{name: Accept, in: header, required: true, schema: {{default: '{version}'}}}}]"
        ),
        format!(
            "{reply}, parameters: [{{name: accept, in: header, schema: {{enum: ['{version}']}}}}]"
        ),
        format!("responses: {{200: {{content: {{'{version}': {{}}, application/json: {{}}}}}}}}"),
    ] {
        let bench = Bench::operation(&declared);
        assert_eq!(header(&bench, "{}", "accept"), version, "{declared}");
        assert_eq!(header(&excerpted(&bench), "{}", "accept"), version, "{declared}");
    }
    let bench =
        Bench::operation("responses: {200: {content: {'application/json; api-version=7': {}}}}");
    assert_eq!(header(&bench, "{}", "accept"), "application/json; api-version=7");
}

#[test]
fn a_cookie_explodes_unless_told_not_to() {
    let bench = Bench::operation(
        "parameters: [{name: a, in: cookie}, {name: b, in: cookie, explode: false}]",
    );
    assert_eq!(header(&bench, "{a: {r: 1, g: 'x;y'}, b: [1, 2]}", "cookie"), "r=1; g=x%3By; b=1,2");
    assert!(bench.refusal("{a: {b: 1}}").contains("The cookie `b` cannot be set"));
}

#[test]
fn openapi_3_2_has_more_methods() {
    let bench = Bench::openapi("openapi: 3.2.0\npaths: {/x: {query: {operationId: op}}}");
    assert_eq!(bench.compile("op").unwrap().tool().effect, Effect::Read);
    assert!(written(&excerpted(&bench).request("{}")).starts_with("QUERY "));

    let bench = Bench::openapi("paths: {/x: {additionalOperations: {COPY: {operationId: op}}}}");
    assert_eq!(bench.compile("op").unwrap().tool().effect, Effect::Write);
    assert!(written(&excerpted(&bench).request("{}")).starts_with("COPY "));
}

#[test]
fn azures_version_is_the_definitions() {
    let with_version = |version: &str| {
        Bench::swagger(&format!(
            "info: {{version: '{version}'}}\npaths: {{/x: {{get: {{operationId: op, \
             parameters: [{{name: api-version, in: query, required: true, type: string}}]}}}}}}"
        ))
    };
    assert_eq!(
        with_version("2024-05-01-preview").target("{}"),
        "/x?api-version=2024-05-01-preview"
    );
    assert_eq!(with_version("1.0").schema()["required"], json!(["api_version"]));
}

#[test]
fn a_noun_is_not_taken_for_a_verb() {
    let bench = Bench::openapi(
        "paths:
           /jobs/delete: {get: {operationId: listPurgeJobs, summary: List purge jobs}}
           /a/lock: {get: {operationId: Lock_GetLock, summary: Gets the lock}}
           /many: {get: {operationId: multisearch, summary: Run several searches}}
           /a/delete: {get: {operationId: getDelete, summary: Get delete}}
           /start: {get: {operationId: job, summary: Run the job}}",
    );
    let effects = Vec::from_iter(bench.definition.actions().iter().map(|it| it.effect.as_str()));
    assert_eq!(effects, ["read", "read", "read", "destructive", "write"]);
}

#[test]
fn a_reference_that_leads_nowhere_is_reported() {
    let bench = posting("{properties: {a: {$ref: '#/components/schemas/Gone'}}}", "{}");
    assert_eq!(bench.definition.dangling_references(), ["#/components/schemas/Gone"]);
    assert_eq!(bench.body("{body: {a: 1}}"), r#"{"a":1}"#);
}

#[test]
fn a_properties_file_may_lack_its_last_brace() {
    let read = |text: &str| connectory_document::read("apiProperties.json", text.as_bytes());
    let whole = "{\r\n  \"properties\": {\r\n    \"a\": {\r\n    }\r\n  }\r\n";
    assert_eq!(read(whole).unwrap(), json!({"properties": {"a": {}}}));
    // Here the brace is missing in the middle, and `b` would end up inside `a`.
    assert!(read("{\n  \"properties\": {\n    \"a\": {\n    \"b\": 1\n  }\n}").is_err());
    assert!(read("{\n  \"paths\": {\n  }\n").is_err());
}

#[test]
fn a_document_of_too_many_values_is_refused_before_it_is_built() {
    let commas = ",".repeat(connectory_document::MAX_VALUES + 1);
    let numbers = "0,".repeat(connectory_document::MAX_VALUES + 1);
    for start in ["[", "[/* \" */", "[\"\t\","] {
        let error = connectory_document::read("a.json", format!("{start}{numbers}0]").as_bytes())
            .unwrap_err();
        assert_eq!(error.problem, "it is past the limit of 4000000 values");
    }
    assert!(connectory_document::read("a.json", format!("[\"{commas}\"]").as_bytes()).is_ok());
}

#[test]
fn the_listed_schema_says_in_words_what_gemini_has_no_keyword_for() {
    let bench = posting(
        "{additionalProperties: false, properties: {
            list: {type: array, nullable: true, items: {type: string, format: uri}},
            word: {type: string, nullable: true, enum: [a]},
            blank: {type: string, enum: ['', a]},
            size: {type: integer, enum: [1, 2], description: Size},
            either: {type: [string, integer], minimum: 1},
            maybe: {anyOf: [{type: number, exclusiveMinimum: 0}, {type: 'null'}]}}}",
        "{}",
    );
    let listed = bench.compile("op").unwrap().tool().input_schema.listed().parse();
    let fields = json!({
        "list": {"type": "array", "nullable": true, "items": {"type": "string", "description": "Format: uri."}},
        "word": {"type": "string", "nullable": true, "enum": ["a"]},
        "blank": {"type": "string", "description": r#"One of "", "a"."#},
        "size": {"type": "integer", "description": "Size. One of 1, 2."},
        "either": {"anyOf": [{"type": "string"}, {"type": "integer", "minimum": 1}]},
        "maybe": {"type": "number", "nullable": true, "description": "More than 0."},
    });
    let body = json!({"type": "object", "properties": fields});
    assert_eq!(listed, json!({"type": "object", "properties": {"body": body}}));
}

#[test]
fn a_relative_server_follows_the_definitions_address() {
    let base_url = |server: &str, location: &str| {
        let mut definition = openapi_source("paths: {}").definition;
        definition["servers"] = yaml(&format!("[{{url: '{server}'}}]"));
        connectory_openapi::resolve_servers(&mut definition, &location.parse().unwrap());
        let source = Source { definition, properties: None, scripted: false };
        Definition::new(source).unwrap().about().base_url.clone()
    };
    let own = "https://user:pw@shop.dev/docs/api.json?key=1";
    assert_eq!(base_url("/v1", own).as_deref(), Some("https://shop.dev/v1"));
    assert_eq!(base_url("../v2", own).as_deref(), Some("https://shop.dev/v2"));
    assert_eq!(base_url("api.other.dev/v1", own).as_deref(), Some("https://api.other.dev/v1"));
    assert_eq!(base_url("/v1", "https://raw.githubusercontent.com/a/b/api.json"), None);
}
