//! Finding calls in the audit, and learning why they failed.

use connectory_testbed::{Answer, Gate};
use serde_json::json;

use super::{PROJECT, admin_browser};
use crate::governance::shop::{Shop, approval_id, assert_says, order};

#[tokio::test]
async fn the_errors_of_the_chart_are_listed_with_their_causes() {
    let shop = Shop::open(json!({"actions": ["listOrders", {"name": "createOrder", "require_approval": "never"}, "quote"]})).await;
    shop.list().await.json();
    shop.agent.call("quote", json!({})).await;
    shop.upstream.queue("GET /stores/*", Answer::text("No such store").status(404));
    shop.upstream.queue("POST /stores/*", Answer::text("Out of stock").status(422));
    shop.list().await;
    shop.order("pen").await;
    let admin = admin_browser(&shop.server).await;

    let page = admin.open(&format!("{PROJECT}/activity?outcome=failed&user=ALICE")).await;

    assert_eq!(page.texts(".errors strong"), ["2"]);
    assert_eq!(page.texts("tbody a"), ["createOrder", "listOrders"]);
    assert_says(&page.texts("tbody").concat(), &["422", "Out of stock", "404", "No such store"]);
    let entry = admin.open(&page.link("createOrder")).await;
    assert_says(&entry.text(), &["Out of stock", "\"pen\"", "agent key"]);
    assert_eq!(
        entry.attributes(".back", "href"),
        [format!("{PROJECT}/activity?outcome=failed&user=ALICE")]
    );
    assert_eq!(shop.audit(&["--outcome", "failed"]).await.len(), 2);
    let mistyped = admin.open(&format!("{PROJECT}/activity?day=20270-01-01")).await.success();
    assert_says(&mistyped.text(), &["not a day", "listOrders"]);
}

#[tokio::test]
async fn calls_are_found_by_their_toolbox_and_by_its_names_for_tools() {
    let shop = Shop::open(json!({"require_approval": "never"})).await;
    let toolbox =
        shop.server.create_toolbox("box", json!({"connections": [{"name": "shop"}]})).await;
    shop.alice.agent(&toolbox.url).call("shop_listOrders", json!({"store": "main"})).await.json();
    shop.agent
        .call("createOrder", json!({"store": "main", "body": {"toolbox": "box"}}))
        .await
        .json();
    let admin = admin_browser(&shop.server).await;
    let found =
        async |query| admin.open(&format!("{PROJECT}/activity?{query}")).await.texts("tbody a");

    assert_eq!(found("target=box").await, ["listOrders", "toolbox.create"]);
    assert_eq!(found("action=shop_listOrders").await, ["listOrders"]);
    assert_eq!(shop.audit(&["--toolbox", "box", "--kind", "call"]).await.len(), 1);
}

#[tokio::test]
async fn a_write_that_a_crash_cut_off_is_in_the_charts() {
    let mut shop = Shop::open(json!({"require_approval": "never"})).await;
    let gate = Gate::default();
    shop.upstream.always("POST /stores/*", Answer::empty(200).held_by(&gate));
    let agent = shop.agent.clone();
    let call = tokio::spawn(async move { agent.call("createOrder", order("pen")).await });
    shop.upstream.wait_for("POST /stores/*", 1).await;
    call.abort();

    shop.server.kill().await;
    shop.server.restart().await;

    let page = admin_browser(&shop.server).await.open(&format!("{PROJECT}/activity")).await;
    assert_eq!(page.texts(".calls strong, .errors strong"), ["1", "1"]);
}

#[tokio::test]
async fn an_approved_write_that_fails_keeps_its_approval_beside_its_cause() {
    let shop = Shop::open(json!({})).await;
    let asked = shop.order("stylo à plume").await;
    shop.approve(&asked).await;
    shop.upstream.queue("POST /stores/*", Answer::text("Épuisé").status(422));
    shop.order("stylo à plume").await;

    let failed = shop.audit(&["--outcome", "failed"]).await.remove(0)["detail"].take();

    assert_eq!(failed["approval"], approval_id(&asked));
    assert_says(failed["error"].as_str().unwrap(), &["422", "Épuisé"]);
}
