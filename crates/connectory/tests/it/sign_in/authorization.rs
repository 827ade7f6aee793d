//! From a 401 to a code: metadata, and the page on which a person authorises a client.

use serde_json::json;

use super::app::{App, REDIRECT_URI, STATE};
use super::{Scene, parameter, status_at, text};
use crate::start;

#[tokio::test]
async fn a_401_leads_to_the_metadata_whether_or_not_the_server_exists() {
    let server = start().await;
    let (http, url) = (server.anonymous(), format!("{}/projects/p/toolboxes/t/mcp", server.url()));

    let refused = http.post(&url).json(&json!({})).await;
    assert_eq!(refused.status, 401);
    let named = refused.header("www-authenticate").unwrap().split('"').nth(1).unwrap();
    let resource = http.get(named).await.success().json();
    assert_eq!(resource["resource"], url);
    assert_eq!(resource["authorization_servers"], json!([server.url()]));

    let metadata = http.get("/.well-known/oauth-authorization-server").await.success().json();
    assert_eq!(metadata["issuer"], server.url());
    assert_eq!(metadata["code_challenge_methods_supported"], json!(["S256"]));
    assert_eq!(http.get("/.well-known/openid-configuration").await.status, 404);

    for open in [named, text(&metadata, "token_endpoint"), text(&metadata, "registration_endpoint")]
    {
        let preflight = http.request("OPTIONS", open).header("origin", "https://app.example").await;
        assert_eq!(preflight.success().header("access-control-allow-origin"), Some("*"));
    }
}

#[tokio::test]
async fn a_client_signs_in_at_foundrys_path_and_is_told_of_a_bad_token() {
    let Scene { server, one, browser, .. } = &Scene::start().await;
    let (http, url) = (server.anonymous(), one.replace("/projects/", "/api/projects/"));

    let (bare, stale) = (http.post(&url), http.post(&url).header("authorization", "Bearer stale"));
    let (bare, stale) = (bare.await, stale.await);
    let [bare, stale] = [&bare, &stale].map(|it| it.header("www-authenticate").unwrap());
    assert_eq!(stale, format!("{bare}, error=\"invalid_token\""));
    assert_eq!(http.get(bare.split('"').nth(1).unwrap()).await.json()["resource"], url);

    let tokens = App::register(server, &url).await.tokens(browser).await;
    assert_eq!(status_at(server, text(&tokens, "access_token"), &url).await, 200);
}

#[tokio::test]
async fn a_person_is_asked_once_for_what_the_page_names() {
    let scene = Scene::start().await;
    let (app, browser) = (scene.app().await, &scene.browser);
    let path = app.authorize_path(&[]);

    let stranger = scene.server.browser().open(&path).await;
    assert!(stranger.status == 401 && stranger.text().contains("sign-in link"), "{stranger}");

    let page = browser.open(&path).await.success();
    for named in ["Desk <b>app</b>", "app.example", &scene.one, "alice"] {
        assert!(page.text().contains(named), "{named} is not in {page}");
    }
    assert_eq!(page.form().buttons(), ["Allow", "Deny"]);
    assert_eq!(page.header("x-frame-options"), Some("DENY"));

    let denied = browser.submit(page.press("Deny")).await.location().unwrap();
    assert_eq!([parameter(&denied, "error"), parameter(&denied, "code")], ["access_denied", ""]);

    let back = browser.confirm(&path).await.location().unwrap();
    assert!(back.as_str().starts_with(REDIRECT_URI));
    assert_eq!([parameter(&back, "state"), parameter(&back, "iss")], [STATE, scene.server.url()]);

    assert_ne!(parameter(&browser.open(&path).await.location().unwrap(), "code"), "");
    let bob = scene.server.add_user("bob").await.browser().await;
    bob.open(&path).await.success();
    browser.open(&scene.app().await.authorize_path(&[])).await.success();
    for change in [("resource", scene.two.as_str()), ("redirect_uri", "desk://app/back")] {
        browser.open(&app.authorize_path(&[change])).await.success();
    }
}

#[tokio::test]
async fn only_the_page_itself_can_answer() {
    let scene = Scene::start().await;
    let path = scene.app().await.authorize_path(&[]);
    let page = scene.browser.open(&path).await;

    let foreign = scene.browser.submit(page.form().sent_from("https://app.example")).await;
    assert_eq!(foreign.status, 403);
    assert_eq!(scene.browser.submit(page.form().without("form_token")).await.status, 403);

    let bob = scene.server.add_user("bob").await.browser().await;
    let alices = page.form().value("request").unwrap().to_owned();
    assert_eq!(bob.submit(bob.open(&path).await.form().set("request", &alices)).await.status, 400);
    assert_eq!(scene.server.cli(["client", "list"]).await.unwrap(), json!([]));
}

#[tokio::test]
async fn a_bad_client_or_redirect_uri_gets_a_page_and_no_redirect() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    for change in [
        ("client_id", "nobody"),
        ("client_id", "a\0b"),
        ("redirect_uri", ""),
        ("redirect_uri", "https://other.example/back"),
        ("redirect_uri", "https://app.example/back/more"),
        ("redirect_uri", "https://app.example:8443/back"),
        ("redirect_uri", "https://app.example/back?more"),
        ("redirect_uri", "http://127.0.0.1:1/other"),
        ("redirect_uri", "http://127.0.0.1:1@other.example/back"),
        ("redirect_uri", "http://127.0.0.1.other.example/back"),
    ] {
        let reply = scene.browser.client().get(&app.authorize_path(&[change])).await;
        assert!(reply.status == 400 && reply.header("location").is_none(), "{change:?}: {reply}");
    }
}

