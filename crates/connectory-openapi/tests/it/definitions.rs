//! A definition as a whole: its faults, its actions' names and effects, excerpts and fingerprints.

use connectory_openapi::{Definition, Source};
use connectory_toolkit::{Action, Effect};

use crate::bench::{Bench, openapi_source, yaml};

#[test]
fn a_broken_definition_names_the_place() {
    let cases = [
        ("a: b", "/openapi"),
        ("swagger: '1.2'", "/swagger"),
        ("{openapi: 3.0.0, paths: []}", "/paths"),
        ("{swagger: 2.0, paths: {/a/b: 5}}", "/paths/~1a~1b"),
    ];
    for (text, pointer) in cases {
        let source = Source { definition: yaml(text), properties: None, scripted: false };
        assert_eq!(Definition::new(source).err().unwrap().pointer, pointer);
    }
}

#[test]
fn one_bad_operation_is_only_not_runnable() {
    let bench = Bench::openapi(
        "paths:
           /a: {get: {operationId: op}, put: 5, post: {parameters: [{$ref: 'other.yaml#/p'}]}}
           /b: {get: {parameters: [{name: a, in: nowhere}]}, post: {requestBody: {$ref: '#/paths/~1b/post/requestBody'}}}",
    );
    let actions = bench.definition.actions();
    assert_eq!(
        actions.iter().map(|action| action.runnable).collect::<Vec<_>>(),
        [true, false, false, false, false]
    );
    assert!(bench.compile("post_a").unwrap_err().to_string().contains("`other.yaml#/p`"));
    assert!(bench.compile("get_bb").unwrap_err().to_string().contains("Did you mean `get_b`?"));
}

#[test]
fn actions_and_tools_have_names_of_their_own() {
    let bench = Bench::openapi(
        "paths: {'/users/{id}': {get: {}, put: {operationId: a/b}, post: {operationId: a_b}, patch: {operationId: a_b}}}",
    );
    let names: Vec<_> = bench.definition.actions().into_iter().map(|action| action.name).collect();
    assert_eq!(names, ["get_users_by_id", "a/b", "a_b", "a_b_2"]);
    let tool = |name| bench.compile(name).unwrap().tool().name.clone();
    assert!(
        tool("a_b") == "a_b" && tool("a/b").starts_with("a_b_") && tool("a/b") != tool("a_b_2")
    );
    for name in ["a/b", "a_b_2"] {
        assert_eq!(
            Bench::new(bench.definition.excerpt(&[name])).compile(name).unwrap().tool().name,
            tool(name)
        );
    }
}

#[test]
fn effects_come_from_the_method_and_the_names() {
    use Effect::{Destructive, Read, Write};
    let cases = [
        ("get /x", "operationId: GetDeletedItems", Read),
        ("get /x", "operationId: actions/get-workflow-run, summary: Run details", Read),
        ("get /x", "operationId: IncidentUpdateGet", Read),
        ("get /x", "operationId: AddressByNumber", Read),
        ("get /x", "operationId: OpenSourceIndicators, summary: Get indicators", Read),
        ("get /x", "operationId: DeleteEnvelope", Destructive),
        ("get /x", "operationId: DeleteList", Destructive),
        ("get /x", "operationId: auth_revoke", Destructive),
        ("get /x", "operationId: GetOrCreateUser", Write),
        ("get /x", "operationId: RunJob", Write),
        ("get /x", "operationId: Op7, summary: Sends a text", Write),
        ("get /x/delete", "operationId: get_x", Destructive),
        ("get /plans/add_ons", "operationId: list_plan_add_ons", Read),
        ("get /drop-off-points", "operationId: listDropOffPoints", Read),
        ("get /drop-off", "operationId: Op7", Destructive),
        ("get /x", "operationId: delThing", Destructive),
        ("get /x", "operationId: killJob", Destructive),
        ("get /x", "operationId: putItem", Write),
        ("get /x", "operationId: postMessage", Write),
        ("get /x", "operationId: PostComments, summary: List a post's comments", Read),
        ("get /x", "operationId: GetItem, parameters: [{name: _method, in: query}]", Write),
        ("post /x", "operationId: SearchItems", Write),
        ("post /x", "operationId: SearchItems, x-effect: read", Read),
        ("post /x", "operationId: RemoveMember", Destructive),
        ("delete /x", "operationId: GetRidOf", Destructive),
    ];
    for (route, fields, effect) in cases {
        let (method, path) = route.split_once(' ').unwrap();
        let bench = Bench::openapi(&format!("paths: {{{path}: {{{method}: {{{fields}}}}}}}"));
        assert_eq!(bench.definition.actions()[0].effect, effect, "{route} {fields}");
    }
}

#[test]
fn no_text_of_a_definition_holds_a_control_character() {
    let bench = Bench::openapi(
        r#"info: {title: "A\e[2J\u202e", x-brand-color: "red;x"}
paths: {"/a\e": {get: {operationId: "o\ep", summary: "\a", description: "\x9b", parameters: [{name: "\e", in: "\e"}]}}}"#,
    );
    let shown =
        serde_json::to_string(&(bench.definition.about(), bench.definition.actions())).unwrap();
    assert!(shown.is_ascii() && !shown.contains("\\u"), "{shown}");
    assert_eq!(bench.definition.about().brand_color, None);
}

const SHOP: &str = "
paths:
  /x:
    post:
      operationId: op
      summary: Order
      parameters: [{$ref: '#/paths/~1y/get/parameters/0'}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}}
      responses: {200: {description: Fine, content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}}}
  /y: {get: {operationId: other, summary: Unrelated, servers: [{url: 'https://files.shop.dev'}], parameters: [{name: n, in: query}]}}
components:
  schemas:
    Order: {properties: {example: {type: string}, lines: {items: {properties: {sku: {default: a, x-ms-visibility: internal}}}}}}
    Unused: {}";

#[test]
fn an_excerpt_is_smaller_and_behaves_alike() {
    let whole = Bench::openapi(SHOP);
    let excerpt = Bench::new(whole.definition.excerpt(&["op"]));
    let stored = excerpt.definition.source().definition.to_string();
    assert!(
        !stored.contains("Unused")
            && !stored.contains("Unrelated")
            && excerpt.compile("other").is_err()
    );
    let facts = |bench: &Bench| {
        let action = bench.compile("op").unwrap();
        (
            action.tool().clone(),
            action.hints().clone(),
            bench.origins(),
            bench.definition.fingerprint("op"),
        )
    };
    assert_eq!(facts(&excerpt), facts(&whole));
    let hints = facts(&whole).1;
    assert_eq!(
        (hints.reply_types, hints.reply_fields.replace('\n', " ")),
        (vec!["Order".into()], "example lines lines.sku".into())
    );
}

#[test]
fn a_fingerprint_changes_with_the_tool_or_the_request_and_nothing_else() {
    let fingerprint =
        |text: &str| Definition::new(openapi_source(text)).unwrap().fingerprint("op").unwrap();
    let changes = |from, to| fingerprint(&SHOP.replace(from, to)) != fingerprint(SHOP);
    assert!(changes("summary: Order", "summary: Buy") && changes("default: a", "default: b"));
    assert!(changes("/x:", "/z:") && changes("name: n,", "name: n, explode: false,"));
    assert!(changes("components:", "servers: [{url: 'https://api.shop.dev/v2'}]\ncomponents:"));
    assert!(
        !changes("Unrelated", "Else")
            && !changes("Fine", "Good")
            && !changes("Unused: {}", "Unused: {type: string}")
    );
}
