//! What the audit holds, and how it is read.

use connectory_testbed::{Answer, eventually};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::shop::{Shop, approval_id, array, assert_says, column, order};
use crate::start;

#[tokio::test]
async fn it_says_who_did_what_and_when_with_what_outcome() {
    let server = start().await;
    let sample = server.add_sample().await;
    let alice = server.add_user("alice").await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let agent = alice.agent(&notes.url);
    let arguments = json!({"body": {"title": "Plan"}});
    let create = || agent.call("createNote", arguments.clone());
    let began = jiff::Timestamp::now() - jiff::SignedDuration::from_millis(1);

    alice.consent_at_sample(create().await.url()).await;
    let id = approval_id(&create().await);
    server.approve_pending().await;
    create().await.json();
    server.cli(["connection", "revoke", "notes", "--user", "alice"]).await.unwrap();

    let mut audit = array(server.cli(["audit", "list", "--target", "notes"]).await.unwrap());
    audit.retain(|entry| entry["project"] == "default");
    let line =
        |entry: &Value| ["kind", "user", "outcome"].map(|it| entry[it].as_str().unwrap()).join(" ");
    let mut lines = Vec::from_iter(audit.iter().map(line));
    lines.sort();
    let expected = [
        "call alice approval_required",
        "call alice consent_required",
        "call alice ok",
        "change admin ok",
        "consent admin ok",
        "consent alice ok",
        "decision admin ok",
    ];
    assert_eq!(lines, expected);
    let find = |wanted| audit.iter().find(|entry| line(entry) == wanted).unwrap();
    let write = find("call alice ok");
    assert_eq!(
        (&write["action"], &write["detail"]["arguments"]),
        (&json!("createNote"), &arguments)
    );
    assert!(write["duration_ms"].as_f64().unwrap() > 0.0);
    assert!(
        (began..jiff::Timestamp::now()).contains(&write["at"].as_str().unwrap().parse().unwrap())
    );
    let (asked, decision) = (find("call alice approval_required"), find("decision admin ok"));
    assert_eq!([&decision["detail"]["approval"], &write["detail"]["approval"]], [&id, &id]);
    assert!([asked, decision, write].map(|entry| entry["id"].as_i64()).is_sorted());
    assert_eq!(find("change admin ok")["action"], "connection.create");
}

#[tokio::test]
async fn it_filters_pages_and_exports_every_read() {
    let mut shop = Shop::open(json!({"require_approval": "never"})).await;
    let bob = shop.server.add_user("bob").await.agent(&shop.url);
    shop.upstream.always("POST /*", Answer::empty(404));
    bob.call("createOrder", order("tea")).await;
    join_all((0..130).map(|_| shop.list())).await;
    shop.server.restart().await;

    for filter in [["--user", "bob"], ["--tool", "createOrder"], ["--outcome", "not_found"]] {
        let found = shop.audit(&[&filter[..], &["--kind", "call"]].concat()).await;
        assert_eq!(column(&found, "user"), ["bob"], "{filter:?}");
    }
    let misspelt = shop.server.cli(["audit", "list", "--outcome", "throtled"]).await;
    assert_says(&misspelt.unwrap_err(), &["`throttled`"]);
    assert_eq!(shop.audit(&["--until", "1h"]).await.len(), 0);
    assert_eq!(shop.audit(&["--since", "2999-01-01"]).await.len(), 0);

    let mut paged = shop.audit(&["--user", "alice", "--since", "1h"]).await;
    assert_eq!(paged.len(), 100);
    paged.extend(shop.audit(&["--user", "alice", "--before", &paged[99]["id"].to_string()]).await);
    assert_eq!(column(&paged, "action"), ["listOrders"; 130]);
    assert!(paged.is_sorted_by(|newer, older| newer["id"].as_i64() > older["id"].as_i64()));

    let export = shop.server.command(["audit", "list", "--jsonl", "--user", "alice"]).run().await;
    let exported: Vec<Value> =
        export.success().lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(exported, paged);
}

#[tokio::test]
async fn only_a_projects_managers_read_its_audit() {
    let shop = Shop::open(json!({})).await;
    shop.list().await.json();
    shop.server.cli(["project", "create", "other"]).await.unwrap();
    let outsider = shop.server.in_project("other").add_user_with_role("olga", "manager").await;
    let approver = shop.server.add_user_with_role("ann", "approver").await;
    let manager = shop.server.add_user_with_role("max", "manager").await.account().await;

    for person in [outsider, approver] {
        assert!(person.account().await.cli(["audit", "list", "-p", "default"]).await.is_err());
    }
    let seen = array(manager.cli(["audit", "list"]).await.unwrap());
    assert!(column(&seen, "project").iter().all(|project| *project == "default"));
    assert!(column(&seen, "action").contains(&"listOrders"));
    assert_eq!(manager.rest().get("/api/v1/audit").await.status, 403);
}

#[tokio::test]
async fn records_go_when_their_retention_is_up_and_open_approvals_stay() {
    let mut shop = Shop::open(json!({})).await;
    let asked = shop.order("tea").await;
    let kept = shop.audit(&[]).await;

    shop.server.restart_with(|it| it.env("CONNECTORY_AUDIT_RETENTION", "1d")).await.unwrap();
    assert_eq!(shop.audit(&[]).await, kept);

    shop.server.restart_with(|it| it.args(["--audit-retention", "1ms"])).await.unwrap();
    eventually(async || shop.audit(&[]).await.is_empty()).await;
    assert_eq!(shop.order("tea").await.url(), asked.url());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn calls_that_share_a_row_are_found_one_by_one_through_its_index() {
    let shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let (bob, database) = (shop.server.add_user("bob").await, shop.server.database().unwrap());
    let agents = [&shop.agent, &bob.agent(&shop.url)];
    let list = |n: usize| agents[n % 2].call("listOrders", json!({"store": "main"}));
    let mut calls = 0;
    // Each round is numbered in a segment of its own, which completes the one before.
    connectory_testbed::eventually(async || {
        futures_util::future::join_all((0..40).map(list)).await;
        calls += 40;
        shop.audit(&[]).await;
        database.sql("UPDATE audit_head SET last_id = last_id + 20000").await;
        database.sql("SELECT count(*) FROM audit_index").await != "0"
    })
    .await;

    let bobs = ["--user", "bob", "--tool", "listOrders", "-p", "default", "--limit", "10000"];
    assert_eq!(column(&shop.audit(&bobs).await, "user"), vec!["bob"; calls / 2]);
    assert_eq!(shop.audit(&["--kind", "call", "--limit", "10000"]).await.len(), calls);
    assert!(shop.audit(&["--outcome", "failed"]).await.is_empty());
}
