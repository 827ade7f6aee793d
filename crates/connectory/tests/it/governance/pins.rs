//! `pin`, `allow`, `deny` and `arguments`, judged by what reaches the upstream.

use connectory_testbed::Recorded;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};

use super::shop::{Shop, argument_names, assert_says, schema_of, seeded};

fn pinned() -> Value {
    let pin = json!({"store": "acme", "region": "eu", "X_Tenant": "t1", "body.payer": "finance"});
    json!({"require_approval": "never", "pin": pin})
}

/// Text that would start a pinned field of its own, if it reached the wire unescaped.
const TEXTS: [&str; 12] = [
    "plain",
    "&region=us",
    ";region=us",
    "?region=us#",
    "%26region%3Dus",
    "&payer=me",
    "\",\"payer\":\"me",
    "\r\nX-Tenant: t2",
    "\r\nContent-Disposition: form-data; name=\"payer\"\r\n\r\nme",
    "../../other/orders",
    "payer",
    "",
];
const TOP_KEYS: [&str; 7] =
    ["store", "Store", "region", "REGION", "region[]", "X_Tenant", "X-Tenant"];
const BODY_KEYS: [&str; 14] = [
    "payer",
    "Payer",
    "PAYER",
    "payer ",
    "payer[]",
    "payer[0]",
    "payer.name",
    "[payer]",
    "payer\0",
    "pay%65r",
    "",
    "x&payer",
    "x\"; name=\"payer",
    "x\r\nContent-Disposition: form-data; name=\"payer",
];

fn arguments() -> impl Strategy<Value = Value> {
    let text = || select(&TEXTS[..]).prop_map(Value::from);
    let nested = (select(&BODY_KEYS[..]), text()).prop_map(|(key, value)| json!({key: value}));
    let value = prop_oneof![4 => text(), 1 => text().prop_map(|it| json!([it, it])), 1 => nested];
    let members = |keys: BoxedStrategy<&'static str>, values: BoxedStrategy<Value>| {
        let pairs = prop::collection::vec((keys.prop_map(String::from), values), 0..3);
        pairs.prop_map(Map::from_iter)
    };
    let body_key = prop_oneof![select(&["item", "extra"][..]), select(&BODY_KEYS[..])];
    let top_key = prop_oneof![6 => Just("state"), 2 => Just("X_Note"), 1 => select(&TOP_KEYS[..])];
    let body = prop_oneof![
        12 => members(body_key.boxed(), value.boxed()).prop_map(Value::from),
        1 => select(vec![json!(null), json!("payer=me"), json!([{"payer": "me"}])]),
    ];
    (members(top_key.boxed(), text().boxed()), body).prop_map(|(mut arguments, body)| {
        arguments.insert("body".into(), body);
        arguments.into()
    })
}

/// The values of every field that a lenient upstream would take for `name`.
fn read_as(name: &str, fields: Vec<(String, String)>) -> Vec<String> {
    let is_it = |key: &str| {
        let mut words = key.split(['[', ']', '.', '\0']).map(str::trim);
        words.find(|word| !word.is_empty()).is_some_and(|word| word.eq_ignore_ascii_case(name))
    };
    fields.into_iter().filter(|(key, _)| is_it(key)).map(|(_, value)| value).collect()
}

fn form_fields(encoded: &str) -> Vec<(String, String)> {
    form_urlencoded::parse(encoded.replace(';', "&").as_bytes()).into_owned().collect()
}

