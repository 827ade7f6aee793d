//! A write is recorded before it is sent, and sent at most once, wherever the server dies.

use std::collections::HashSet;

use connectory_testbed::{Answer, Gate, eventually};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::shop::{Shop, assert_says, column, order, seeded};

const ROUNDS: usize = 25;
const WRITES_A_ROUND: usize = 8;

/// The points are random in the life of eight writes at once: after some have arrived, and then
/// after some more turns of the runtime that carries their requests and the upstream's replies.
#[tokio::test]
async fn two_hundred_approved_writes_among_crashes_are_sent_at_most_once_and_all_audited() {
    let mut shop = Shop::open(json!({})).await;
    let mut unanswered = 0;
    let points = seeded(&(0..WRITES_A_ROUND, 0..40), ROUNDS);
    for (round, (arrivals, turns)) in points.into_iter().enumerate() {
        let items = Vec::from_iter((0..WRITES_A_ROUND).map(|write| format!("{round}-{write}")));
        join_all(items.iter().map(async |item| shop.approve(&shop.order(item).await).await)).await;

        let Shop { server, upstream, agent, .. } = &mut shop;
        let arrived = upstream.requests("*").len() + arrivals;
        let writes = join_all(items.iter().map(|item| agent.try_call("createOrder", order(item))));
        let crash = async {
            upstream.wait_for("*", arrived).await;
            for _ in 0..turns {
                tokio::task::yield_now().await;
            }
            server.kill().await;
        };
        let (outcomes, ()) = tokio::join!(writes, crash);
        unanswered += outcomes.iter().filter(|outcome| outcome.is_err()).count();

        shop.server.restart().await;
        // Each agent repeats its call. It goes through only if its approval is still unused.
        for repeat in join_all(items.iter().map(|item| shop.order(item))).await {
            assert!(!repeat.is_error() || repeat.text().contains("already ran"), "{}", repeat.raw);
        }
    }

    let seen = shop.upstream.requests("*");
    let items: HashSet<Value> = seen.iter().map(|sent| sent.json()["item"].take()).collect();
    assert_eq!(items.len(), seen.len(), "a write was sent twice");
    let mut audit = shop.audit(&["--kind", "call", "--limit", "10000"]).await;
    audit.retain(|entry| entry["outcome"] != "approval_required");
    let recorded: HashSet<Value> =
        audit.iter().map(|entry| entry["detail"]["arguments"]["body"]["item"].clone()).collect();
    assert!(items.is_subset(&recorded), "a write is missing from the audit");
    assert_eq!((audit.len(), recorded.len()), (200, 200));
    let unknown = column(&audit, "outcome").iter().filter(|it| **it == "outcome_unknown").count();
    println!("{} sent, {unanswered} unanswered, {unknown} recorded as unknown", seen.len());
    assert!(unanswered >= ROUNDS && unknown > 0, "the crashes missed the writes");
}

#[tokio::test]
async fn a_write_in_flight_is_in_the_audit_and_a_crash_leaves_its_outcome_unknown() {
    let mut shop = Shop::open(json!({})).await;
    shop.upstream.always("*", Answer::empty(201).held_by(&Gate::default()));
    shop.approve(&shop.order("tea").await).await;

    let Shop { server, upstream, agent, .. } = &mut shop;
    let (lost, ()) = tokio::join!(agent.try_call("createOrder", order("tea")), async {
        upstream.wait_for("*", 1).await;
        server.kill().await;
    });
    shop.server.restart().await;

    assert!(lost.is_err());
    assert_eq!(column(&shop.audit(&["--outcome", "outcome_unknown"]).await, "user"), ["alice"]);
    assert_says(shop.order("tea").await.text(), &["already ran", "outcome_unknown"]);
    assert_eq!(shop.orders_sent(), 1);
}

#[tokio::test]
async fn a_write_is_finished_and_recorded_after_its_agent_hangs_up() {
    let shop = Shop::open(json!({"require_approval": "never"})).await;
    let gate = Gate::default();
    shop.upstream.always("POST /*", Answer::json(&json!({})).held_by(&gate));

    tokio::select! {
        _ = shop.order("tea") => panic!("the upstream has not answered"),
        _ = shop.upstream.wait_for("*", 1) => {}
    }
    shop.list().await.json();
    gate.open();

    eventually(async || column(&shop.audit(&["--tool", "createOrder"]).await, "outcome") == ["ok"])
        .await;
    assert_eq!(shop.orders_sent(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_that_cannot_be_recorded_is_not_sent() {
    let mut postgres = connectory_testbed::Postgres::start().await;
    let launch = crate::launch().database(postgres.create_database().await);
    let shop = Shop::open_at(
        launch,
        json!({"actions": ["*", {"name": "quote", "require_approval": "never"}]}),
    )
    .await;
    shop.approve(&shop.order("tea").await).await;

    postgres.stop().await;

    assert_says(shop.order("tea").await.text(), &["database"]);
    assert_says(shop.agent.call("quote", json!({})).await.text(), &["database"]);
    assert_eq!(shop.upstream.requests("*").len(), 0);
}
