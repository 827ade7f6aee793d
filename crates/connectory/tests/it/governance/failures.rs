//! Retries, lost replies, redirects and limits.

use connectory_testbed::{Answer, Gate, Recorder};
use futures_util::future::join_all;
use serde_json::json;

use super::shop::{Shop, TOKEN, assert_says, column};

#[tokio::test]
async fn a_read_retries_briefly_and_passes_a_long_wait_to_the_agent() {
    let shop = Shop::open(json!({})).await;
    let sent = || shop.upstream.requests("*").len();

    shop.upstream.queue("*", Answer::drop_connection());
    shop.upstream.queue("*", Answer::empty(429).header("retry-after", "0"));
    shop.list().await.json();
    assert_eq!(sent(), 3);

    shop.upstream.queue("*", Answer::empty(429).header("retry-after", "120"));
    let throttled = shop.list().await;
    assert_eq!((throttled.error_code(), sent()), ("throttled", 4));
    assert_eq!(throttled.error()["retry_after"], 120);

    shop.upstream.always("*", Answer::empty(503));
    assert_eq!((shop.list().await.error_code(), sent()), ("upstream_error", 7));
}

#[tokio::test]
async fn a_write_is_sent_once_whatever_comes_back() {
    let shop = Shop::open(json!({"require_approval": "never"})).await;
    let cases = [
        (Answer::drop_connection(), "outcome_unknown"),
        (Answer::empty(504), "outcome_unknown"),
        (Answer::empty(503).header("retry-after", "0"), "upstream_error"),
        (Answer::empty(429).header("retry-after", "0"), "throttled"),
        (Answer::empty(401), "unauthorized"),
        (Answer::redirect(307, "/stores/main/orders"), "upstream_error"),
        (Answer::redirect(301, "/stores/main/orders"), "upstream_error"),
    ];
    for (sent, (answer, code)) in (1..).zip(cases) {
        // The write then goes over a connection that has been used, which clients like to retry.
        shop.list().await.json();
        shop.upstream.always("POST /*", answer);
        assert_eq!((shop.order("tea").await.error_code(), shop.orders_sent()), (code, sent));
        assert_eq!(column(&shop.audit(&["--limit", "1"]).await, "outcome"), [code]);
    }

    // The order was taken, whatever becomes of fetching its result.
    shop.upstream.always("POST /*", Answer::redirect(303, "/result"));
    shop.upstream.always("GET /result", Answer::redirect(307, "/result"));
    assert!(!shop.order("tea").await.is_error());
    assert_eq!(shop.orders_sent(), 8);

    shop.upstream.always("/carts/*", Answer::drop_connection());
    let deleted = shop.agent.call("deleteCart", json!({"cart": "1"})).await;
    assert_eq!(deleted.error_code(), "outcome_unknown");
    assert_eq!(shop.upstream.requests("/carts/*").len(), 1);
}

#[tokio::test]
async fn a_get_that_writes_is_not_sent_again_by_a_redirect() {
    let shop = Shop::open(json!({"require_approval": "never"})).await;
    shop.upstream.always("/carts/*", Answer::redirect(307, "/carts/1/delete"));

    let deleted = shop.agent.call("deleteCart", json!({"cart": "1"})).await;

    assert_says(deleted.text(), &["not carried out", "/carts/1/delete"]);
    assert_eq!(shop.upstream.requests("*").len(), 1);
}

#[tokio::test]
async fn a_redirect_passes_egress_again_and_takes_no_credential_elsewhere() {
    let launch = crate::launch().allow_networks(&["127.0.0.1/32"]);
    let shop = Shop::open_at(launch, json!({"pin": {"X_Tenant": "t1"}})).await;
    let elsewhere = Recorder::start().await;

    shop.upstream.queue("*", Answer::redirect(302, "/moved"));
    shop.list().await.json();
    assert_says(shop.upstream.last().header("authorization").unwrap(), &[TOKEN]);

    shop.upstream.queue("*", Answer::redirect(302, &format!("{}/file", elsewhere.url())));
    shop.list().await.json();
    let followed = elsewhere.last();
    assert_eq!((followed.header("authorization"), followed.header("x-tenant")), (None, None));

    let barred = tokio::net::TcpListener::bind("127.0.0.2:0").await.unwrap();
    let location = format!("http://{}/file", barred.local_addr().unwrap());
    shop.upstream.queue("*", Answer::redirect(302, &location));
    assert_eq!(shop.list().await.error_code(), "egress_refused");
}

#[tokio::test]
async fn each_key_has_its_own_rate() {
    let launch = crate::launch().args(["--calls-per-second", "2"]);
    let shop = Shop::open_at(launch, json!({})).await;
    let other_key = shop.server.person("alice").await.agent(&shop.url);

    let burst = join_all((0..40).map(|_| shop.list())).await;

    let refused = Vec::from_iter(burst.iter().filter(|result| result.is_error()));
    assert_eq!(
        (refused[0].error_code(), &refused[0].error()["retry_after"]),
        ("throttled", &json!(1))
    );
    assert_says(refused[0].text(), &["2 calls a second"]);
    assert_eq!(shop.upstream.requests("*").len(), 40 - refused.len());
    assert_eq!(shop.audit(&["--outcome", "throttled"]).await[0]["detail"]["count"], refused.len());
    other_key.call("listOrders", json!({"store": "main"})).await.json();
}

#[tokio::test]
async fn a_slow_connection_fills_only_its_own_places() {
    let shop = Shop::open(json!({"max_concurrent_calls": 20})).await;
    let quick = shop.server.create_connection("quick", shop.document(&json!({}))).await;
    let gate = Gate::default();
    shop.upstream.always("/stores/main/*", Answer::json(&json!([])).held_by(&gate));

    let (held, ()) = tokio::join!(join_all((0..20).map(|_| shop.list())), async {
        shop.upstream.wait_for("*", 20).await;
        let refused = shop.list().await;
        assert_eq!(refused.error_code(), "throttled");
        assert_says(refused.text(), &["20 calls at once"]);
        shop.alice.agent(&quick.url).call("listOrders", json!({"store": "other"})).await.json();
        gate.open();
    });

    assert!(held.iter().all(|result| !result.is_error()));
    shop.list().await.json();
}
