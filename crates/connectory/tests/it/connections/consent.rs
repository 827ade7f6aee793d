//! Consent links and callbacks: what they show, and for whom they work.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::provider::{Provider, callback, parameter};
use super::{assert_refused, consent_with_code, status};

#[tokio::test]
async fn the_page_names_the_terms_and_the_provider_gets_pkce() {
    let provider = Provider::start().await;
    let asked = provider.call().await;
    let page = provider.browser.open(asked.url()).await.success();
    for term in ["Recorder", "files.read", "mail.read", provider.service.url()] {
        assert!(page.text().contains(term), "{term} is not in {page}");
    }

    let authorize = provider.browser.confirm(asked.url()).await.url;
    provider.browser.open(&callback(&authorize)).await.success();
    assert_eq!(parameter(&authorize, "scope"), "files.read mail.read");
    assert_eq!(parameter(&authorize, "code_challenge_method"), "S256");
    let verifier = provider.tokens.last().form("code_verifier").unwrap();
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
    assert_eq!(parameter(&authorize, "code_challenge"), challenge);
    assert!((43..=128).contains(&verifier.len()));
}

#[tokio::test]
async fn the_page_names_scopes_that_the_authorize_url_brings_along() {
    let provider = Provider::start().await;
    let mut document = provider.document.clone();
    let url = format!("{}/authorize?scope=mail.send&user_scope=chat.write", provider.tokens.url());
    (document["auth"]["authorize_url"], document["auth"]["scopes"]) = (url.into(), json!([]));
    provider.server.update_connection("api", document).await;

    let page = provider.browser.open(provider.call().await.url()).await.success();
    assert!(page.text().contains("mail.send") && page.text().contains("chat.write"), "{page}");
}

#[tokio::test]
async fn a_link_and_its_callback_work_for_one_user_and_once() {
    let provider = Provider::start().await;
    let bob = provider.server.add_user("bob").await.browser().await;
    let asked = provider.call().await;
    let form = provider.browser.open(asked.url()).await.form();
    let callback = callback(&provider.browser.confirm(asked.url()).await.url);

    for other in [&bob, &provider.server.browser()] {
        for page in [other.open(asked.url()).await, other.submit(form.clone()).await] {
            assert!(!page.text().contains("files.read"), "{page}");
        }
        other.open(&callback).await;
    }
    assert_eq!(bob.open(asked.url()).await.status, 403);
    assert_eq!(provider.tokens.requests("*").len(), 1, "only alice has been to the provider");
    assert_eq!(provider.call().await.error_code(), "consent_required");

    provider.browser.open(&callback).await.success();
    assert_eq!(provider.browser.open(&callback).await.status, 404);
    assert_eq!(provider.tokens.requests("/token").len(), 1);
}

#[tokio::test]
async fn a_refusal_or_another_providers_reply_redeems_nothing() {
    let provider = Provider::start().await;
    for extra in ["&error=access_denied", "&iss=https://other.example"] {
        let authorize = provider.browser.confirm(provider.call().await.url()).await.url;
        assert_eq!(provider.browser.open(&(callback(&authorize) + extra)).await.status, 403);
    }
    assert!(provider.tokens.requests("/token").is_empty());
}

#[tokio::test]
async fn a_link_that_is_over_offers_a_fresh_one_and_status_follows_the_grant() {
    let provider = Provider::start().await;
    let (server, browser) = (&provider.server, &provider.browser);
    let alice = server.with_key(&server.create_key("alice", "api").await);
    let hers = async || alice.cli(["connection", "show", "api"]).await.unwrap()["status"].take();
    let asked = provider.call().await;
    assert_eq!(hers().await, "Unauthenticated");
    consent_with_code(browser, asked.url()).await.success();
    assert_eq!(hers().await, "Connected");
    assert_eq!(status(server, "api").await, "Unauthenticated");

    let revoke = || server.cli(["connection", "revoke", "api", "--user", "alice"]);
    revoke().await.unwrap();
    assert_refused(revoke().await, &["no such grant"]);
    assert_eq!(hers().await, "Unauthenticated");
    assert_eq!(provider.call().await.error_code(), "consent_required");

    assert!(browser.open(asked.url()).await.text().contains("expired"));
    let fresh = browser.confirm(asked.url()).await.url;
    assert_ne!(fresh.as_str(), asked.url());
    consent_with_code(browser, fresh.as_str()).await.success();
    assert_eq!(provider.token_in_use().await, "access-token-2");
}
