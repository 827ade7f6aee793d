use connectory_testbed::{Engine, Shop};
use serde_json::json;

use super::shop;
use crate::start;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn four_steps_lead_from_a_url_to_a_statement_that_the_database_has_checked() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    shop.make_privileged().await;
    let admin = server.person("admin").await;
    let browser = admin.browser().await;
    let page = browser.open("/projects/default/connect/postgres").await.success();
    let form = page.press("Connect").set("name", "shop").set("base_url", &shop.url());
    let form = form.set("secrets.username", &shop.name).set("secrets.password", Shop::PASSWORD);
    let checked = browser.submit(form).await.success();
    let page = browser.open(&checked.link("Select actions")).await.success();

    let editor = browser.submit(page.press("Write a statement").with("selected", "query")).await;
    let form = editor.press("Check it").set("name", "orders_of").set("does", "read");
    let form = form.set("parameters", "customer = string");
    let misspelt = "select id from orders\r\nwhere customer = :customer and idd > 0";
    let editor = browser.submit(form.set("text", misspelt)).await;
    assert!(editor.texts("#h-text")[0].contains("position 54"), "{}", editor.text());
    let delete = "delete from orders where customer = :customer";
    let editor = browser.submit(editor.press("Keep this statement").set("text", delete)).await;
    assert!(editor.texts("#h-text")[0].contains("read-only"), "{}", editor.text());
    let editor = browser.submit(editor.press("Check it").set("does", "write")).await.success();
    assert!(editor.text().contains("found nothing wrong"));
    assert_eq!(shop.sql("select count(*) from orders").await, "3");

    let select = "select id from orders where customer = :customer";
    let form = editor.press("Keep this statement").set("text", select).set("does", "read");
    let page = browser.submit(form).await.success();
    let editor = browser.submit(page.press("Edit")).await.success();
    assert_eq!(editor.press("Check it").value("parameters"), Some("customer = string"));
    let page = browser.submit(editor.press("Keep this statement").set("name", "ids_of")).await;
    let review = browser.submit(page.press("Review")).await.success();
    assert!(review.texts(".note")[0].contains("is a superuser"), "{}", review.text());
    browser.submit(review.press("Add tool")).await.success();

    let agent = admin.agent("/projects/default/connections/shop/mcp");
    assert_eq!(agent.tool_names().await, ["query", "ids_of", "read_reply"]);
    assert_eq!(agent.call("ids_of", json!({"customer": "bo"})).await.json()["rows"], json!([[3]]));

    let page = browser.open("/projects/default/connections/shop/actions").await;
    let editor = browser.submit(page.press("Edit")).await;
    let page = browser.submit(editor.press("Remove it")).await;
    browser
        .submit(browser.submit(page.press("Review")).await.press("Save changes"))
        .await
        .success();
    assert_eq!(agent.tool_names().await, ["query", "read_reply"]);
}
