//! `tool_search` and `call_tool`.

use serde_json::{Value, json};

use super::{agent_at, of_shop};
use crate::governance::shop::{Shop, approval_id, array, assert_says, column, order};
use crate::start;

fn searching() -> Value {
    let mut toolbox = of_shop(json!({}));
    toolbox["tool_search"] = true.into();
    toolbox
}

#[tokio::test]
async fn a_search_returns_the_tool_and_those_that_yield_its_ids() {
    let server = start().await;
    for connector in ["box", "github", "outlook", "slack"] {
        server
            .create_connection(connector, json!({"connector": connector, "actions": ["*"]}))
            .await;
    }
    let connections = ["box", "github", "outlook", "slack"].map(|name| json!({"name": name}));
    let toolbox = json!({"tool_search": true, "connections": connections});
    let url = server.create_toolbox("all", toolbox).await.url;
    let agent = server.add_user("alice").await.agent(&url);
    assert_eq!(agent.tool_names().await, ["tool_search", "call_tool"]);

    let query = "forward the email about \"Budget\" to my manager";
    let found =
        array(agent.call("tool_search", json!({"query": query})).await.json()["tools"].take());

    assert_eq!(
        (&found[0]["name"], &found[0]["action"]),
        (&json!("outlook_ForwardEmail"), &json!("ForwardEmail"))
    );
    assert!(
        found[0]["description"].is_string() && found[0]["inputSchema"]["properties"].is_object()
    );
    assert!(found.len() <= 10 && column(&found, "action").contains(&"SearchEmails"), "{found:?}");
    let two = agent.call("tool_search", json!({"query": query, "limit": 2})).await.json();
    assert_eq!(two["tools"], json!(found[..2]));
    let too_many = agent.call("tool_search", json!({"query": query, "limit": 101})).await;
    assert_says(too_many.text(), &["100"]);
}

#[tokio::test]
async fn a_search_shows_only_what_may_be_called_now() {
    let shop = Shop::open(json!({})).await;
    shop.server.create_toolbox("box", searching()).await;
    let agent = agent_at(&shop, None);
    let search = async || agent.call("tool_search", json!({"query": "create an order"})).await;
    assert_says(search().await.text(), &["shop_createOrder", "region"]);

    shop.change(json!({"actions": ["listOrders"], "pin": {"region": "eu"}})).await;

    let found = search().await;
    assert_eq!(column(&array(found.json()["tools"].take()), "name"), ["shop_listOrders"]);
    assert!(!found.text().contains("region"));
}

#[tokio::test]
async fn call_tool_is_the_same_call_as_any_other() {
    let shop = Shop::open(json!({"pin": {"body.payer": "finance"}})).await;
    shop.server.create_toolbox("box", searching()).await;
    let agent = agent_at(&shop, None);
    let call =
        |name, arguments| agent.call("call_tool", json!({"name": name, "arguments": arguments}));

    assert_says(call("shop_createOrdr", order("tea")).await.text(), &["`shop_createOrder`"]);
    assert_eq!(call("call_tool", json!({})).await.error_code(), "invalid_arguments");
    let overriding = json!({"store": "main", "body": {"payer": "me"}});
    assert_says(call("shop_createOrder", overriding).await.text(), &["pinned"]);

    let asked = call("shop_createOrder", order("tea")).await;
    assert_eq!(approval_id(&asked), approval_id(&shop.order("tea").await));
    shop.approve(&asked).await;
    call("shop_createOrder", order("tea")).await.json();
    assert_says(shop.order("tea").await.text(), &["already ran"]);

    assert_eq!((shop.orders_sent(), &shop.upstream.last().json()["payer"]), (1, &json!("finance")));
    let sent = shop.audit(&["--tool", "createOrder", "--outcome", "ok"]).await.remove(0);
    assert_eq!((&sent["target"], &sent["detail"]["toolbox"]), (&json!("shop"), &json!("box")));
}
