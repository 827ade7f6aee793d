//! The webhook's events arrive, whatever the receiver or the server goes through.

use std::collections::BTreeSet;

use connectory_testbed::{Answer, Recorder, eventually};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::shop::{Shop, approval_id, assert_says, column};
use crate::start;

async fn listen(shop: &Shop, flags: &[&str]) -> Recorder {
    let chat = Recorder::start().await;
    shop.server.cli([&["project", "webhook", "set", chat.url()], flags].concat()).await.unwrap();
    chat
}

async fn webhook(shop: &Shop) -> Value {
    shop.server.rest().get("/api/v1/projects/default/webhook").await.json()
}

async fn ask_many(shop: &Shop, count: usize) -> BTreeSet<String> {
    let items = Vec::from_iter((0..count).map(|number| number.to_string()));
    join_all(items.iter().map(|item| shop.order(item))).await.iter().map(approval_id).collect()
}

#[tokio::test]
async fn every_approval_reaches_a_receiver_that_asks_for_pauses() {
    let shop = Shop::open(json!({})).await;
    let chat = listen(&shop, &[]).await;
    let mut posts = 0;
    chat.on("*", move |_| {
        posts += 1;
        if posts % 20 == 0 {
            Answer::empty(429).header("retry-after", "1")
        } else {
            Answer::empty(200)
        }
    });

    let asked = ask_many(&shop, 50).await;

    let posts = chat.wait_for("*", 52).await;
    let ids = Vec::from_iter(posts.iter().map(|it| it.header("webhook-id").unwrap().to_owned()));
    assert_eq!((&ids[19], &ids[39]), (&ids[20], &ids[40]));
    assert_eq!(BTreeSet::from_iter(ids), asked);
    let second = |post: usize| posts[post].header("webhook-timestamp").unwrap();
    assert!(second(20) > second(19));
    eventually(async || webhook(&shop).await["waiting"] == 0).await;
}

#[tokio::test]
async fn an_event_outlasts_a_crash_and_its_failure_is_shown_to_a_manager() {
    let mut shop = Shop::open(json!({})).await;
    let chat = listen(&shop, &[]).await;
    chat.always("*", Answer::empty(503).header("retry-after", "1"));
    let id = approval_id(&shop.order("tea").await);
    let browser = shop.server.person("admin").await.browser().await;
    eventually(async || browser.open("/approvals").await.text().contains("is failing")).await;
    let shown = shop.server.command(["project", "webhook", "show"]).run().await.success();
    assert_says(&shown, &["failing", "It answered 503"]);

    shop.server.kill().await;
    chat.always("*", Answer::empty(200));
    shop.server.restart().await;

    eventually(async || webhook(&shop).await["waiting"] == 0).await;
    assert_eq!(chat.last().json()["approval"]["id"], id);
    assert_eq!(webhook(&shop).await["failing"], false);
}

#[tokio::test]
async fn an_event_that_is_never_taken_blocks_no_other() {
    let shop = Shop::open(json!({})).await;
    let chat = listen(&shop, &[]).await;
    let taken = approval_id(&shop.order("tea").await);
    chat.wait_for("*", 1).await;
    chat.queue("*", Answer::empty(400));
    let [stuck, next] =
        [shop.order("milk").await, shop.order("rice").await].map(|it| approval_id(&it));

    let posts = chat.wait_for("*", 3).await;

    let ids = Vec::from_iter(posts.iter().take(3).map(|it| it.header("webhook-id").unwrap()));
    assert_eq!(ids, [taken, stuck, next]);
}

#[tokio::test]
async fn a_burst_becomes_one_message_once_a_manager_asks() {
    let shop = Shop::open(json!({})).await;
    let chat = listen(&shop, &[]).await;
    let changed = shop.server.cli(["project", "webhook", "set", "--group-bursts"]).await.unwrap();
    assert_eq!(changed["signing_secret"], Value::Null);

    ask_many(&shop, 12).await;

    let post = chat.wait_for("*", 1).await[0].json();
    let link = post["group"]["url"].as_str().unwrap();
    assert_says(post["text"].as_str().unwrap(), &["12 times", link]);
    let page = shop.server.person("admin").await.browser().await.open(link).await;
    assert_eq!(page.texts("tbody tr").len(), 12);
    eventually(async || webhook(&shop).await["waiting"] == 0).await;
    assert_eq!(chat.requests("*").len(), 1);
}

#[tokio::test]
async fn a_program_can_ask_for_each_event() {
    let (server, program) = (start().await, Recorder::start().await);
    let events = "approval.requested,approval.decided,call.completed,consent.completed";
    server.cli(["project", "webhook", "set", program.url(), "--events", events]).await.unwrap();
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&notes.url);
    let create = || agent.call("createNote", json!({"body": {"title": "Confidential"}}));

    alice.consent_at_sample(create().await.url()).await;
    let id = approval_id(&create().await);
    server.approve_pending().await;
    create().await.json();

    let posts = Vec::from_iter(program.wait_for("*", 4).await.iter().map(|post| post.json()));
    let kinds = ["consent.completed", "approval.requested", "approval.decided", "call.completed"];
    assert_eq!(column(&posts, "type"), kinds);
    assert_eq!(posts[0]["consent"]["user"], "alice");
    assert_eq!(posts[2]["approval"]["state"], "approved");
    assert_eq!((&posts[3]["approval"]["id"], &posts[3]["outcome"]), (&json!(id), &json!("ok")));
    assert!(!json!(posts).to_string().contains("Confidential"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn of_several_replicas_one_sends_each_event() {
    let shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let _others = tokio::join!(shop.server.replica().start(), shop.server.replica().start());
    let chat = listen(&shop, &[]).await;
    chat.queue("*", Answer::empty(429));

    ask_many(&shop, 50).await;

    eventually(async || webhook(&shop).await["waiting"] == 0).await;
    assert_eq!(chat.requests("*").len(), 51);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_event_is_given_up_after_a_day_and_counted() {
    let shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let chat = listen(&shop, &[]).await;
    chat.always("*", Answer::empty(429).header("retry-after", "1"));
    shop.order("tea").await;

    let age = "UPDATE webhook_events SET created_at = created_at - 86400001";
    shop.server.database().unwrap().sql(age).await;

    eventually(async || webhook(&shop).await["given_up"] == 1).await;
    assert_eq!(webhook(&shop).await["waiting"], 0);
}
