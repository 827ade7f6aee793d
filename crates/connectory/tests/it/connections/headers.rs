//! A connection's fixed headers.

use connectory_testbed::{Answer, Connectory, Recorder};
use serde_json::{Value, json};

use super::assert_refused;
use crate::start;

const SECRET: &str = "the-gateways-secret";

async fn service(server: &Connectory) -> (Recorder, Value) {
    let service = Recorder::start().await;
    let paths = json!({"/me": {"get": {"operationId": "me"}}});
    server.add_definition("api", service.definition(&paths)).await;
    let document = json!({
        "connector": "api",
        "base_url": service.url(),
        "auth": {"kind": "bearer"},
        "headers": {"X-Tenant": 7, "X-Gateway": {"secret": "gateway"}},
        "secrets": {"token": "the-shared-token", "gateway": SECRET},
        "actions": ["me"],
    });
    (service, document)
}

#[tokio::test]
async fn fixed_headers_are_sent_and_a_secret_one_shows_nowhere() {
    let server = start().await;
    let (service, mut document) = service(&server).await;
    service.always("/me", Answer::text(&format!("You sent {SECRET}")));
    let url = server.create_connection("api", document.clone()).await.url;
    document["secrets"].take();
    server.update_connection("api", document).await;

    let reply = server.add_user("alice").await.agent(&url).call("me", json!({})).await;
    assert_eq!(reply.text(), "You sent REDACTED");
    let sent = service.last();
    assert_eq!((sent.header("x-tenant"), sent.header("x-gateway")), (Some("7"), Some(SECRET)));
    let shown = server.cli(["tool", "call", "api", "me", "--dry-run"]).await.unwrap();
    assert_eq!(
        (&shown["headers"]["x-tenant"], &shown["headers"]["x-gateway"]),
        (&json!("7"), &json!("REDACTED"))
    );
    assert!(server.command(["export"]).run().await.success().contains("_API_GATEWAY}"));
    assert_eq!(server.leaks([SECRET]).await, [""; 0]);
}

#[tokio::test]
async fn a_secret_header_does_not_follow_a_redirect_or_a_new_address() {
    let (server, elsewhere) = tokio::join!(start(), Recorder::start());
    let (service, mut document) = service(&server).await;
    service.always("/me", Answer::redirect(302, &format!("{}/file", elsewhere.url())));
    let url = server.create_connection("api", document.clone()).await.url;
    server.add_user("alice").await.agent(&url).call("me", json!({})).await;
    assert_eq!(elsewhere.last().header("x-gateway"), None);

    (document["base_url"], document["secrets"]) = (json!(elsewhere.url()), json!({}));
    assert_refused(
        server.save(["connection", "update", "api"], document).await,
        &["secrets.gateway"],
    );
}

#[tokio::test]
async fn a_header_cannot_frame_the_request_or_replace_the_credential() {
    let server = start().await;
    let (_service, mut document) = service(&server).await;
    for (name, value, phrase) in [
        ("Host", json!("other.example"), "Connectory sets this"),
        ("X-Note", json!("a\r\nb: c"), "one line"),
        ("x-tenant", json!("8"), "twice"),
        ("Cookie", json!("a=b"), "{secret: NAME}"),
        ("Authorization", json!({"secret": "gateway"}), "already carries"),
        ("X-Other", json!({"secrte": "gateway"}), "{secret: NAME}"),
    ] {
        document["headers"][name] = value;
        assert_refused(
            server.save(["connection", "create", "api"], document.clone()).await,
            &[phrase],
        );
        document["headers"].as_object_mut().unwrap().shift_remove(name);
    }
}

#[tokio::test]
async fn the_portal_edits_headers_and_keeps_a_secret_one() {
    let server = start().await;
    let (service, document) = service(&server).await;
    let url = server.create_connection("api", document).await.url;
    let admin = server.person("admin").await;
    let browser = admin.browser().await;
    let form = browser.open("/projects/default/connections/api/edit").await.press("Save");
    assert_eq!(form.value("headers"), Some("X-Tenant: 7\nX-Gateway: (secret)"));

    let form = form.set("headers", "X-Region: eu:1\r\n\r\nX-Gateway: (secret)");
    let form = form.set("secret_header", "X-Second").set("secret_header_value", "a-second-secret");
    browser.submit(form).await.success();
    admin.agent(&url).call("me", json!({})).await;
    let sent = service.last();
    let sent = ["x-tenant", "x-region", "x-gateway", "x-second"].map(|name| sent.header(name));
    assert_eq!(sent, [None, Some("eu:1"), Some(SECRET), Some("a-second-secret")]);
}
