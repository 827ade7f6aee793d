//! What a version fixes, and how versions are made, compared and named.

use serde_json::json;

use super::{agent_at, of_shop, promote};
use crate::governance::shop::{Shop, array, assert_says, column};
use crate::start;

#[tokio::test]
async fn foundrys_toolbox_file_works_unchanged_as_windows_saves_it() {
    let server = start().await;
    for (name, connector, action) in
        [("my-box-conn", "box", "GetFileMetadata"), ("my-outlook-conn", "outlook", "SendEmail")]
    {
        server.create_connection(name, json!({"connector": connector, "actions": [action]})).await;
    }
    let text = "\u{feff}# my-toolbox.yaml\r\ndescription: Toolbox with connector MCP servers\r\n\
                connections:\r\n  - name: my-box-conn\r\n  - name: my-outlook-conn\r\n";
    let file = server.file("my-toolbox.yaml", text);

    let made = server.cli(["toolbox", "create", "my-toolbox", "--from-file", &file]).await.unwrap();

    let url = format!("{}/projects/default/toolboxes/my-toolbox/mcp", server.url());
    assert_eq!(
        (&made["name"], &made["version"], &made["url"]),
        (&json!("my-toolbox"), &json!(1), &json!(url))
    );
    let tools = server.add_user("alice").await.agent(&url).tool_names().await;
    assert_eq!(tools, ["my-box-conn_GetFileMetadata", "my-outlook-conn_SendEmail"]);
}

