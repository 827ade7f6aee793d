//! How an end user's grant comes to be, and how it cannot.

use futures_util::future::join_all;
use serde_json::json;

use super::{Backend, RETURN_URL, Shop, note, who};

#[tokio::test]
async fn an_end_user_consents_approves_and_writes_without_signing_in() {
    let shop = Shop::start().await;
    let (backend, agent) = (&shop.backend, shop.agent("17", "notes").await);
    let create = || agent.call("createNote", note());

    let asked = create().await;
    assert_eq!(asked.error_code(), "consent_required");
    let page = shop.server.browser().open(asked.url()).await.success();
    assert!(
        page.text().contains("to shop") && page.text().contains(shop.sample.url()),
        "{}",
        page.text()
    );
    assert_eq!(page.attributes("a", "href"), [""; 0]);

    let id = shop.consent(asked.url(), "alice").await;
    assert_eq!(create().await.error_code(), "consent_required");
    assert_eq!(backend.get("/users/17").await.json()["grants"][0]["state"], "unconfirmed");
    assert_eq!(backend.confirm(&id, "17").await.json()["grants"][0]["state"], "connected");
    assert_eq!(backend.confirm(&id, "17").await.status, 404);

    let waiting = create().await;
    assert_eq!(waiting.error_code(), "approval_required");
    assert!(!waiting.text().contains("http"), "{waiting:?}");
    let approval = backend.pending("17").await[0].take();
    assert_eq!(backend.pending("18").await, json!([]));
    assert_eq!(backend.approve(&approval, "18").await.status, 404);
    backend.approve(&approval, "17").await.success();
    assert_eq!(create().await.json()["owner"], "alice");

    let audit = shop.server.cli(["audit", "list"]).await.unwrap().to_string();
    assert!(audit.contains("(default/shop) 17") && !audit.contains(&id), "{audit}");
    assert_eq!(shop.server.leaks(shop.sample.secrets()).await, [""; 0]);
    // Each is shown once, to the one whom it is for.
    assert_eq!(shop.server.leaks([id, backend.key.clone()]).await.len(), 2);
}

#[tokio::test]
async fn a_forwarded_link_puts_no_account_under_anyones_id() {
    let shop = Shop::start().await;
    let other = Backend::create(&shop.server, &["other"]).await;
    let link = shop.backend.link("sender", "notes").await;
    let id = shop.consent(&link, "alice").await;

    assert_eq!(other.confirm(&id, "sender").await.status, 404);
    assert_eq!(shop.backend.confirm(&id, "receiver").await.status, 403);
    assert_eq!(shop.backend.confirm(&id, "sender").await.status, 404);
    assert_eq!(shop.server.browser().open(&link).await.status, 404);
    for user in ["sender", "receiver"] {
        let asked = shop.agent(user, "notes").await.call("whoAmI", json!({})).await;
        assert_eq!(asked.error_code(), "consent_required");
    }
}

#[tokio::test]
async fn revoking_ends_a_consent_that_has_yet_to_be_confirmed() {
    let shop = Shop::start().await;
    let id = shop.consent(&shop.backend.link("17", "notes").await, "alice").await;
    shop.backend.send("DELETE", "/users/17/grants/notes", json!({})).await.success();
    assert_eq!(shop.backend.confirm(&id, "17").await.status, 404);
}

#[tokio::test]
async fn a_providers_reply_counts_only_in_the_browser_that_left() {
    let shop = Shop::start().await;
    let link = shop.backend.link("17", "notes").await;
    let browser = shop.server.browser().stopping_before("/oauth/callback");
    let callback = browser.consent_at_sample(&link, "alice").await.location().unwrap();

    assert_eq!(shop.server.browser().open(callback.as_str()).await.status, 404);
    assert_eq!(shop.backend.get("/users/17").await.json()["grants"], json!([]));
}

#[tokio::test]
async fn a_providers_reply_cannot_be_replayed_faster_than_the_links_rate() {
    let shop = Shop::start().await;
    let link = shop.backend.link("17", "notes").await;
    let browser = shop.server.browser().stopping_before("/oauth/callback");
    let callback = browser.consent_at_sample(&link, "alice").await.location().unwrap();

    let replies = join_all((0..60).map(|_| browser.client().get(callback.as_str()).into_future()));

    assert!(replies.await.iter().any(|reply| reply.status == 429));
}

