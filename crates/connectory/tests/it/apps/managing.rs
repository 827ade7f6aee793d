//! Apps through the CLI, `apply` and the portal.

use serde_json::json;

use super::{Backend, RETURN_URL, Shop, status_at_mcp, who};
use crate::connections::assert_refused;

#[tokio::test]
async fn a_wrong_setting_or_role_is_refused_by_name() {
    let shop = Shop::start().await;
    let not_png = shop.server.file("logo.png", "<svg/>");
    for (flag, value, phrase) in [
        ("--return-url", "http://shop.example.com/", "must be HTTPS"),
        ("--return-url", "https://shop.example.com/#x", "no fragment"),
        ("--server", "nots", "no connection or toolbox `nots`"),
        ("--logo", &not_png, "is a PNG"),
    ] {
        assert_refused(shop.server.cli(["app", "update", "shop", flag, value]).await, &[phrase]);
    }
    assert_refused(shop.server.cli(["app", "create", "shop"]).await, &["already exists"]);
    let member = shop.server.add_user("alice").await.account().await;
    assert_refused(member.cli(["app", "rotate", "shop"]).await, &["role manager"]);
    assert_refused(member.cli(["app", "users", "shop"]).await, &["role manager"]);
}

#[tokio::test]
async fn a_deleted_app_takes_everything_with_it() {
    let mut shop = Shop::start().await;
    let agent = shop.connected("17", "alice").await;
    assert_eq!(who(&agent).await, "alice");
    shop.server.cli(["app", "delete", "shop"]).await.unwrap();
    assert_eq!(shop.backend.get("/users").await.status, 401);

    shop.backend = Backend::create(&shop.server, &["shop"]).await;
    assert_eq!(status_at_mcp(&agent).await, 401);
    assert_eq!(shop.backend.get("/users").await.json()["users"], json!([]));
    let namesake = shop.agent("17", "notes").await;
    assert_eq!(namesake.call("whoAmI", json!({})).await.error_code(), "consent_required");
}

#[tokio::test]
async fn apply_makes_keeps_and_prunes_apps_as_export_writes_them() {
    let shop = Shop::start().await;
    let apps = json!({"bot": {"title": "Bot", "servers": ["notes"]}});
    let file = shop.server.file("apps.json", json!({ "apps": apps }).to_string());
    let plan = shop.server.cli(["apply", &file]).await.unwrap();
    assert_eq!(
        (&plan["changes"][0]["kind"], &plan["changes"][0]["name"]),
        (&json!("app"), &json!("bot"))
    );
    assert_eq!(shop.server.cli(["apply", &file]).await.unwrap()["changes"], json!([]));

    let exported = shop.server.cli(["export"]).await.unwrap()["projects"]["default"]["apps"].take();
    let expected = json!({"bot": {"title": "Bot", "servers": ["connection:notes"]}, "shop": {"return_urls": [RETURN_URL]}});
    assert_eq!(exported, expected);

    let empty = shop.server.file("empty.yaml", "apps:\n");
    shop.server.cli(["apply", &empty, "--prune"]).await.unwrap();
    assert_eq!(shop.server.cli(["app", "list"]).await.unwrap(), json!([]));
}

#[tokio::test]
async fn a_manager_makes_an_app_and_finds_an_end_user_in_the_portal() {
    let shop = Shop::start().await;
    let browser = shop.server.add_user_with_role("meg", "manager").await.browser().await;
    let form = browser.open("/projects/default/apps").await.press("Add app").set("name", "bot");
    let key = browser.submit(form).await.success().texts(".copyable code").remove(0);
    let backend = Backend::with_key(&shop.server, &json!(key));
    backend.token("<b>17", "notes").await.success();

    let page = browser.open("/projects/default/apps/bot?q=%3Cb%3E17").await.success();
    assert!(page.texts(".what strong").contains(&"<b>17".to_owned()), "{}", page.text());
    browser.submit(page.press("Save").set("title", "Bot")).await.success();
    assert_eq!(browser.submit(page.press("Save").set("title", "Stale")).await.status, 409);
    assert_eq!(
        shop.server.cli(["app", "show", "bot"]).await.unwrap()["document"],
        json!({"title": "Bot"})
    );
    browser.submit(page.press("Remove")).await.success();
    assert_eq!(backend.get("/users").await.json()["users"], json!([]));
}
