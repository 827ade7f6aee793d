//! A toolbox's diff says what agents will get, and an edit cannot undo one that it has not seen.

use serde_json::json;

use super::{agent_at, of_shop, promote};
use crate::governance::shop::{Shop, assert_says, order};

const BOX: &str = "/projects/default/toolboxes/box";

#[tokio::test]
async fn a_diff_shows_the_approval_that_a_version_would_take_away() {
    let shop = Shop::open(json!({"actions": ["createOrder"], "require_approval": "never"})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    shop.change(json!({"actions": ["createOrder"]})).await;
    shop.server.update_toolbox("box", of_shop(json!({"require_approval": "never"}))).await;

    let diff = shop.server.cli(["toolbox", "diff", "box"]).await.unwrap();

    let lost = json!([{"what": "approval", "before": true, "after": false}]);
    assert_eq!(diff["changed"], json!([{"name": "shop_createOrder", "changes": lost}]));
}

#[tokio::test]
async fn a_diff_leaves_out_tools_that_are_no_longer_served() {
    let shop = Shop::open(json!({"actions": ["listOrders", "quote"]})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    shop.server.update_toolbox("box", of_shop(json!({"tools": ["listOrders"]}))).await;
    promote(&shop, 2).await;
    let rollback = async || shop.server.cli(["toolbox", "diff", "box", "2", "1"]).await.unwrap();
    assert_eq!(rollback().await["added"], json!(["shop_quote"]));

    shop.change(json!({"actions": ["listOrders"]})).await;
    assert_eq!(rollback().await["added"], json!([]));

    shop.server.cli(["connection", "delete", "shop", "--force"]).await.unwrap();
    let page = shop.alice.browser().await.open(BOX).await;
    assert_says(&page.text(), &["shop (deleted)", "0 tools"]);
    assert!(!page.body.contains("/connections/shop"), "{page}");
}

#[tokio::test]
async fn no_version_loosens_a_connection_that_requires_a_second_person() {
    let shop = Shop::open(json!({})).await;
    shop.server.create_toolbox("box", of_shop(json!({"require_approval": "never"}))).await;
    let call = async |version| agent_at(&shop, version).call("shop_createOrder", order("a")).await;
    call(None).await.json();

    shop.change(json!({"second_person": true})).await;
    let made = shop.server.update_toolbox("box", of_shop(json!({"require_approval": "never"})));

    assert_says(&made.await.shown["warnings"].to_string(), &["requires a second person"]);
    for version in [None, Some(1), Some(2)] {
        assert_eq!(call(version).await.error_code(), "approval_required");
    }
    assert_eq!(shop.orders_sent(), 1);
}

#[tokio::test]
async fn the_api_refuses_an_edit_that_names_a_replaced_revision() {
    let shop = Shop::open(json!({})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    let (rest, path) = (shop.server.rest(), format!("/api/v1{BOX}"));
    let shown = rest.get(&path).await;
    let seen = shown.header("etag").unwrap();
    let add = || rest.post(&format!("{path}/versions")).json(&of_shop(json!({})));

    let made = add().header("if-match", seen).await.success();

    let promotion = rest.post(&format!("{path}/versions/2/promote"));
    for stale in [add(), promotion, rest.delete(&path)] {
        let refusal = stale.header("if-match", seen).await;
        assert_eq!(refusal.status, 412);
        assert_says(&refusal.body, &["newest version is 2"]);
    }
    let promote =
        |revision| shop.server.cli(["toolbox", "promote", "box", "2", "--if-match", revision]);
    promote(seen.trim_matches('"')).await.unwrap_err();
    promote(made.header("etag").unwrap().trim_matches('"')).await.unwrap();
}

#[tokio::test]
async fn a_stale_form_shows_the_other_change_and_keeps_both() {
    let shop = Shop::open(json!({})).await;
    shop.server.create_toolbox("box", of_shop(json!({}))).await;
    shop.server.update_toolbox("box", of_shop(json!({"tools": ["quote"]}))).await;
    let admin = shop.server.person("admin").await.browser().await;
    let page = admin.open(&format!("{BOX}/edit")).await;
    assert_says(&page.text(), &["starts from version 1, which is promoted"]);
    shop.server.update_toolbox("box", of_shop(json!({"require_approval": "always"}))).await;

    let conflict = admin.submit(page.press("Save a new version").set("description", "Mine")).await;

    assert_eq!(conflict.status, 409);
    assert_says(&conflict.texts(".conflict pre.good")[0], &["Every call waits"]);
    admin.submit(conflict.press("Save a new version")).await.success();
    let mut merged = of_shop(json!({"require_approval": "always"}));
    merged["description"] = "Mine".into();
    let shown = shop.server.cli(["toolbox", "show", "box", "--version", "4"]).await.unwrap();
    assert_eq!(shown["document"], merged);
}