#[tokio::test]
async fn a_link_is_for_end_users_or_for_accounts_and_returns_only_where_registered() {
    let shop = Shop::start().await;
    let admin = shop.server.person("admin").await.browser().await;
    let link = shop.backend.link("17", "notes").await;
    assert_eq!(admin.open(&link.replace("/connect/", "/consent/")).await.status, 403);
    let own = shop.server.cli(["connection", "consent", "notes"]).await.unwrap();
    let own = own["url"].as_str().unwrap().replace("/consent/", "/connect/");
    assert_eq!(shop.server.browser().open(&own).await.status, 404);

    let elsewhere =
        json!({"user": "17", "connection": "notes", "return_url": format!("{RETURN_URL}/x")});
    assert_eq!(shop.backend.send("POST", "/consent-links", elsewhere).await.status, 400);
    let browser = shop.server.browser().stopping_before("/connected");
    let declined = browser.submit(browser.open(&link).await.press("Cancel")).await;
    assert_eq!(declined.location().unwrap().as_str(), format!("{RETURN_URL}?error=access_denied"));
}

#[tokio::test]
async fn an_app_without_a_page_is_given_a_code_for_a_typed_key() {
    let shop = Shop::without_a_page().await;

    let browser = shop.server.browser();
    let page = browser.open(&shop.backend.link("17", "keyed").await).await;
    let form = page.press("Allow").set("api_key", &shop.sample.api_key("bob"));
    let code = browser.submit(form).await.success().texts("code").remove(0);
    shop.backend.confirm(&code.to_lowercase(), "17").await.success();
    assert_eq!(who(&shop.agent("17", "keyed").await).await, "bob");

    let key = json!({"secrets": {"api_key": shop.sample.api_key("alice")}});
    shop.backend.send("PUT", "/users/18/grants/keyed", key).await.success();
    assert_eq!(who(&shop.agent("18", "keyed").await).await, "alice");
}

#[tokio::test]
async fn an_imported_token_works_until_it_is_revoked_or_the_origin_changes() {
    let shop = Shop::start().await;
    let (path, agent) = ("/users/17/grants/notes", shop.agent("17", "notes").await);
    let import = |grant| shop.backend.send("PUT", path, grant);
    let held = json!({"access_token": shop.sample.bearer_token("alice")});
    let refused = [
        json!({}),
        json!({"secrets": {"token": "x"}}),
        json!({"access_token": shop.backend.key}),
        json!({"access_token": "x", "base_url": "https://elsewhere.example"}),
    ];
    for grant in refused {
        assert_eq!(import(grant).await.status, 400);
    }

    import(held.clone()).await.success();
    assert_eq!(who(&agent).await, "alice");
    shop.backend.send("DELETE", path, json!({})).await.success();
    assert_eq!(agent.call("whoAmI", json!({})).await.error_code(), "consent_required");

    import(held).await.success();
    let moved = connectory_testbed::Sample::start().await.unwrap();
    shop.server.update_connection("notes", json!({
        "connector": "notes", "base_url": moved.url(), "actions": ["*"],
        "auth": {"kind": "oauth2", "client_id": "another", "client_secret": "another-secret"},
    })).await;
    assert_eq!(agent.call("whoAmI", json!({})).await.error_code(), "consent_required");
}

#[tokio::test]
async fn foundrys_consent_links_take_an_object_id_for_an_end_user() {
    let shop = Shop::start().await;
    let ask = |project: &str| {
        let path = format!(
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.CognitiveServices/accounts/a\
             /projects/{project}/connections/notes/listConsentLinks?api-version=1"
        );
        shop.backend.client.post(&path).json(&json!({"parameters": [{"objectId": "17"}]}))
    };
    assert_eq!(ask("other").await.status, 403);
    let offered = ask("default").await.success().json()["value"][0].take();
    assert_eq!(offered["status"], "Unauthenticated");
    let id = shop.consent(offered["link"].as_str().unwrap(), "alice").await;
    shop.backend.confirm(&id, "17").await.success();
    assert_eq!(ask("default").await.json()["value"][0]["status"], "Connected");
}
