//! An edit names the revision that it saw, and cannot undo one that it did not.

use connectory_testbed::Browser;
use serde_json::{Value, json};

use crate::governance::shop::{Shop, assert_says};

const SHOP: &str = "/projects/default/connections/shop";

async fn open(changes: Value) -> (Shop, Browser) {
    let shop = Shop::open(changes).await;
    let manager = shop.server.add_user_with_role("ann", "manager").await.browser().await;
    (shop, manager)
}

async fn saved(shop: &Shop) -> Value {
    shop.server.cli(["connection", "show", "shop"]).await.unwrap()["document"].take()
}

#[tokio::test]
async fn the_api_and_the_cli_refuse_a_replaced_revision_and_say_what_changed() {
    let shop = Shop::open(json!({})).await;
    let (rest, path) = (shop.server.rest(), format!("/api/v1{SHOP}"));
    let shown = rest.get(&path).await;
    let seen = shown.header("etag").unwrap();
    let put = || rest.put(&path).json(&shown.json()["document"]);
    shop.change(json!({"disabled": true, "second_person": true})).await;

    for stale in [put(), rest.delete(&path)] {
        let refusal = stale.header("if-match", seen).await;
        assert_eq!(refusal.status, 412);
        assert_says(&refusal.body, &["`admin`", "disabled", "second person"]);
    }
    let update = ["connection", "update", "shop", "--if-match", seen.trim_matches('"')];
    assert_says(&shop.server.cli(update).await.unwrap_err(), &["has changed"]);
    assert_eq!(put().header("if-match", "\"no revision\"").await.status, 412);
    assert_eq!(saved(&shop).await["disabled"], true);

    let weak = format!("W/{}", rest.get(&path).await.header("etag").unwrap());
    let racing = [put().header("if-match", &weak), put().header("if-match", &weak)];
    let [first, second] = racing.map(IntoFuture::into_future);
    let (first, second) = tokio::join!(first, second);
    assert_eq!(first.status.as_u16() + second.status.as_u16(), 200 + 412);
}

#[tokio::test]
async fn an_old_edit_page_keeps_what_was_typed_and_undoes_nothing() {
    let (shop, ann) = open(json!({})).await;
    let form = ann.open(&format!("{SHOP}/edit")).await.press("Save");
    shop.change(json!({"disabled": true, "second_person": true})).await;

    let conflict = ann.submit(form.set("description", "The shop")).await;

    assert_eq!(conflict.status, 409);
    assert_says(&conflict.texts(".conflict")[0], &["Second person, after", "Disabled, after"]);
    assert_eq!(conflict.texts(".conflict pre"), ["no", "yes", "no", "yes"]);
    assert_eq!(saved(&shop).await["description"], Value::Null);
    ann.submit(conflict.press("Save")).await.success();
    let saved = saved(&shop).await;
    let kept = ["description", "disabled", "second_person"].map(|field| saved[field].clone());
    assert_eq!(kept, [json!("The shop"), json!(true), json!(true)]);
}

#[tokio::test]
async fn an_old_review_keeps_the_pins_and_approval_of_both_managers() {
    let (shop, ann) = open(json!({"actions": ["listOrders"]})).await;
    let select = ann.open(&format!("{SHOP}/actions")).await;
    let rules = ann.submit(select.press("Review").with("rules_for", "listOrders")).await;
    let select = ann.submit(rules.press("Keep these rules").set("tool_name", "orders")).await;
    let review = ann.submit(select.press("Review").with("selected", "quote")).await;
    let theirs = json!([{"name": "listOrders", "pin": {"state": "open"}}]);
    shop.change(json!({"actions": theirs, "pin": {"store": "main"}, "require_approval": "always"}))
        .await;

    let conflict = ann.submit(review.press("Save changes").set("pin", "region = eu")).await;

    assert_eq!(conflict.status, 409);
    assert_says(&conflict.texts(".conflict")[0], &["Rules of listOrders", "Every call waits"]);
    ann.submit(conflict.press("Save changes")).await.success();
    let saved = saved(&shop).await;
    let both = json!({"name": "listOrders", "tool_name": "orders", "pin": {"state": "open"}});
    assert_eq!(saved["actions"], json!([both, "quote"]));
    assert_eq!(saved["pin"], json!({"store": "main", "region": "eu"}));
    assert_eq!(saved["require_approval"], "always");
}

#[tokio::test]
async fn unsaved_rules_survive_unticking_and_a_malformed_pin_is_refused() {
    let (shop, ann) = open(json!({"actions": ["quote"]})).await;
    let select = ann.open(&format!("{SHOP}/actions")).await;
    let rules = ann.submit(select.press("Review").with("rules_for", "listOrders")).await;
    let select = ann.submit(rules.press("Keep these rules").set("tool_name", "orders")).await;
    let unticked = ann.submit(select.press("Search").set("selected", "quote")).await;
    let review = ann.submit(unticked.press("Review").with("selected", "listOrders")).await;

    for malformed in ["store =", "= main", "store = a\nstore = b"] {
        let refused = ann.submit(review.press("Save changes").set("pin", malformed)).await;
        assert_eq!(refused.attributes("[aria-invalid]", "name"), ["pin"], "{malformed}");
    }
    let page = ann.submit(review.press("Save changes").set("pin", "store = main")).await.success();

    assert_eq!(saved(&shop).await["actions"][1]["tool_name"], "orders");
    assert_says(&page.texts(".about")[0], &["store = main", shop.upstream.url()]);
    let select = ann.open(&format!("{SHOP}/actions")).await;
    let rules = ann.submit(select.press("Review").with("rules_for", "listOrders")).await;
    assert_says(&rules.texts("[aria-label=store]")[0], &["Pinned for all", "main"]);
}

#[tokio::test]
async fn moving_to_another_host_asks_for_the_secret_in_place_of_dropping_it() {
    let (shop, ann) = open(json!({})).await;
    let form = ann.open(&format!("{SHOP}/edit?way=bearer")).await.press("Save");
    let elsewhere = connectory_testbed::Recorder::start().await;

    let refused = ann.submit(form.clone().set("base_url", elsewhere.url())).await;

    assert_eq!(refused.attributes("[aria-invalid]", "name"), ["secrets.token"]);
    ann.submit(form.set("base_url", &format!("{}/", shop.upstream.url()))).await.success();
    shop.list().await.json();
}

#[tokio::test]
async fn a_project_and_an_oauth_app_have_revisions_too() {
    let server = crate::start().await;
    let rest = server.rest();
    let tiers = |tier| json!({"tiers": [tier]});
    let client = |id| json!({"client_id": id});
    for (path, [first, second]) in [
        ("/api/v1/projects/default", ["verified", "custom"].map(tiers)),
        ("/api/v1/oauth-apps/github", ["one", "two"].map(client)),
    ] {
        rest.put(path).json(&first).await.success();
        let shown = rest.get(path).await;
        let put = |document| {
            rest.put(path).json(document).header("if-match", shown.header("etag").unwrap())
        };
        put(&second).await.success();
        assert_eq!(put(&first).await.status, 412, "{path}");
    }
}
