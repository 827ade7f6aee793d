//! The three ways in which a client becomes known, and the limits on strangers.

use connectory_testbed::{Answer, Recorder};
use serde_json::json;

use super::app::{App, REDIRECT_URI, refusal};
use super::{Scene, parameter, text};
use crate::start;

#[tokio::test]
async fn unsound_metadata_is_refused_with_the_codes_of_the_rfc() {
    let server = start().await;
    let register = || server.anonymous().post("/oauth/register");
    for uri in [
        "http://app.example/back",
        "javascript:alert(1)",
        "https://app.example/back#part",
        "https://user@app.example/back",
        "http://localhost.app.example/back",
        "/back",
    ] {
        let reply = register().json(&json!({"redirect_uris": [uri]})).await;
        assert_eq!(refusal(&reply), "400 invalid_redirect_uri", "{uri}");
    }
    assert_eq!(refusal(&register().json(&json!({})).await), "400 invalid_redirect_uri");
    for (name, value) in [
        ("grant_types", json!(["client_credentials"])),
        ("token_endpoint_auth_method", json!("private_key_jwt")),
        ("client_name", json!("n".repeat(201))),
        ("client_name", json!(7)),
    ] {
        let reply = register().json(&json!({"redirect_uris": [REDIRECT_URI], name: value})).await;
        assert_eq!(refusal(&reply), "400 invalid_client_metadata", "{name}");
    }
    let large = json!({"redirect_uris": [REDIRECT_URI], "logo_uri": "a".repeat(20_000)});
    assert_eq!(register().json(&large).await.status, 413);
}

#[tokio::test]
async fn a_flood_is_throttled_and_stops_no_refresh() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let tokens = app.tokens(&scene.browser).await;
    for path in ["/oauth/register", "/oauth/token"] {
        let mut replies = Vec::new();
        while replies.len() < 2000 && !replies.contains(&429) {
            replies.push(app.http.post(path).await.status.as_u16());
        }
        assert_eq!(replies.last(), Some(&429), "{path}");
    }
    app.refresh(&tokens, &[]).await.success();
}

#[tokio::test]
async fn a_client_with_a_secret_must_present_it() {
    let scene = Scene::start().await;
    let metadata = json!({"redirect_uris": [REDIRECT_URI], "token_endpoint_auth_method": "client_secret_basic"});
    let own = scene.server.anonymous().post("/oauth/register").json(&metadata).await.json();
    let register = ["client", "register", "Desk", "--redirect-uri", REDIRECT_URI, "--confidential"];
    assert!(scene.alice.account().await.cli(register).await.unwrap_err().contains("admin"));
    let by_admin = scene.server.cli(register).await.unwrap();

    for registered in [own, by_admin] {
        let (id, secret) = (text(&registered, "client_id"), text(&registered, "client_secret"));
        let app = App::new(&scene.server, id, &scene.one);
        let code = app.code(&scene.browser).await;
        assert_eq!(refusal(&app.redeem(&code, &[]).await), "401 invalid_client");
        assert_eq!(
            refusal(&app.redeem(&code, &[]).basic_auth(id, "no").await),
            "401 invalid_client"
        );

        let redeemed = app.redeem(&code, &[("client_id", "")]).basic_auth(id, secret).await;
        let tokens = redeemed.success().json();
        assert_eq!(
            refusal(&app.refresh(&tokens, &[("client_id", "")]).await),
            "401 invalid_client"
        );
        let tokens = app.refresh(&tokens, &[("client_secret", secret)]).await.success().json();
        assert!(scene.takes(&tokens).await);

        let listed = scene.server.cli(["client", "registered"]).await.unwrap().to_string();
        assert!(listed.contains(id) && !listed.contains(secret));
        scene.server.cli(["client", "unregister", id]).await.unwrap();
        assert!(!scene.takes(&tokens).await);
    }
}

#[tokio::test]
async fn a_metadata_document_is_fetched_only_from_where_egress_permits() {
    let (scene, host) = (Scene::start().await, Recorder::start().await);
    let url = format!("{}/client.json", host.url());
    let document =
        json!({"client_id": url, "client_name": "Desk", "redirect_uris": [REDIRECT_URI]});
    host.always("/client.json", Answer::json(&document));
    let app = App::new(&scene.server, &url, &scene.one);
    let path = app.authorize_path(&[]);

    assert_eq!(scene.browser.open(&path).await.status, 400);
    let over_tls = app.authorize_path(&[("client_id", &url.replace("http:", "https:"))]);
    assert!(scene.browser.open(&over_tls).await.text().contains("refused"));
    scene.server.cli(["origin", "add", host.url()]).await.unwrap();
    assert_eq!(scene.server.browser().open(&path).await.status, 401);
    assert!(host.requests("*").is_empty());

    for (name, value, complaint) in [
        ("client_id", json!("https://other.example/client.json"), "its own URL"),
        ("redirect_uris", json!(["https://other.example/back"]), "redirect URI"),
        ("token_endpoint_auth_method", json!("client_secret_basic"), "auth_method"),
        ("logo_uri", json!("a".repeat(20_000)), "16 KiB"),
    ] {
        let mut unsound = document.clone();
        unsound[name] = value;
        host.queue("/client.json", Answer::json(&unsound));
        let page = scene.browser.open(&path).await;
        assert!(page.status == 400 && page.text().contains(complaint), "{page}");
    }
    let tokens = app.tokens(&scene.browser).await;
    assert!(scene.takes(&app.refresh(&tokens, &[]).await.success().json()).await);
}

#[tokio::test]
async fn a_client_signs_in_though_its_metadata_document_cannot_be_fetched() {
    let (scene, host) = (Scene::start().await, Recorder::start().await);
    let (url, browser) = (format!("{}/client.json", host.url()), &scene.browser);
    scene.server.cli(["origin", "add", host.url()]).await.unwrap();
    host.always("/client.json", Answer::empty(403));
    let app = App::new(&scene.server, &url, &scene.one);

    let elsewhere = browser.open(&app.authorize_path(&[])).await;
    assert!(elsewhere.status == 400 && elsewhere.text().contains("An admin can register"));
    let local = [("redirect_uri", "http://127.0.0.1:1/back")];
    for _asked_each_time in 0..2 {
        let page = browser.open(&app.authorize_path(&local)).await.success();
        assert!(page.text().contains("Nobody has checked"), "{page}");
        let back = browser.stopping_before("/back").submit(page.form()).await.location().unwrap();
        assert!(scene.takes(&app.redeem(&parameter(&back, "code"), &local).await.json()).await);
    }

    let document = json!({"client_id": url, "redirect_uris": [REDIRECT_URI]});
    host.queue("/client.json", Answer::json(&document));
    browser.open(&app.authorize_path(&[])).await.success();
    assert!(scene.takes(&app.tokens(browser).await).await, "the last good copy serves");
    assert_eq!(browser.open(&app.authorize_path(&local)).await.status, 400);
    host.always("/client.json", Answer::empty(410));
    assert_eq!(browser.open(&app.authorize_path(&[])).await.status, 400);

    let register = ["client", "register", "Desk", "--redirect-uri", REDIRECT_URI];
    scene.server.command(register).args(["--client-id", &url]).json().await.unwrap();
    assert!(scene.takes(&app.tokens(browser).await).await);
}
