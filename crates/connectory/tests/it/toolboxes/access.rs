//! A version never keeps access alive, and each connection stands or falls alone.

use connectory_testbed::Port;
use serde_json::{Value, json};

use super::{agent_at, of_shop, promote};
use crate::governance::shop::{Shop, argument_names, assert_says, order, schema_of};

#[tokio::test]
async fn a_restriction_holds_at_once_in_every_version() {
    let shop = Shop::open(json!({"require_approval": "never"})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    shop.server.update_toolbox("box", of_shop(json!({}))).await;
    let agents = [None, Some(1), Some(2)].map(|version| agent_at(&shop, version));
    for agent in &agents {
        agent.call("shop_quote", json!({})).await.json();
    }

    let actions = json!([
        {"name": "listOrders", "arguments": ["state"], "allow": {"state": ["open"]}},
        {"name": "createOrder", "pin": {"body.payer": "finance"}},
    ]);
    shop.change(json!({"pin": {"store": "acme"}, "actions": actions})).await;

    for agent in &agents {
        assert_eq!(agent.tool_names().await.len(), 2);
        let removed = agent.request("tools/call", json!({"name": "shop_quote"})).await;
        assert_says(&removed.body, &["Unknown tool"]);
        assert_eq!(argument_names(agent, "shop_listOrders").await, ["state"]);
        let schema = schema_of(agent, "shop_createOrder").await.to_string();
        assert!(!schema.contains("payer") && !schema.contains("store"), "{schema}");
        for refused in [json!({"store": "main"}), json!({"region": "us"}), json!({"state": "all"})]
        {
            let result = agent.call("shop_listOrders", refused).await;
            assert_eq!(result.error_code(), "invalid_arguments");
        }
        agent.call("shop_listOrders", json!({})).await.json();
        assert_eq!(shop.upstream.last().target, "/stores/acme/orders?state=open");
        assert_eq!(
            agent.call("shop_createOrder", json!({})).await.error_code(),
            "approval_required"
        );
    }

    shop.server.cli(["connection", "revoke", "shop"]).await.unwrap();
    for agent in &agents {
        assert_eq!(agent.call("shop_listOrders", json!({})).await.error_code(), "consent_required");
    }
}

#[tokio::test]
async fn no_version_and_no_way_in_is_looser_than_the_promoted_version() {
    let shop = Shop::open(json!({})).await;
    let settings = [json!("never"), Value::Null, json!("always")];
    for (index, setting) in settings.into_iter().enumerate() {
        let mut toolbox = of_shop(json!({"require_approval": setting}));
        toolbox["tool_search"] = true.into();
        let verb = if index == 0 { "create" } else { "update" };
        shop.server.save(["toolbox", verb, "box"], toolbox).await.unwrap();
    }
    let reads_only = of_shop(json!({"tools": ["listOrders"], "require_approval": "never"}));
    shop.server.update_toolbox("box", reads_only).await;
    let calls = [("shop_listOrders", json!({"store": "main"})), ("shop_createOrder", order("tea"))];

    // How many of the read and the write are gated at versions 1 to 3, for each promoted version.
    for (promoted, expected) in [(1, [0, 1, 2]), (2, [1, 1, 2]), (3, [2, 2, 2]), (4, [1, 1, 2])] {
        promote(&shop, promoted).await;
        for (version, gated) in (1..).zip(expected) {
            let agent = agent_at(&shop, Some(version));
            for ((name, arguments), is_gated) in calls.iter().zip([gated == 2, gated >= 1]) {
                let wrapped = json!({"name": name, "arguments": arguments});
                for result in [
                    agent.call(name, arguments.clone()).await,
                    agent.call("call_tool", wrapped).await,
                ] {
                    let expected = json!(is_gated.then_some("approval_required"));
                    assert_eq!(
                        result.error()["code"],
                        expected,
                        "{name} at {version} of {promoted}"
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn a_connection_without_a_grant_or_a_server_does_not_affect_the_others() {
    let shop = Shop::open(json!({})).await;
    let server = &shop.server;
    let sample = server.add_sample().await;
    server.connect_sample_by_oauth("notes", &sample).await;
    server.connect_sample_by_oauth("diary", &sample).await;
    let nobody = Port::reserve();
    server.create_connection("down", shop.document(&json!({"base_url": nobody.url()}))).await;
    let connections = ["shop", "notes", "diary", "down"].map(|name| json!({"name": name}));
    let toolbox = server.create_toolbox("box", json!({"connections": connections})).await;
    let (alice, bob) = (agent_at(&shop, None), server.add_user("bob").await.agent(&toolbox.url));

    shop.alice.consent_at_sample(alice.call("notes_listNotes", json!({})).await.url()).await;

    alice.call("notes_listNotes", json!({})).await.json();
    assert_eq!(alice.call("diary_listNotes", json!({})).await.error_code(), "consent_required");
    assert_eq!(bob.call("notes_listNotes", json!({})).await.error_code(), "consent_required");
    let store = json!({"store": "main"});
    assert_eq!(bob.call("down_listOrders", store.clone()).await.error_code(), "upstream_error");
    bob.call("shop_listOrders", store).await.json();
}

#[tokio::test]
async fn deleting_a_connection_in_use_takes_force_and_its_name_inherits_nothing() {
    let shop = Shop::open(json!({"actions": ["listOrders"]})).await;
    let (server, quotes) = (&shop.server, shop.document(&json!({"actions": ["quote"]})));
    server.create_connection("quotes", quotes.clone()).await;
    server
        .create_toolbox("box", json!({"connections": [{"name": "shop"}, {"name": "quotes"}]}))
        .await;

    let refusal = server.cli(["connection", "delete", "quotes"]).await.unwrap_err();
    assert_says(&refusal, &["`box`", "--force"]);
    assert_eq!(agent_at(&shop, None).tool_names().await, ["shop_listOrders", "quotes_quote"]);

    server.cli(["connection", "delete", "quotes", "--force"]).await.unwrap();
    server.create_connection("quotes", quotes).await;
    assert_eq!(agent_at(&shop, None).tool_names().await, ["shop_listOrders"]);
    agent_at(&shop, None).call("shop_listOrders", json!({"store": "main"})).await.json();
}

#[tokio::test]
async fn only_managers_change_a_toolbox_and_only_members_reach_it() {
    let shop = Shop::open(json!({})).await;
    let toolbox = shop.server.create_toolbox("box", of_shop(json!({}))).await;
    let approver = shop.server.add_user_with_role("ann", "approver").await.account().await;
    shop.server.cli(["project", "create", "other"]).await.unwrap();
    let other = shop.server.in_project("other");

    for command in [&["update", "box"][..], &["promote", "box", "1"], &["delete", "box"]] {
        let refusal = approver.cli([&["toolbox"], command].concat()).await.unwrap_err();
        assert_says(&refusal, &["manager"]);
    }
    let borrowed = other.save(["toolbox", "create", "box"], of_shop(json!({}))).await;
    assert_says(&borrowed.unwrap_err(), &["Unknown connection"]);
    let outsider = other.add_user("olga").await.agent(&toolbox.url);
    assert_eq!(outsider.request("tools/list", json!({})).await.status, 404);
}

#[tokio::test]
async fn renaming_a_tool_does_not_change_how_a_version_gates_it() {
    let named = |name| json!({"actions": [{"name": "quote", "tool_name": name}]});
    let shop = Shop::open(named("one")).await;
    let toolbox = of_shop(json!({"tools": ["one"], "require_approval": "never"}));
    shop.server.create_toolbox("box", toolbox.clone()).await;
    shop.server.update_toolbox("box", toolbox).await;

    shop.change(named("two")).await;

    for version in [None, Some(2)] {
        agent_at(&shop, version).call("shop_one", json!({})).await.json();
    }
}
