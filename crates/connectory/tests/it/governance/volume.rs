//! Many approvals and large ones: batches, standing approvals, files, and replicas.

use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_testbed::{Answer, ToolResult, eventually};
use futures_util::future::join_all;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::shop::{Shop, approval_id, array, assert_says, column, order};

async fn ask_for(shop: &Shop, items: &[&str]) -> Vec<String> {
    let mut ids = Vec::new();
    for item in items {
        ids.push(approval_id(&shop.order(item).await));
    }
    ids
}

#[tokio::test]
async fn the_cli_decides_several_and_names_those_that_it_could_not() {
    let shop = Shop::open(json!({})).await;
    let ids = ask_for(&shop, &["tea", "milk", "rice"]).await;

    let approved = array(shop.server.cli(["approval", "approve", &ids[0], &ids[1]]).await.unwrap());
    assert_eq!(column(&approved, "state"), ["approved"; 2]);
    shop.order("tea").await.json();
    let partly = shop.server.cli(["approval", "deny", &ids[0], &ids[2], "--reason", "No"]).await;

    assert_says(&partly.unwrap_err(), &[&ids[0], "already used"]);
    assert_eq!(shop.order("rice").await.error_code(), "approval_denied");
    let waited = shop.server.rest().get(&format!("/api/v1/approvals/{}?wait=30s", ids[2])).await;
    assert_eq!(waited.json()["state"], "denied");
}

#[tokio::test]
async fn a_group_shows_what_differs_and_decides_only_what_was_ticked() {
    let shop = Shop::open(json!({})).await;
    let ids = ask_for(&shop, &["tea", "5", "tea "]).await;
    shop.agent.call("sendForm", order("tea")).await;
    let browser = shop.server.add_user_with_role("ann", "approver").await.browser().await;
    let link = browser.open("/approvals").await.link("alice asks to run createOrder 3 times");
    let page = browser.open(&link).await.success();
    assert_eq!(page.texts(".given dt, .given dd"), ["store", "main"]);
    assert_eq!(page.texts("td[data-name='body.item']"), ["tea", "\"5\"", "\"tea \""]);
    shop.order("later").await;

    let form = page.press("Approve the ticked calls").without("id");
    let inbox = browser.submit(form.with("id", &ids[0]).with("id", &ids[2])).await.success();

    assert_says(&inbox.text(), &["Approved 2 calls.", "createOrder 2 times"]);
    let repeats = join_all(["tea", "5", "tea ", "later"].map(|item| shop.order(item))).await;
    assert_eq!(
        Vec::from_iter(repeats.iter().map(ToolResult::is_error)),
        [false, true, false, true]
    );
}

#[tokio::test]
async fn a_standing_approval_is_given_seen_audited_and_ended() {
    let shop = Shop::open(json!({})).await;
    let id = approval_id(&shop.order("tea").await);
    let terms = ["--for", "1h", "--calls", "5", "--vary", "body.item"];
    shop.server.cli([&["approval", "approve", &id][..], &terms].concat()).await.unwrap();

    shop.order("milk").await.json();

    assert_eq!(shop.audit(&["--kind", "call"]).await[0]["detail"]["standing_approval"], id);
    let alice = shop.alice.account().await;
    let seen = alice.cli(["approval", "standing", "list"]).await.unwrap();
    assert_eq!((&seen[0]["id"], &seen[0]["used"]), (&json!(id), &json!(1)));
    alice.cli(["approval", "standing", "end", &id]).await.unwrap();

    let browser = shop.server.person("admin").await.browser().await;
    let page = browser.open(shop.order("rice").await.url()).await;
    let given = page.press("Approve all of these").set("calls", "2").with("vary", "body.item");
    assert_says(&browser.submit(given).await.text(), &["Up to 2 more calls, with any body.item"]);
    shop.order("salt").await.json();
    browser.submit(browser.open("/approvals").await.press("End")).await.success();
    approval_id(&shop.order("oil").await);
}

#[tokio::test]
async fn a_standing_approval_does_not_repeat_a_write_whose_outcome_is_unknown() {
    let shop = Shop::open(json!({})).await;
    let id = approval_id(&shop.order("tea").await);
    let terms = ["--for", "1h", "--calls", "5", "--vary", "body.item"];
    shop.server.cli([&["approval", "approve", &id][..], &terms].concat()).await.unwrap();
    shop.upstream.queue("*", Answer::drop_connection());

    assert_eq!(shop.order("milk").await.error_code(), "outcome_unknown");
    assert_eq!(shop.order("milk").await.error_code(), "approval_required");
    assert_eq!(shop.orders_sent(), 1);
}

#[tokio::test]
async fn the_page_tells_what_became_of_a_call() {
    let shop = Shop::open(json!({})).await;
    let browser = shop.server.person("admin").await.browser().await;
    let asked = shop.order("tea").await;
    let own = shop.alice.browser().await.open(asked.url()).await;
    assert_says(&own.text(), &["An approver of this project has to say yes."]);

    let form = browser.open(asked.url()).await.press("Approve").set("reason", &"は".repeat(2000));
    let approved = browser.submit(form).await.success();
    assert!(approved.texts("main > form button").is_empty());
    assert_eq!(approved.texts("details:not([open]) button"), ["Deny"]);
    shop.upstream.queue("POST /*", Answer::empty(422));
    shop.order("tea").await;

    let page = browser.open(asked.url()).await;
    assert_says(&page.texts(".note.bad")[0], &["Tried and failed"]);
    assert_eq!(
        browser.open("/approvals?history=on").await.texts(".status.bad"),
        ["Tried and failed"]
    );
}

