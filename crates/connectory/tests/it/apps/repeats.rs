//! An end user's form, sent again.

use super::{Shop, who};

#[tokio::test]
async fn a_repeated_form_leaves_one_code_and_a_stale_one_replaces_no_grant() {
    let shop = Shop::without_a_page().await;
    let browser = shop.server.browser();
    let page = browser.open(&shop.backend.link("17", "keyed").await).await;
    let allow = |key: &str| browser.submit(page.press("Allow").set("api_key", key));
    let key = shop.sample.api_key("bob");

    assert_eq!(allow("").await.texts("[role=alert]"), ["API key: This is required."]);
    let (first, second) = (allow(&key).await.texts("code"), allow(&key).await.texts("code"));

    assert_eq!(shop.backend.confirm(&first[0], "17").await.status, 404);
    shop.backend.confirm(&second[0], "17").await.success();
    assert_eq!(allow(&shop.sample.api_key("alice")).await.status, 404);
    assert_eq!(who(&shop.agent("17", "keyed").await).await, "bob");
}
