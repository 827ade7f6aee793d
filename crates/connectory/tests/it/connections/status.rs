//! A test makes a real read, and the status says what happened to the viewer's own calls.

use connectory_testbed::{Account, Answer, Connectory, Port, Recorder, eventually};
use serde_json::{Value, json};

use crate::governance::shop::assert_says;
use crate::start;

const PAGE: &str = "/projects/default/connections/things";

/// A service that takes only the token `right`, with these reads beside a write.
async fn connect(reads: &[&str], mut document: Value) -> (Connectory, Recorder) {
    let (server, service) = (start().await, Recorder::start().await);
    let mut paths = json!({"/things": {"post": {"operationId": "make"}}});
    for read in reads {
        paths[format!("/{read}")] = json!({"get": {"operationId": read}});
    }
    service.on("GET /*", |request| match request.header("authorization") {
        Some("Bearer right") => Answer::json(&json!({})),
        _ => Answer::text("Who are you?").status(401),
    });
    server.add_definition("things", service.definition(&paths)).await;
    document["connector"] = "things".into();
    document["base_url"] = service.url().into();
    server.create_connection("things", document).await;
    (server, service)
}

fn shared(token: &str, actions: &[&str]) -> Value {
    json!({"auth": {"kind": "bearer"}, "secrets": {"token": token}, "actions": actions})
}

async fn test(account: &Account) -> Value {
    account.rest().post(&format!("/api/v1{PAGE}/test")).await.success().json()
}

async fn status(account: &Account) -> Value {
    account.cli(["connection", "show", "things"]).await.unwrap()["status"].take()
}

#[tokio::test]
async fn a_test_finds_a_wrong_key_with_nothing_selected_and_a_selection_does_not_hide_it() {
    let (server, service) = connect(&["version", "me"], shared("wrong", &[])).await;

    let failed = test(&server).await;

    assert_eq!(
        [&failed["ok"], &failed["tested"], &failed["status"]],
        [&json!(false), &json!(true), &json!("Error")]
    );
    assert_says(failed["message"].as_str().unwrap(), &["401"]);
    assert_eq!(service.last().path(), "/me");
    let change = async |flags: [&str; 2]| {
        server.cli([&["connection", "update", "things"][..], &flags].concat()).await.unwrap()
    };
    change(["--action", "make"]).await;
    assert_eq!(status(&server).await, "Error");
    change(["--secret", "token=right"]).await;
    assert_eq!(status(&server).await, "Connected");
    assert_eq!(test(&server).await["ok"], true);
}

#[tokio::test]
async fn a_wrong_address_is_an_error_until_it_is_mended() {
    let (server, service) = connect(&["me"], shared("right", &["make"])).await;
    service.always("GET /wrong/me", Answer::empty(404));
    let move_to = async |url: &str| {
        server.cli(["connection", "update", "things", "--base-url", url]).await.unwrap()
    };
    move_to(&format!("{}/wrong", service.url())).await;

    assert_says(test(&server).await["error"].as_str().unwrap(), &["404"]);
    assert_eq!(move_to(service.url()).await["status"], "Connected");
}

#[tokio::test]
async fn a_test_that_calls_nothing_says_so_and_is_not_green() {
    let (server, service) = connect(&[], shared("wrong", &[])).await;
    let admin = server.person("admin").await.browser().await;

    let page = admin.submit(admin.open(PAGE).await.press("Test")).await;

    assert_eq!(test(&server).await["tested"], false);
    assert_says(&page.texts(".note.idle")[0], &["was not called"]);
    assert_eq!(page.texts("h1 + p .status"), ["No actions yet"]);
    assert!(service.requests("/*").is_empty());
}

#[tokio::test]
async fn a_mistyped_key_is_its_owners_error_alone_and_can_be_replaced() {
    let document = json!({"auth": {"kind": "bearer", "per_user": true}, "actions": ["me"]});
    let (server, _service) = connect(&["me"], document).await;
    let (admin, alice) =
        (server.person("admin").await.browser().await, server.add_user("alice").await);
    let give = async |button, token| {
        let consent = admin.submit(admin.open(PAGE).await.press(button)).await;
        admin.submit(consent.press("Allow").set("token", token)).await.success()
    };
    give("Authorise", "wrong").await;

    assert_eq!(test(&server).await["status"], "Error");

    let hers = alice.browser().await.open(PAGE).await;
    assert_eq!(hers.texts("h1 + p .status"), ["Needs your consent"]);
    assert!(!hers.text().contains("401"), "{hers}");
    assert_eq!(
        give("Replace the credential", "right").await.texts("h1 + p .status"),
        ["Connected"]
    );
}

#[tokio::test]
async fn a_consent_that_fails_leads_back_to_the_steps_with_its_cause() {
    let server = start().await;
    let sample = server.add_sample().await;
    let auth = json!({"kind": "oauth2", "client_id": connectory_testbed::SAMPLE_CLIENT_ID, "client_secret": "wrong"});
    server
        .create_connection(
            "things",
            json!({"connector": "notes", "base_url": sample.url(), "auth": auth}),
        )
        .await;
    let admin = server.person("admin").await.browser().await;
    let consent = admin.submit(admin.open(&format!("{PAGE}/check")).await.press("Authorise")).await;

    let failed = admin.allow_at_sample(&admin.submit(consent.press("Allow")).await, "ann").await;

    assert_says(&failed.texts("[role=alert]")[0], &["refused to issue a token"]);
    assert!(failed.link("Edit the connection").ends_with("/things/edit"));
    assert!(admin.submit(failed.press("Cancel")).await.url.path().ends_with("/things/check"));
}

#[tokio::test]
async fn the_status_follows_real_calls() {
    let (server, service) = connect(&["me"], shared("right", &["me"])).await;
    let agent = server.add_user("alice").await.agent(&format!("{PAGE}/mcp"));
    let becomes =
        async |expected: &str| eventually(async || status(&server).await == expected).await;

    service.queue("GET /me", Answer::empty(401));
    assert_eq!(agent.call("me", json!({})).await.error_code(), "unauthorized");
    becomes("Error").await;
    agent.call("me", json!({})).await.json();
    becomes("Connected").await;

    service.queue("GET /me", Answer::empty(422));
    agent.call("me", json!({})).await;
    server.cli(["audit", "list"]).await.unwrap();
    assert_eq!(status(&server).await, "Connected");

    let unused = Port::reserve();
    let closed = unused.url();
    let moved =
        ["connection", "update", "things", "--base-url", &closed, "--secret", "token=right"];
    server.cli(moved).await.unwrap();
    agent.call("me", json!({})).await;
    becomes("Error").await;
}
