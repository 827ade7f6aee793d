//! Who decides, what they see, and how they are told.

use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_testbed::{Answer, Process, Recorder};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::shop::{Shop, TOKEN, approval_id, array, assert_says, column};
use crate::start;

#[tokio::test]
async fn a_shared_grant_takes_an_approver_manager_or_admin_of_the_project() {
    let shop = Shop::open(json!({})).await;
    let server = &shop.server;
    server.cli(["project", "create", "other"]).await.unwrap();
    let outsider = server.in_project("other").add_user_with_role("olga", "manager").await;
    let id = approval_id(&shop.order("tea").await);

    for (person, sees) in [(&shop.alice, 1), (&server.add_user("bob").await, 0), (&outsider, 0)] {
        let account = person.account().await;
        assert!(account.cli(["approval", "approve", &id]).await.is_err(), "{}", person.name);
        assert_eq!(account.approvals().await.len(), sees, "{}", person.name);
    }

    for role in ["approver", "manager", "admin"] {
        let account = server.add_user_with_role(&format!("an-{role}"), role).await.account().await;
        let id = approval_id(&shop.order(role).await);
        let decided = account.cli(["approval", "approve", &id]).await.unwrap();
        assert_eq!(decided["decided_by"], format!("an-{role}"));
        shop.order(role).await.json();
        let history = array(account.cli(["approval", "list", "--history"]).await.unwrap());
        assert_eq!((&history[0]["id"], &history[0]["state"]), (&json!(id), &json!("used")));
    }
    shop.alice.account().await.cli(["approval", "deny", &id]).await.unwrap();
    assert_eq!(shop.order("tea").await.error_code(), "approval_denied");
}

#[tokio::test]
async fn a_user_decides_for_their_own_grant_unless_a_second_person_is_needed() {
    let server = start().await;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&notes.url);
    let create = || agent.call("createNote", json!({"body": {"title": "Plan"}}));
    alice.consent_at_sample(create().await.url()).await;

    alice.browser().await.confirm(create().await.url()).await.success();
    assert_eq!(create().await.json()["owner"], "alice");

    let mut document = notes.shown["document"].clone();
    document["second_person"] = true.into();
    server.update_connection("notes", document).await;
    server.cli(["project", "member", "add", "alice", "--role", "manager"]).await.unwrap();
    let id = approval_id(&create().await);
    let own = alice.account().await.cli(["approval", "approve", &id]).await;
    assert_says(&own.unwrap_err(), &["second person"]);
    server.approve_pending().await;
    assert_eq!(create().await.json()["owner"], "alice");
}

#[tokio::test]
async fn the_approver_sees_the_whole_request_that_is_then_sent() {
    let shop = Shop::open(json!({"pin": {"store": "acme", "body.payer": "finance"}})).await;
    let item = format!("<b>a\u{202e}b\u{200b}c\u{1b}[2J{}END", "x".repeat(100_000));
    let numbers = r#"[1.10,123456789012345678901234567890]"#;
    let prices: Value = serde_json::from_str(numbers).unwrap();
    let call = || shop.agent.call("createOrder", json!({"body": {"item": item, "prices": prices}}));
    let asked = call().await;
    let id = approval_id(&asked);
    let browser = shop.server.person("admin").await.browser().await;

    let terminal = shop.server.command(["approval", "show", &id]).run().await.success();
    let page = browser.open(asked.url()).await.success();
    let spelt = format!(r"<b>a\u202eb\u200bc\u001b[2J{}END", "x".repeat(100_000));
    let url = format!("{}/stores/acme/orders", shop.upstream.url());
    for shown in [terminal, page.text()] {
        assert_says(&shown, &["alice", "createOrder", "write", "Example Shops", "POST", &url]);
        assert_says(
            &shown,
            &["finance", "Bearer ", "1.10", "123456789012345678901234567890", &spelt],
        );
        assert!(!shown.contains(['\u{202e}', '\u{200b}', '\u{1b}']));
    }

    let shown = shop.server.cli(["approval", "show", &id]).await.unwrap();
    assert_eq!(shown["arguments"]["body"]["prices"].to_string(), numbers);
    browser.submit(page.press("Approve")).await.success();
    call().await.json();
    assert_eq!(shown["request"]["body"], shop.upstream.last().text());
    assert_eq!(shop.server.leaks([TOKEN]).await, [""; 0]);
}

#[tokio::test]
async fn the_page_passes_a_denials_reason_to_the_agent() {
    let shop = Shop::open(json!({})).await;
    let browser = shop.server.add_user_with_role("ann", "approver").await.browser().await;
    let page = browser.open(shop.order("tea").await.url()).await.success();

    browser.submit(page.press("Deny").set("reason", "Ask on Monday")).await.success();

    assert_says(shop.order("tea").await.text(), &["ann denied", "Ask on Monday"]);
}

#[tokio::test]
async fn a_watch_prints_each_new_approval_once_and_outlasts_a_restart() {
    let mut shop = Shop::open(json!({})).await;
    let first = approval_id(&shop.order("tea").await);
    let command = shop.server.command(["approval", "list", "--watch", "--json"]);
    let mut watch = Process::spawn(&mut command.into_command());
    watch.line_after(&first).await.unwrap();

    shop.server.restart().await;
    let second = approval_id(&shop.order("milk").await);

    watch.line_after(&second).await.unwrap();
    let lines = Vec::from_iter(watch.log().lines().map(|line| serde_json::from_str(line).unwrap()));
    assert_eq!(column(&lines, "id"), [first, second]);
}

#[tokio::test]
async fn a_webhook_is_signed_fits_slack_and_leaves_the_arguments_out() {
    let shop = Shop::open(json!({})).await;
    let chat = Recorder::start().await;
    let url = format!("{}/services/room-credential", chat.url());
    let set = shop.server.cli(["project", "webhook", "set", &url]).await.unwrap();
    let key = set["signing_secret"].as_str().unwrap().strip_prefix("whsec_").unwrap();

    let asked = shop.order("confidential").await;
    shop.order("confidential").await;
    let post = chat.wait_for("POST /services/room-credential", 1).await.remove(0);

    let [id, at, signature] = ["id", "timestamp", "signature"]
        .map(|name| post.header(&format!("webhook-{name}")).unwrap());
    let mut mac = Hmac::<Sha256>::new_from_slice(&BASE64_STANDARD.decode(key).unwrap()).unwrap();
    mac.update(format!("{id}.{at}.{}", post.text()).as_bytes());
    assert_eq!(signature, format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())));
    assert_says(post.json()["text"].as_str().unwrap(), &["alice", "createOrder", asked.url()]);
    assert!(!post.text().contains("confidential"));

    chat.always("*", Answer::empty(500));
    let next = shop.order("milk").await;
    let posts = chat.wait_for("*", 2).await;
    assert_eq!(posts[1].json()["approval"]["id"], approval_id(&next));
    shop.approve(&next).await;
    shop.order("milk").await.json();
    assert_eq!(shop.server.leaks(["room-credential"]).await, [""; 0]);
}