#[tokio::test]
async fn other_faults_get_a_page_from_which_the_person_may_tell_the_client() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let missing = scene.one.replace("/one/", "/three/");
    for (change, error) in [
        (("response_type", "token"), "unsupported_response_type"),
        (("code_challenge", ""), "invalid_request"),
        (("code_challenge_method", "plain"), "invalid_request"),
        (("code_challenge_method", ""), "invalid_request"),
        (("resource", scene.server.url()), "invalid_target"),
        (
            ("resource", "https://other.example/projects/default/connections/one/mcp"),
            "invalid_target",
        ),
        (("resource", &missing), "invalid_target"),
    ] {
        let path = app.authorize_path(&[change]);
        let page = scene.browser.open(&path).await;
        assert_eq!(page.status, 400, "{page}");
        let back = page.link("Return to app.example").parse().unwrap();
        assert_eq!([parameter(&back, "error"), parameter(&back, "state")], [error, STATE]);
        assert_eq!(scene.server.browser().open(&path).await.location(), None);
    }
}

#[tokio::test]
async fn a_loopback_redirect_may_use_any_port() {
    let scene = Scene::start().await;
    let (app, browser) = (scene.app().await, scene.browser.stopping_before("/back"));
    let changed = [("redirect_uri", "http://127.0.0.1:49152/back")];

    let back = browser.confirm(&app.authorize_path(&changed)).await.location().unwrap();
    assert_eq!(back.port(), Some(49152));
    let tokens = app.redeem(&parameter(&back, "code"), &changed).await.success().json();
    assert_eq!(status_at(&scene.server, text(&tokens, "access_token"), &scene.one).await, 200);
}

#[tokio::test]
async fn the_person_chooses_the_server_for_a_client_that_names_none() {
    let scene = Scene::start().await;
    scene.server.cli(["project", "create", "other"]).await.unwrap();
    let document = json!({"connector": "things", "actions": ["list"]});
    scene.server.in_project("other").create_connection("theirs", document).await;
    let (app, browser) = (scene.app().await, &scene.browser);
    let path = app.authorize_path(&[("resource", "")]);

    let page = browser.open(&path).await.success();
    assert_eq!(page.texts("option"), ["Choose a server", "default/one", "default/two"]);
    assert_eq!(browser.submit(page.form()).await.status, 400);
    let foreign = page.form().set("server", "/projects/other/connections/theirs/mcp");
    assert_eq!(browser.submit(foreign).await.status, 404);
    let chosen = page.form().set("server", "/projects/default/connections/two/mcp");
    let code = parameter(&browser.submit(chosen).await.location().unwrap(), "code");

    let tokens = app.redeem(&code, &[("resource", "")]).await.success().json();
    assert_eq!(status_at(&scene.server, text(&tokens, "access_token"), &scene.two).await, 200);
    assert!(!scene.takes(&tokens).await);
}

#[tokio::test]
async fn a_resource_may_be_repeated_but_not_contradicted() {
    let scene = Scene::start().await;
    let (app, one) = (scene.app().await, ("resource", scene.one.as_str()));

    let both = app.authorize_path(&[one, ("resource", &scene.two)]);
    assert!(scene.browser.open(&both).await.text().contains("two values"));
    let back = scene.browser.confirm(&app.authorize_path(&[one, one])).await.location().unwrap();
    let tokens = app.redeem(&parameter(&back, "code"), &[one, one]).await.success().json();
    assert!(scene.takes(&tokens).await);
}

#[tokio::test]
async fn a_sign_in_link_leads_back_to_the_page_that_asked_for_it() {
    let scene = Scene::start().await;
    let (path, browser) = (scene.app().await.authorize_path(&[]), scene.server.browser());
    let account = scene.browser.open("/account").await;
    let shown = scene.browser.submit(account.press("Sign in another browser")).await;
    let link = shown.texts("#sign-in-link code").remove(0);

    let pasted = browser.open(&path).await.press("Continue").set("link", &format!(" {link} "));
    let offer = browser.submit(pasted).await.success();
    let page = browser.submit(offer.form()).await.success();

    assert_eq!(page.form().buttons(), ["Allow", "Deny"]);
    let astray = scene.server.browser();
    astray.open("//other.example/").await;
    assert_eq!(astray.confirm(&scene.alice.sign_in_link().await).await.success().url.path(), "/");
}

#[tokio::test]
async fn someone_outside_the_project_gets_a_page_that_says_so() {
    let scene = Scene::on(crate::start().await).await;
    let app = scene.app().await;
    scene.server.cli(["project", "create", "other"]).await.unwrap();
    let outsider = scene.server.in_project("other").add_user("olga").await.browser().await;

    let page = outsider.open(&app.authorize_path(&[])).await;

    assert_eq!(page.location(), None);
    assert_eq!(page.texts("h1"), ["This client cannot be authorised"], "{page}");
}