#[tokio::test]
async fn a_file_is_shown_by_its_name_and_hash_and_kept_out_of_lists() {
    let shop = Shop::open(json!({})).await;
    let bytes = Vec::from_iter((0..600_000_u32).map(|it| (it % 251) as u8 % 127));
    let file = json!({"filename": "plän\".pdf", "content_type": "application/pdf", "base64": BASE64_STANDARD.encode(&bytes)});
    let arguments = json!({"store": "main", "body": {"scan": file, "item": "a\tb"}});
    let asked = shop.agent.call("sendParts", arguments.clone()).await;
    let browser = shop.server.person("admin").await.browser().await;

    let page = browser.open(asked.url()).await.success();
    let terminal =
        shop.server.command(["approval", "show", &approval_id(&asked)]).run().await.success();
    let hash = String::from_iter(Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")));
    for shown in [page.text(), terminal] {
        assert_says(&shown, &["plän", "application/pdf", "600000 bytes", &hash]);
        assert!(shown.len() < 5000 && !shown.contains("\\u000"), "{shown}");
    }
    let download = browser.open(&page.link("Download")).await.success();
    assert_eq!(download.body.as_bytes(), bytes);
    assert_eq!(
        download.header("content-disposition"),
        Some("attachment; filename=\"pl_n_.pdf\"; filename*=UTF-8''pl%C3%A4n%22%2Epdf")
    );

    let listed = shop.server.approvals().await.remove(0);
    assert!(listed.to_string().len() < 3000);
    assert_eq!(
        (&listed["truncated"], &listed["arguments"]["body"]["item"]),
        (&json!(true), &json!("a\tb"))
    );
    let whole = shop.server.cli(["approval", "show", &approval_id(&asked)]).await.unwrap();
    shop.approve(&asked).await;
    shop.agent.call("sendParts", arguments.clone()).await.json();
    assert!(
        whole["arguments"] == arguments && whole["request"]["body"] == shop.upstream.last().text()
    );
}

/// Makes 200 different calls at once through three replicas, of which one is killed half way, and
/// then makes them all again through the other two.
async fn flood(shop: &Shop) {
    let (mut doomed, other) =
        tokio::join!(shop.server.replica().start(), shop.server.replica().start());
    let clients =
        [&shop.server, &other, &doomed].map(|it| it.with_key(&shop.alice.agent_key).rest());
    let calls =
        |replicas: usize| {
            let path = "/api/v1/projects/default/servers/shop/tools/createOrder/call";
            let clients = &clients;
            join_all((0..200).map(move |n| {
                clients[n % replicas].post(path).json(&order(&n.to_string())).try_send()
            }))
        };
    let kill = async {
        shop.upstream.wait_for("POST /stores/*", 10).await;
        doomed.kill().await;
    };
    tokio::join!(calls(3), kill);
    calls(2).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_limit_holds_across_replicas_under_kills() {
    let rules = json!([{"when": "true", "then": "allow", "limit": "50/h"}]);
    let shop = Shop::open_at(crate::launch().postgres(), json!({"rules": rules})).await;

    flood(&shop).await;

    assert!((10..=50).contains(&shop.orders_sent()), "{}", shop.orders_sent());
    assert_eq!(shop.server.database().unwrap().sql("SELECT used FROM rule_counts").await, "50");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_standing_approval_holds_across_replicas_under_kills() {
    let shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let path = format!("/api/v1/approvals/{}/approve", approval_id(&shop.order("tea").await));
    let terms = json!({"for": "1h", "calls": 50, "vary": ["body.item"]});
    shop.server.rest().post(&path).json(&terms).await.success();

    flood(&shop).await;

    assert!((10..=50).contains(&shop.orders_sent()), "{}", shop.orders_sent());
    let covered = "SELECT COUNT(*) FROM approvals WHERE standing_id IS NOT NULL AND state = 'used'";
    assert_eq!(shop.server.database().unwrap().sql(covered).await, "50");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn asking_approving_and_sending_do_not_wait_for_the_lock_of_edits() {
    let shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let forbid = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
                  CREATE TRIGGER locked BEFORE UPDATE ON revision EXECUTE FUNCTION refuse()";
    shop.server.database().unwrap().sql(forbid).await;
    assert!(shop.try_change(json!({"description": "New"})).await.is_err());

    shop.approve(&shop.order("tea").await).await;

    shop.order("tea").await.json();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_start_summarises_an_old_large_call_and_completes_an_abandoned_one() {
    let mut shop = Shop::open_at(crate::launch().postgres(), json!({})).await;
    let asked = shop.order("tea").await;
    shop.approve(&asked).await;
    shop.order("tea").await.json();
    shop.server.stop().await;
    let as_left = "UPDATE approvals SET size = NULL, outcome = NULL, used_at = 1,
                   call = replace(call, 'tea', repeat('x ', 30000))";
    shop.server.database().unwrap().sql(as_left).await;

    shop.server.restart().await;

    let listed = async || shop.server.rest().get("/api/v1/approvals?history=true").await.json();
    eventually(async || listed().await[0]["truncated"] == true).await;
    assert_eq!(listed().await[0]["outcome"], "ok");
    let whole = shop.server.cli(["approval", "show", &approval_id(&asked)]).await.unwrap();
    let body = &order(&"x ".repeat(30_000))["body"];
    assert!(whole["arguments"]["body"] == *body);
    assert!(whole["request"]["body"].as_str() == Some(&body.to_string()));
}
