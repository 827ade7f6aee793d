//! An approval covers one exact call, once.

use connectory_testbed::eventually;
use futures_util::future::join_all;
use serde_json::json;

use super::shop::{Shop, approval_id, array, assert_says, column, order};

#[tokio::test]
async fn ten_parallel_repeats_of_an_approved_call_are_sent_once() {
    let shop = Shop::open(json!({})).await;
    let asked = join_all((0..10).map(|_| shop.order("tea"))).await;
    assert!(asked.iter().all(|it| it.url() == asked[0].url()));
    assert_eq!((shop.server.approvals().await.len(), shop.orders_sent()), (1, 0));
    shop.approve(&asked[0]).await;

    let repeats = join_all((0..10).map(|_| shop.order("tea"))).await;

    let refused = Vec::from_iter(repeats.iter().filter(|it| it.is_error()));
    assert_eq!((refused.len(), shop.orders_sent()), (9, 1));
    let afresh = shop.server.approvals().await;
    for repeat in refused {
        assert_eq!(column(&afresh, "id"), [approval_id(repeat)]);
        assert_says(repeat.text(), &["already ran"]);
    }
}

#[tokio::test]
async fn an_approval_is_bound_to_the_user_the_tool_and_the_arguments_in_any_order() {
    let shop = Shop::open(json!({})).await;
    let twin = shop.server.create_connection("twin", shop.document(&json!({}))).await;
    let bob = shop.server.add_user("bob").await.agent(&shop.url);
    let arguments = json!({"store": "main", "body": {"item": "tea", "payer": "alice"}});
    shop.approve(&shop.agent.call("createOrder", arguments.clone()).await).await;

    let others = [
        bob.call("createOrder", arguments.clone()).await,
        shop.alice.agent(&twin.url).call("createOrder", arguments.clone()).await,
        shop.agent.call("sendForm", arguments).await,
        shop.order("tea").await,
        shop.agent
            .call(
                "createOrder",
                json!({"store": "main", "body": {"item": "tea ", "payer": "alice"}}),
            )
            .await,
    ];
    assert!(others.iter().all(|it| it.error_code() == "approval_required"));
    assert_eq!(shop.orders_sent(), 0);

    let reordered = json!({"body": {"payer": "alice", "item": "tea"}, "store": "main"});
    shop.agent.call("createOrder", reordered).await.json();
    assert_eq!(shop.orders_sent(), 1);
}

#[tokio::test]
async fn a_repeat_after_use_asks_afresh_and_says_when_the_call_ran() {
    let shop = Shop::open(json!({})).await;
    let first = shop.order("tea").await;
    assert!(!first.text().contains("already ran"));
    shop.approve(&first).await;
    shop.order("tea").await.json();

    let again = shop.order("tea").await;

    assert_ne!(approval_id(&again), approval_id(&first));
    let ran_at = shop.server.approvals().await[0]["already_ran_at"].take();
    assert_says(again.text(), &["already ran at", ran_at.as_str().unwrap(), "outcome: ok"]);
    shop.approve(&again).await;
    shop.order("tea").await.json();
    assert_eq!(shop.orders_sent(), 2);
}

#[tokio::test]
async fn a_call_that_failed_is_not_said_to_have_run_and_hides_no_earlier_run() {
    let shop = Shop::open(json!({})).await;
    let mut asked = shop.order("tea").await;
    for (status, said, has_run) in [
        (429, "failed (outcome: throttled)", false),
        (500, "may have done part", false),
        (200, "outcome: ok", true),
        (429, "outcome: ok", true),
    ] {
        shop.approve(&asked).await;
        shop.upstream.queue("POST /*", connectory_testbed::Answer::empty(status));
        shop.order("tea").await;

        asked = shop.order("tea").await;

        assert_says(asked.text(), &[said]);
        assert_eq!(asked.text().contains("already ran"), has_run);
        let shown = shop.server.approvals().await.remove(0);
        assert_eq!(shown["already_ran_at"].is_string(), has_run);
        assert_eq!(shown["consequences"].to_string().contains(said), !has_run);
    }
}

