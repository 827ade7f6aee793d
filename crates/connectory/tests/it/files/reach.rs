use connectory_testbed::{Agent, Answer};
use serde_json::json;

use super::{FILES, handle, upload};
use crate::governance::shop::{Shop, assert_says};
use crate::launch;

async fn keeping(launch: connectory_testbed::Launch) -> (Shop, String) {
    let shop = Shop::open_at(launch, json!({"keep_replies": true})).await;
    shop.upstream.always("*", Answer::text(&"line\n".repeat(20_000)));
    let handle = handle(&shop.list().await);
    (shop, handle)
}

async fn reads(agent: &Agent, handle: &str) -> bool {
    let result = agent.call("read_reply", json!({"handle": handle, "limit": 1})).await;
    assert!(!result.is_error() || result.error_code() == "not_found", "{}", result.text());
    !result.is_error()
}

#[tokio::test]
async fn a_handle_serves_only_its_user_its_project_and_a_limited_keys_server() {
    let (shop, kept) = keeping(launch()).await;
    let (server, document) = (&shop.server, shop.document(&json!({"keep_replies": true})));
    let second = server.create_connection("second", document.clone()).await.url;
    assert!(reads(&shop.alice.agent(&second), &kept).await);
    for name in ["bob", "admin"] {
        let other =
            if name == "bob" { server.add_user(name).await } else { server.person(name).await };
        assert!(!reads(&other.agent(&shop.url), &kept).await);
        assert_eq!(other.account().await.rest().get(&format!("{FILES}/{kept}")).await.status, 404);
    }

    server.cli(["project", "create", "far"]).await.unwrap();
    let far = server.in_project("far").create_connection("shop", document).await.url;
    let admin = server.person("admin").await;
    let admins = handle(&admin.agent(&shop.url).call("listOrders", json!({"store": "a"})).await);
    assert!(!reads(&admin.agent(&far), &admins).await);

    let limited = async |to| {
        let made = server
            .command(["key", "create", "--user", "alice", "--server", to, "--json"])
            .run()
            .await;
        server.with_key(made.stdout.parse::<serde_json::Value>().unwrap()["key"].as_str().unwrap())
    };
    let (for_shop, for_second) = (limited("shop").await, limited("second").await);
    let uploaded = upload(&for_second, "a.txt", "text").await;
    assert!(
        reads(&for_shop.agent(&shop.url), &kept).await
            && reads(&for_second.agent(&second), &uploaded).await
    );
    assert!(
        !reads(&for_second.agent(&second), &kept).await
            && !reads(&for_shop.agent(&shop.url), &uploaded).await
    );
    assert_eq!(for_second.rest().get(FILES).await.json().as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_handle_ends_with_its_grant_or_its_connection() {
    let (shop, kept) = keeping(launch()).await;
    let second = shop
        .server
        .create_connection("second", shop.document(&json!({"keep_replies": true})))
        .await;
    let agent = shop.alice.agent(&second.url);
    for disabled in [true, false] {
        shop.change(json!({"keep_replies": true, "disabled": disabled})).await;
        assert_eq!(reads(&agent, &kept).await, !disabled);
    }
    shop.server.cli(["connection", "revoke", "shop"]).await.unwrap();
    assert!(!reads(&agent, &kept).await);

    let of_second = handle(&agent.call("listOrders", json!({"store": "a"})).await);
    shop.server.cli(["connection", "delete", "second"]).await.unwrap();
    assert!(!reads(&shop.agent, &of_second).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_handle_works_on_every_replica() {
    let (shop, kept) = keeping(launch().postgres()).await;
    let replica = shop.server.replica().start().await;
    let url = shop.url.replace(shop.server.url(), replica.url());
    assert!(reads(&replica.with_key(&shop.alice.agent_key).agent(&url), &kept).await);
}

#[tokio::test]
async fn a_download_is_an_attachment_in_the_portal_too() {
    let shop = Shop::open(json!({})).await;
    let agent = shop.server.with_key(&shop.alice.agent_key);
    let sent = agent.rest().post(&format!("{FILES}?name=../%3Cb%3E%22%0D%0Aé.html"));
    let uploaded = sent.body("text/html", "<script>1</script>").await.success().json();
    assert_eq!(uploaded["name"], "<b>\"é.html");

    let browser = shop.alice.browser().await;
    let link = browser.open("/account").await.attributes("#files a", "href").remove(0);
    let by_key = agent.rest().get(&format!("{FILES}/{}", uploaded["handle"].as_str().unwrap()));
    for saved in [browser.open(&link).await, by_key.await] {
        assert_eq!(saved.body, "<script>1</script>");
        assert_says(
            saved.header("content-disposition").unwrap(),
            &["attachment; filename=\"_b___.html\""],
        );
        assert_eq!(saved.header("x-content-type-options"), Some("nosniff"));
    }
    assert_eq!(shop.server.add_user("bob").await.browser().await.open(&link).await.status, 404);
    let audit = json!(shop.audit(&["--user", "alice"]).await).to_string();
    assert_says(&audit, &["file.upload", "file.download"]);
}