fn body_fields(sent: &Recorded) -> Vec<(String, String)> {
    let (media_type, text) = (sent.header("content-type").unwrap(), sent.text());
    if let Some((_, boundary)) = media_type.split_once("boundary=") {
        let delimiter = format!("--{}", boundary.trim_matches('"'));
        let parts = text.split(&delimiter).filter_map(|part| part.split_once("\r\n\r\n"));
        let names = |(head, value): (&str, &str)| {
            let names = head.split(" name=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
            Vec::from_iter(names.map(|name| (name.to_owned(), value.trim_end().to_owned())))
        };
        parts.flat_map(names).collect()
    } else if media_type.contains("json") {
        let body = sent.json();
        assert_eq!(body.to_string(), text, "no key may come twice");
        let members = body.as_object().unwrap().iter();
        members.map(|(key, value)| (key.clone(), value.as_str().unwrap_or("?").into())).collect()
    } else {
        form_fields(&text)
    }
}

#[tokio::test]
async fn no_arguments_change_a_pinned_value_on_the_wire() {
    let shop = Shop::open(pinned()).await;
    let cases = seeded(&arguments(), 200);
    for (tool, path) in [("createOrder", "orders"), ("sendForm", "forms"), ("sendParts", "parts")] {
        let mut accepted = 0;
        for arguments in &cases {
            let result = shop.agent.call(tool, arguments.clone()).await;
            if result.is_error() {
                assert_eq!(result.error_code(), "invalid_arguments", "{arguments}");
                continue;
            }
            accepted += 1;
            let sent = shop.upstream.last();
            let query = form_fields(sent.target.split_once('?').unwrap().1);
            assert_eq!(sent.path(), format!("/stores/acme/{path}"), "{arguments}");
            assert_eq!(read_as("region", query), ["eu"], "{arguments}");
            assert_eq!(Vec::from_iter(sent.headers.get_all("x-tenant")), ["t1"], "{arguments}");
            assert_eq!(read_as("payer", body_fields(&sent)), ["finance"], "{arguments} {sent:?}");
        }
        assert_eq!(shop.upstream.requests(&format!("/stores/acme/{path}")).len(), accepted);
        assert!((50..150).contains(&accepted), "{tool} accepted {accepted}");
    }
}

#[tokio::test]
async fn a_pinned_argument_leaves_the_schema_and_is_refused_however_it_is_sent() {
    let shop = Shop::open(pinned()).await;
    assert_eq!(argument_names(&shop.agent, "createOrder").await, ["X_Note", "body", "state"]);
    let schema = schema_of(&shop.agent, "createOrder").await.to_string();
    assert!(!schema.contains("payer") && !schema.contains("finance"), "{schema}");

    let call = "/api/v1/projects/default/servers/shop/tools/createOrder/call";
    let rest = shop.server.with_key(&shop.alice.agent_key).rest();
    for (arguments, cause) in [
        (r#"{"store": "acme"}"#, "pinned"),
        (r#"{"body": {"payer": "me"}}"#, "pinned"),
        (r#"{"body": {"p\u0061yer": "me"}}"#, "pinned"),
        (r#"{"body": {"PAYER": "me"}}"#, "pinned"),
        (r#"{"body": {"payer": "me"}, "body": {}}"#, "duplicate"),
        (r#"{"body": "{\"payer\": \"me\"}"}"#, "pinned"),
    ] {
        let reply = rest.post(call).body("application/json", arguments).await;
        assert_says(&reply.body, &["invalid_arguments", cause]);
    }
    assert_eq!(shop.orders_sent(), 0);

    shop.agent.call("createOrder", json!({})).await.json();
    assert_eq!(shop.upstream.last().json(), json!({"payer": "finance"}));
}

#[tokio::test]
async fn a_rule_that_matches_nothing_is_refused_when_saved() {
    let shop = Shop::open(json!({})).await;
    let action =
        |rule: &str, value: Value| json!({"actions": [{"name": "createOrder", rule: value}]});
    for (changes, nearest) in [
        (json!({"pin": {"stoer": "acme"}}), "`store`"),
        (action("pin", json!({"body.payr": "finance"})), "`body.payer`"),
        (action("pin", json!({"payer": "finance"})), "`body.payer`"),
        (action("allow", json!({"stat": ["open"]})), "`state`"),
        (action("deny", json!({"regoin": ["us"]})), "`region`"),
        (action("arguments", json!(["store", "boddy"])), "`body`"),
        (action("arguments", json!(["body"])), "`store` is required"),
    ] {
        assert_says(&shop.try_change(changes).await.unwrap_err(), &[nearest]);
    }
}

#[tokio::test]
async fn allow_and_deny_limit_parameters_and_the_body() {
    let actions = json!([
        {"name": "listOrders", "allow": {"state": ["open", "paid"]}, "deny": {"store": ["vault"]}},
        {"name": "createOrder", "allow": {"body.item": ["tea"]}, "deny": {"body.payer": ["board"]}},
    ]);
    let shop = Shop::open(json!({"require_approval": "never", "actions": actions})).await;
    let schema = schema_of(&shop.agent, "listOrders").await;
    assert_eq!(schema["properties"]["state"]["enum"], json!(["open", "paid"]));

    for (tool, arguments) in [
        ("listOrders", json!({"store": "main", "state": "all"})),
        ("listOrders", json!({"store": "main", "state": ""})),
        ("listOrders", json!({"store": "Vault"})),
        ("createOrder", json!({"store": "main", "body": {"item": "gold"}})),
        ("createOrder", json!({"store": "main", "body": {"item": "tea", "Item": "gold"}})),
        ("createOrder", json!({"store": "main", "body": {"payer": "me, board"}})),
    ] {
        assert_eq!(shop.agent.call(tool, arguments).await.error_code(), "invalid_arguments");
    }
    assert_eq!(shop.upstream.requests("*").len(), 0);

    shop.order("tea").await.json();
    shop.list().await.json();
    assert_eq!(shop.upstream.last().target, "/stores/main/orders?state=open");
}

#[tokio::test]
async fn only_offered_arguments_can_be_set_and_a_pin_wins_over_them() {
    let actions = json!([{"name": "listOrders", "arguments": ["store", "state"]}]);
    let shop = Shop::open(json!({"actions": actions})).await;
    assert_eq!(argument_names(&shop.agent, "listOrders").await, ["state", "store"]);
    let withheld = shop.agent.call("listOrders", json!({"store": "main", "region": "us"})).await;
    assert_eq!(withheld.error_code(), "invalid_arguments");

    shop.change(json!({"actions": actions, "pin": {"store": "acme"}})).await;

    assert_eq!(argument_names(&shop.agent, "listOrders").await, ["state"]);
    let dry_run = shop.server.cli(["tool", "call", "shop", "listOrders", "--dry-run"]).await;
    assert_eq!(dry_run.unwrap()["url"], format!("{}/stores/acme/orders", shop.upstream.url()));
    assert_eq!(shop.upstream.requests("*").len(), 0);
}

#[tokio::test]
async fn a_connections_pin_cannot_be_set_through_a_body_that_does_not_declare_it() {
    let shop = Shop::open(json!({})).await;
    let taking = |id: &str, schema: Value| {
        let body = json!({"content": {"application/json": {"schema": schema}}});
        json!({"post": {"operationId": id, "requestBody": body, "responses": {}}})
    };
    let declaring =
        |name: &str| json!({"type": "object", "properties": {name: {"type": "string"}}});
    let paths = json!({
        "/declared": taking("declared", declaring("payer")),
        "/other": taking("other", declaring("item")),
        "/free": taking("free", json!({"type": "object"})),
        "/many": taking("many", json!({"type": "array", "items": {}})),
    });
    shop.server.add_definition("loose", shop.upstream.definition(&paths)).await;
    let changes = json!({"connector": "loose", "require_approval": "never", "pin": {"body.payer": "finance"}});
    let loose = shop.server.create_connection("loose", shop.document(&changes)).await;
    let agent = shop.alice.agent(&loose.url);

    for tool in ["other", "free", "many"] {
        let with = |key: &str| match tool {
            "many" => json!(["text", {key: "me"}]),
            _ => json!({key: "me"}),
        };
        for key in ["payer", "Payer", "payer[]"] {
            assert_says(agent.call(tool, json!({"body": with(key)})).await.text(), &["pinned"]);
        }
        agent.call(tool, json!({"body": with("item")})).await.json();
        assert_eq!(shop.upstream.last().json(), with("item"));
    }
}

#[tokio::test]
async fn a_body_sent_as_a_string_of_json_meets_the_same_pins_and_the_same_approval() {
    let shop =
        Shop::open(json!({"actions": [{"name": "createOrder", "deny": {"body.item": ["gun"]}}]}))
            .await;
    let as_string = |item| json!({"store": "main", "body": json!({"item": item}).to_string()});
    assert_eq!(
        shop.agent.call("createOrder", as_string("gun")).await.error_code(),
        "invalid_arguments"
    );

    shop.approve(&shop.agent.call("createOrder", as_string("tea")).await).await;
    shop.order("tea").await.json();
    assert_eq!(shop.upstream.last().json(), json!({"item": "tea"}));
}