#[tokio::test]
async fn a_version_is_immutable_and_served_at_the_plain_url_once_promoted() {
    let mut shop = Shop::open(json!({"actions": ["listOrders", "quote"]})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    let first = agent_at(&shop, None).tools().await;

    let renamed = json!({"name": "listOrders", "tool_name": "orders", "description": "New words"});
    shop.change(json!({"actions": [renamed, "quote", "deleteCart"]})).await;
    assert_eq!(shop.server.update_toolbox("box", of_shop(json!({}))).await.shown["version"], 2);

    let second = agent_at(&shop, Some(2)).tools().await;
    assert_eq!(column(&second, "name"), ["shop_orders", "shop_quote", "shop_deleteCart"]);
    assert_eq!(agent_at(&shop, None).tools().await, first);
    promote(&shop, 2).await;
    shop.server.restart().await;
    assert_eq!(agent_at(&shop, None).tools().await, second);
    assert_eq!(agent_at(&shop, Some(1)).tools().await, first);
    promote(&shop, 1).await;
    agent_at(&shop, None).call("shop_listOrders", json!({"store": "main"})).await.json();

    let audit = shop.audit(&["--target", "box"]).await;
    let expected = ["toolbox.promote", "toolbox.promote", "toolbox.update", "toolbox.create"];
    assert_eq!(column(&audit, "action"), expected);
    shop.server.cli(["toolbox", "delete", "box"]).await.unwrap();
    assert_eq!(agent_at(&shop, Some(2)).request("tools/list", json!({})).await.status, 404);
}

#[tokio::test]
async fn a_diff_names_each_tool_that_was_added_removed_or_changed() {
    let before = json!(["listOrders", "createOrder", "sendForm", "quote", "deleteCart"]);
    let shop = Shop::open(json!({"actions": before})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    let after = json!([
    "deleteCart",
        {"name": "listOrders", "pin": {"region": "eu"}},
        {"name": "createOrder", "description": "Orders one item"},
        {"name": "sendForm", "require_approval": "never"},
        {"name": "quote", "effect": "destructive"},
        "sendParts",
    ]);
    shop.change(json!({"actions": after})).await;
    let kept = json!({"tools": ["listOrders", "createOrder", "sendForm", "quote", "sendParts"]});
    shop.server.update_toolbox("box", of_shop(kept)).await;

    let diff = shop.server.cli(["toolbox", "diff", "box", "1", "2"]).await.unwrap();

    assert_eq!(
        (&diff["added"], &diff["removed"]),
        (&json!(["shop_sendParts"]), &json!(["shop_deleteCart"]))
    );
    let changed = array(diff["changed"].clone()).into_iter().map(|mut tool| {
        format!(
            "{} {}",
            tool["name"].take(),
            column(&array(tool["changes"].take()), "what").join(",")
        )
    });
    // Both versions take their pins, effects and approval from the connection as it is now.
    assert_eq!(Vec::from_iter(changed), [r#""shop_createOrder" description"#]);
    let for_people = shop.server.command(["toolbox", "diff", "box"]).run().await.success();
    assert_says(
        &for_people,
        &["+ shop_sendParts (write, needs approval)", "- shop_deleteCart", "Orders one item"],
    );
}

#[tokio::test]
async fn an_unknown_name_suggests_the_nearest_and_saves_nothing() {
    let shop = Shop::open(json!({})).await;
    let server = &shop.server;
    server.create_toolbox("box", of_shop(json!({}))).await;

    for (document, nearest) in [
        (json!({"connections": [{"name": "shpo"}]}), "`shop`"),
        (of_shop(json!({"tools": ["listOrder"]})), "`listOrders`"),
        (of_shop(json!({"require_aproval": "always"})), "`require_approval`"),
        (json!({"connections": [{"name": "shop"}, {"name": "shop"}]}), "twice"),
    ] {
        let refusal = server.save(["toolbox", "update", "box"], document).await.unwrap_err();
        assert_says(&refusal, &[nearest]);
    }
    for (command, nearest) in [
        (&["toolbox", "show", "boxx"][..], "`box`"),
        (&["toolbox", "promote", "box", "2"], "Did you mean 1?"),
        (&["toolbox", "diff", "box", "1", "7"], "Did you mean 1?"),
        (&["tool", "list", "box@0"], "Did you mean 1?"),
        (&["tool", "call", "box", "listOrders"], "`shop_listOrders`"),
    ] {
        assert_says(&server.cli(command).await.unwrap_err(), &[nearest]);
    }
    let at_no_version = agent_at(&shop, Some(2)).request("tools/list", json!({})).await;
    assert_says(&at_no_version.body, &["Did you mean 1?"]);
    let at_no_number = shop.alice.agent("/projects/default/toolboxes/box/versions/v1/mcp");
    let refusal = at_no_number.request("tools/list", json!({})).await;
    assert_eq!(refusal.status, 404);
    assert_says(&refusal.body, &["the versions are 1 to 1"]);
}

#[tokio::test]
async fn tools_whose_names_would_collide_get_distinct_stable_ones() {
    let shop = Shop::open(json!({})).await;
    let long = "n".repeat(60);
    for (name, tool) in [("a", "b_c"), ("a_b", "c"), (&long, "orders")] {
        let actions = json!([{"name": "listOrders", "tool_name": tool, "pin": {"store": name}}]);
        shop.server.create_connection(name, shop.document(&json!({"actions": actions}))).await;
    }
    let of = |names: &[&str]| json!({"connections": Vec::from_iter(names.iter().map(|name| json!({"name": name})))});
    shop.server.create_toolbox("box", of(&["a"])).await;
    shop.server.update_toolbox("box", of(&["a", "a_b", &long])).await;
    shop.server.update_toolbox("box", of(&[&long, "a_b", "a"])).await;

    let agent = agent_at(&shop, Some(2));
    let names = agent.tool_names().await;

    assert_eq!(names[0], "a_b_c");
    assert!(names.iter().rev().eq(&agent_at(&shop, Some(3)).tool_names().await));
    for (name, store) in names.iter().zip(["a", "a_b", &long]) {
        assert!(name.len() <= 64, "{name}");
        agent.call(name, json!({})).await.json();
        assert_eq!(shop.upstream.last().path(), format!("/stores/{store}/orders"));
    }
}

#[tokio::test]
async fn a_version_takes_only_the_arguments_that_it_lists_and_says_when_it_is_behind() {
    let pinning = |pin: serde_json::Value| json!({"actions": ["listOrders"], "pin": pin});
    let shop = Shop::open(pinning(json!({"store": "acme"}))).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    let (agent, show) = (agent_at(&shop, None), || shop.server.command(["toolbox", "show", "box"]));
    shop.change(pinning(json!({"store": "acme", "region": "eu"}))).await;
    assert!(!show().run().await.success().contains("new version"));

    shop.change(pinning(json!({}))).await;

    let unlisted = agent.call("shop_listOrders", json!({"store": "other"})).await;
    assert_eq!(unlisted.error_code(), "invalid_arguments");
    assert_says(agent.call("shop_listOrders", json!({})).await.text(), &["`toolbox update`"]);
    assert_says(&show().run().await.success(), &["`shop_listOrders`", "new version"]);
    assert!(shop.upstream.requests("/stores/*").is_empty());
}
