//! The six auth kinds, shared and per user.

use connectory_testbed::{Browser, Recorder, Reply, SAMPLE_CLIENT_ID, Sample};
use serde_json::{Map, Value, json};

use super::{assert_refused, identity, status};
use crate::start;

fn document(sample: &Sample, auth: Value) -> Value {
    let mut document =
        json!({"connector": "notes", "base_url": sample.url(), "actions": ["whoAmI"]});
    document["auth"] = auth;
    document
}

/// Each kind that needs no provider's page, with what `user` would type for it.
fn typed(sample: &Sample, user: &str) -> [(&'static str, Value); 3] {
    [
        ("api_key", json!({"api_key": sample.api_key(user)})),
        ("bearer", json!({"token": sample.bearer_token(user)})),
        ("basic", json!({"username": user, "password": sample.password(user)})),
    ]
}

async fn type_in(browser: &Browser, link: &str, secrets: &Value) -> Reply {
    let fields = secrets.as_object().into_iter().flat_map(Map::iter);
    let form = browser.open(link).await.success().form();
    browser.submit(fields.fold(form, |form, (name, it)| form.set(name, it.as_str().unwrap()))).await
}

#[tokio::test]
async fn a_document_supplies_a_shared_credential_of_each_kind() {
    let server = start().await;
    let sample = server.add_sample().await;
    let alice = server.add_user("alice").await;
    for (kind, secrets) in typed(&sample, "team") {
        let mut document = document(&sample, json!({"kind": kind}));
        document["secrets"] = secrets;
        let connection = server.create_connection(kind, document).await;
        assert_eq!(connection.shown["status"], "Connected");
        let expected = json!({"user": "team", "auth": kind});
        assert_eq!(identity(&alice.agent(&connection.url)).await, expected);
    }

    let (kind, secret) = ("client_credentials", sample.client_secret());
    let auth = json!({"kind": kind, "client_id": SAMPLE_CLIENT_ID, "client_secret": secret});
    let agent = alice.agent(&server.create_connection(kind, document(&sample, auth)).await.url);
    for _ in 0..2 {
        assert_eq!(identity(&agent).await, json!({"user": SAMPLE_CLIENT_ID, "auth": kind}));
        sample.expire_access_tokens();
    }

    let open = server.create_connection("none", document(&sample, json!({"kind": "none"}))).await;
    assert_eq!(open.shown["status"], "Connected");
    assert_eq!(alice.agent(&open.url).call("whoAmI", json!({})).await.error_code(), "unauthorized");

    server.cli(["tool", "call", "basic", "whoAmI", "--dry-run"]).await.unwrap();
    let secrets = sample.secrets().into_iter().chain([alice.agent_key]);
    assert_eq!(server.leaks(secrets).await, [""; 0]);
}

#[tokio::test]
async fn each_user_types_their_own_credential_of_each_kind() {
    let server = start().await;
    let sample = server.add_sample().await;
    let (alice, bob) = (server.add_user("alice").await, server.add_user("bob").await);
    let browser = alice.browser().await;
    let client = json!({"client_id": SAMPLE_CLIENT_ID, "client_secret": sample.client_secret()});
    for (kind, secrets) in
        typed(&sample, "alice").into_iter().chain([("client_credentials", client)])
    {
        let document = document(&sample, json!({"kind": kind, "per_user": true}));
        let url = server.create_connection(kind, document).await.url;
        let asked = alice.agent(&url).call("whoAmI", json!({})).await;
        assert_eq!(type_in(&browser, asked.url(), &json!({})).await.status, 400);
        type_in(&browser, asked.url(), &secrets).await.success();

        let user = secrets.get("client_id").map_or(json!("alice"), Value::clone);
        assert_eq!(identity(&alice.agent(&url)).await, json!({"user": user, "auth": kind}));
        let bobs = bob.agent(&url).call("whoAmI", json!({})).await;
        assert_eq!(bobs.error_code(), "consent_required");
    }
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn only_a_manager_supplies_a_shared_grant() {
    let server = start().await;
    let sample = server.add_sample().await;
    let auth = json!({
        "kind": "oauth2",
        "per_user": false,
        "client_id": SAMPLE_CLIENT_ID,
        "client_secret": sample.client_secret(),
    });
    let url = server.create_connection("notes", document(&sample, auth)).await.url;
    let alice = server.add_user("alice").await;
    let manager = server.add_user_with_role("manager", "manager").await;

    let asked = alice.agent(&url).call("whoAmI", json!({})).await;
    assert_eq!((asked.error_code(), asked.error().get("url")), ("consent_required", None));
    let alices = alice.account().await;
    assert_refused(alices.cli(["connection", "consent", "notes"]).await, &["manager"]);
    let for_alice = server.cli(["connection", "consent", "notes", "--user", "alice"]).await;
    assert_refused(for_alice, &["manager"]);

    let asked = manager.agent(&url).call("whoAmI", json!({})).await;
    let page = manager.browser().await.open(asked.url()).await;
    assert!(page.text().contains("every member of the project"), "{page}");
    manager.consent_at_sample(asked.url()).await;
    assert_eq!(identity(&alice.agent(&url)).await, json!({"user": "manager", "auth": "oauth2"}));
    assert_refused(alices.cli(["connection", "revoke", "notes"]).await, &["manager"]);
    assert_eq!(status(&server, "notes").await, "Connected");
}

#[tokio::test]
async fn a_key_that_only_some_operations_want_can_be_added_to_a_connection() {
    let (server, service) = tokio::join!(start(), Recorder::start());
    let operation = json!({"operationId": "report", "security": [{"key": [], "app": []}]});
    let mut definition = service.definition(&json!({"/report": {"get": operation}}));
    let key = |header| json!({"type": "apiKey", "in": "header", "name": header});
    definition["components"] =
        json!({"securitySchemes": {"key": key("X-Key"), "app": key("X-App")}});
    definition["security"] = json!([{"key": []}]);
    server.add_definition("api", definition).await;
    let mut document = json!({
        "connector": "api",
        "base_url": service.url(),
        "secrets": {"api_key": "the-first-key"},
        "actions": ["report"],
    });
    let url = server.create_connection("api", document.clone()).await.url;
    let agent = server.person("admin").await.agent(&url);
    assert_eq!(agent.call("report", json!({})).await.error_code(), "unauthorized");

    document["secrets"]["app"] = "the-second-key".into();
    server.update_connection("api", document).await;
    agent.call("report", json!({})).await.json();
    let [sent] = service.requests("*").try_into().unwrap();
    assert_eq!(
        [sent.header("x-key"), sent.header("x-app")],
        [Some("the-first-key"), Some("the-second-key")]
    );
}