#[tokio::test]
async fn a_denial_gives_its_reason_and_can_take_back_a_yes() {
    let shop = Shop::open(json!({})).await;
    let asked = shop.order("tea").await;
    let id = approval_id(&asked);
    shop.approve(&asked).await;

    shop.server.cli(["approval", "deny", &id, "--reason", "We have enough"]).await.unwrap();

    let denied = shop.order("tea").await;
    assert_eq!(denied.error_code(), "approval_denied");
    assert_says(denied.text(), &["admin denied", "We have enough"]);
    assert_says(&shop.server.cli(["approval", "approve", &id]).await.unwrap_err(), &["denied"]);
    assert_eq!((shop.server.approvals().await.len(), shop.orders_sent()), (0, 0));
}

#[tokio::test]
async fn approvals_survive_a_crash_whatever_their_state() {
    let mut shop = Shop::open(json!({})).await;
    let pending = shop.order("tea").await;
    shop.approve(&shop.order("milk").await).await;
    shop.approve(&shop.order("rice").await).await;
    shop.order("rice").await.json();

    shop.server.kill().await;
    shop.server.restart().await;

    assert_eq!(shop.order("tea").await.url(), pending.url());
    shop.order("milk").await.json();
    assert_says(shop.order("rice").await.text(), &["already ran"]);
    assert_eq!(shop.orders_sent(), 2);
}

#[tokio::test]
async fn an_approval_expires_whether_or_not_it_was_given() {
    let mut shop = Shop::open(json!({})).await;
    let given = shop.order("tea").await;
    shop.server.restart_with(|it| it.args(["--approval-lifetime", "300ms"])).await.unwrap();
    shop.approve(&given).await;
    let waiting = approval_id(&shop.order("milk").await);

    eventually(async || {
        let history = shop.server.rest().get("/api/v1/approvals?history=true").await;
        column(&array(history.json()), "state").iter().all(|state| *state == "expired")
    })
    .await;

    let late = shop.server.cli(["approval", "approve", &waiting]).await;
    assert_says(&late.unwrap_err(), &["expired"]);
    assert_ne!(approval_id(&shop.order("tea").await), approval_id(&given));
    assert_eq!(shop.orders_sent(), 0);
}

#[tokio::test]
async fn effects_come_from_the_method_and_the_name_unless_a_manager_says_otherwise() {
    let shop = Shop::open(json!({})).await;
    let gated = async || {
        let calls = [
            shop.list().await,
            shop.agent.call("deleteCart", json!({"cart": "1"})).await,
            shop.agent.call("quote", json!({})).await,
        ];
        calls.map(|it| it.error()["code"] == "approval_required")
    };
    assert_eq!(gated().await, [false, true, true]);
    assert_eq!(column(&shop.server.approvals().await, "effect"), ["write", "destructive"]);

    let actions = json!([{"name": "listOrders", "effect": "write"}, "deleteCart", {"name": "quote", "effect": "read"}]);
    shop.change(json!({"actions": actions})).await;
    assert_eq!(gated().await, [true, true, false]);

    shop.change(json!({"require_approval": "always"})).await;
    assert_eq!(gated().await, [true, true, true]);

    let actions = json!(["*", {"name": "deleteCart", "require_approval": "writes"}]);
    shop.change(json!({"require_approval": "never", "actions": actions})).await;
    assert_eq!(gated().await, [false, true, false]);
}

#[tokio::test]
async fn nobody_is_asked_about_a_call_that_cannot_be_made() {
    let shop = Shop::open(json!({})).await;
    let misspelt = shop.agent.call("createOrder", json!({"stoer": "main"})).await;
    assert_eq!(misspelt.error_code(), "invalid_arguments");
    assert_says(misspelt.text(), &["`store`"]);

    shop.server.cli(["connection", "revoke", "shop"]).await.unwrap();
    assert_eq!(shop.agent.call("createOrder", order("tea")).await.error_code(), "consent_required");
    assert_eq!(shop.server.approvals().await.len(), 0);
}
