//! Seeded random schemas. The binary's tests cover calls, and real schemas.

use connectory_graphql::{Service, Source};
use connectory_toolkit::{
    ActionOptions, AuthKind, AuthScheme, Binding, ConnectionState, Connector,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

const OUTPUTS: &[&str] = &["Int", "String", "Color", "A", "B", "C", "Either", "Named", "Query"];
const INPUTS: &[&str] = &["Int", "Color", "Filter", "Moment"];
/// These make any type look like a connection, or like half of one.
const FIELDS: &[&str] = &["nodes", "edges", "node", "pageInfo", "a", "b"];

fn wrapped(names: &'static [&str]) -> impl Strategy<Value = String> {
    (select(names), select(&["T", "T!", "[T]", "[T!]!"][..]))
        .prop_map(|(name, form)| form.replace('T', name))
}

fn fields() -> impl Strategy<Value = String> {
    let field = (select(FIELDS), proptest::option::of(wrapped(INPUTS)), wrapped(OUTPUTS));
    vec(field, 1..5).prop_map(|fields| {
        String::from_iter(fields.into_iter().map(|(name, argument, output)| {
            let arguments = argument.map(|it| format!("(first: {it})")).unwrap_or_default();
            format!(" {name}{arguments}: {output}")
        }))
    })
}

#[test]
fn a_select_through_a_connection_of_connections_is_refused_by_name() {
    let sdl =
        "type Query { pages: Page } type Page { nodes: [Page] pageInfo: Info } type Info { a: ID }";
    let service = Service::new(Source::of_sdl(sdl.into())).unwrap();
    let binding = Binding {
        base_url: Some("https://api.example/graphql".into()),
        settings: Default::default(),
        scheme: AuthScheme::plain(AuthKind::None),
        api_key_place: None,
    };
    let bound = service.bind(&binding, &ConnectionState::default()).unwrap();
    let options = ActionOptions { select: vec!["title".into()], ..ActionOptions::default() };
    let error = bound.action("pages", &options).err().unwrap().to_string();
    assert!(error.contains("Unknown field `title`"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_root_field_is_a_valid_operation_and_keeps_in_an_excerpt(types in vec(fields(), 5)) {
        let [a, b, c, query, mutation] = &types[..] else { unreachable!() };
        let sdl = format!(
            "scalar Moment enum Color {{ RED }} input Filter {{ and: [Filter!] \"When\" at: Moment! }}
             interface Named {{ name: String }} union Either = A | B | C
             type A implements Named {{ name: String {a} }} type B implements Named {{ name: String! {b} }}
             type C {{ {c} }} type Query {{ {query} }} type Mutation {{ {mutation} }}"
        );
        let service = Service::new(Source::of_sdl(sdl)).unwrap();
        let excerpt = Service::new(service.excerpt(&[]).read().unwrap()).unwrap();
        for action in service.actions() {
            prop_assert_eq!(action.reason, None);
            prop_assert_eq!(service.fingerprint(&action.name), excerpt.fingerprint(&action.name));
        }
    }

    #[test]
    fn any_description_survives_introspection(description in "[a-z]\\PC{0,20}[\"\\\\\n]{0,4}[a-z]") {
        let field = json!({"name": "a", "description": description, "type": {"kind": "SCALAR", "name": "Int"}});
        let types = json!([{"kind": "OBJECT", "name": "Root", "fields": [field]}]);
        let result = json!({"__schema": {"queryType": {"name": "Root"}, "types": types}});
        let service = Service::new(Source::of_document(&result).unwrap()).unwrap();
        let shown = connectory_toolkit::prose::description(&description, 880);
        prop_assert_eq!(service.tool("a").unwrap().description, shown);
    }

    #[test]
    fn no_text_makes_it_panic(text in "(type|Query|union|input|A|a|Int|[{}():!=|@\\[\\]\"] ?| ){0,30}") {
        if let Ok(service) = Service::new(Source::of_sdl(format!("type Query {{ a(a: A): A }} {text}"))) {
            for action in service.actions() {
                prop_assert_eq!(service.tool(&action.name).is_ok(), action.runnable);
            }
        }
    }
}
