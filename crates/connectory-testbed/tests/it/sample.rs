use std::time::Duration;

use connectory_testbed::{Browser, Client, Reply, SAMPLE_CLIENT_ID, Sample};
use serde_json::json;

use crate::oauth::{App, CALLBACK, CALLBACK_PATH, VERIFIER, holder, parameter};

async fn start() -> (Sample, App, Browser) {
    let sample = Sample::start().await.unwrap();
    let app = App {
        id: SAMPLE_CLIENT_ID.to_owned(),
        secret: sample.client_secret(),
        authorize_url: sample.authorize_url(),
        token_url: sample.token_url(),
    };
    let browser = Browser::new(sample.url()).stopping_before(CALLBACK_PATH);
    (sample, app, browser)
}

async fn allow(app: &App, browser: &Browser, user: &str) -> Reply {
    browser.allow_at_sample(&browser.open(&app.link(CALLBACK)).await, user).await
}

async fn tokens(app: &App, browser: &Browser, user: &str) -> Reply {
    app.exchange(&allow(app, browser, user).await, VERIFIER).await.success()
}

#[tokio::test]
async fn each_lasting_secret_works_only_in_its_own_place() {
    let (sample, ..) = start().await;
    let (key, token, password) =
        (sample.api_key("alice"), sample.bearer_token("alice"), sample.password("alice"));
    let client = Client::new(sample.url());
    let me = || client.get("/me");
    sample.expire_access_tokens();

    for (request, auth) in [
        (me().header("x-api-key", &key), "api_key"),
        (client.with_bearer(&token).get("/me"), "bearer"),
        (me().basic_auth("alice", &password), "basic"),
    ] {
        assert_eq!(request.await.json(), json!({"user": "alice", "auth": auth}));
    }
    for request in [
        me(),
        me().header("x-api-key", &token),
        client.with_bearer(&key).get("/me"),
        me().basic_auth("bob", &password),
    ] {
        assert_eq!(request.await.status, 401);
    }
    assert_eq!(
        sample.secrets(),
        [sample.client_secret(), sample.api_key("alice"), token, password]
    );
}

#[tokio::test]
async fn notes_are_private_to_their_owner() {
    let (sample, ..) = start().await;
    let [alice, bob] = ["alice", "bob"]
        .map(|user| Client::new(sample.url()).with_bearer(&sample.bearer_token(user)));
    sample.add_note("alice", "Groceries", "Milk");

    let note = alice.post("/notes").json(&json!({"title": "Plan"})).await.success().json();
    assert_eq!(note, json!({"id": 2, "owner": "alice", "title": "Plan", "text": ""}));
    assert_eq!(alice.get("/notes/2").await.json(), note);
    assert_eq!(alice.get("/notes?q=Pla&limit=1").await.json(), json!([note]));

    assert_eq!(bob.get("/notes").await.json(), json!([]));
    assert_eq!(bob.get("/notes/2").await.status, 404);
    assert_eq!(bob.delete("/notes/2").await.status, 404);
    assert_eq!(alice.delete("/notes/2").await.status, 204);
    assert_eq!(sample.notes("alice").len(), 1);
}

#[tokio::test]
async fn the_served_definition_names_the_running_service() {
    let (sample, ..) = start().await;
    let served = Client::new("").get(&sample.definition_url()).await.body;
    assert!(served.contains(&format!("tokenUrl: {}\n", sample.token_url())), "{served}");
    assert!(served.contains(&format!("- url: {}\n", sample.url())), "{served}");
}

#[tokio::test]
async fn a_code_needs_its_verifier_and_works_once() {
    let (sample, app, browser) = start().await;
    let wrong = app.exchange(&allow(&app, &browser, "alice").await, "another verifier").await;
    assert_eq!(wrong.json()["error"], "invalid_grant");

    let redirect = allow(&app, &browser, "alice").await;
    let me = holder(sample.url(), &app.exchange(&redirect, VERIFIER).await).get("/me").await;
    assert_eq!(me.json(), json!({"user": "alice", "auth": "oauth2"}));
    assert_eq!(app.exchange(&redirect, VERIFIER).await.json()["error"], "invalid_grant");
}

#[tokio::test]
async fn consent_can_be_denied_and_never_leaves_loopback() {
    let (_sample, app, browser) = start().await;
    let denied = browser.submit(browser.open(&app.link(CALLBACK)).await.press("Deny")).await;
    assert_eq!(parameter(&denied, "error"), "access_denied");
    assert_eq!(browser.open(&app.link("https://elsewhere.example/")).await.status, 400);
}

#[tokio::test]
async fn a_refresh_token_outlives_expiry_and_works_once() {
    let (sample, app, browser) = start().await;
    let first = tokens(&app, &browser, "alice").await;
    sample.expire_access_tokens();
    assert_eq!(holder(sample.url(), &first).get("/me").await.status, 401);

    let second = app.refresh(&first).await;
    assert_eq!(holder(sample.url(), &second).get("/me").await.json()["user"], "alice");
    assert_eq!(app.refresh(&first).await.json()["error"], "invalid_grant");
    assert_eq!(sample.refresh_requests(), 2);

    sample.set_token_lifetime(Duration::ZERO);
    assert_eq!(holder(sample.url(), &app.refresh(&second).await).get("/me").await.status, 401);
}

#[tokio::test]
async fn revoking_ends_one_users_grant() {
    let (sample, app, browser) = start().await;
    let (alice, bob) = (tokens(&app, &browser, "alice").await, tokens(&app, &browser, "bob").await);
    sample.revoke("alice");
    assert_eq!(holder(sample.url(), &alice).get("/me").await.status, 401);
    assert_eq!(app.refresh(&alice).await.json()["error"], "invalid_grant");
    assert_eq!(holder(sample.url(), &bob).get("/me").await.json()["user"], "bob");
}

#[tokio::test]
async fn client_credentials_act_as_the_client() {
    let (sample, app, _) = start().await;
    let grant = [("grant_type", "client_credentials")];
    let request = Client::new("").post(&app.token_url).basic_auth(&app.id, &app.secret);
    let me = holder(sample.url(), &request.form(&grant).await).get("/me").await;
    assert_eq!(me.json(), json!({"user": SAMPLE_CLIENT_ID, "auth": "client_credentials"}));

    let mistyped = App { secret: "mistyped".to_owned(), ..app };
    assert_eq!(mistyped.token(&grant).await.json()["error"], "invalid_client");
}
