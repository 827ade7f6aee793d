//! What a definition can say about its provider: PKCE, scopes, revocation and each grant's address.

use connectory_testbed::{Answer, Connectory, Person, Recorder, Reply};
use serde_json::{Value, json};

use super::consent_with_code;
use crate::start;

/// A connection `api` whose scheme has `extensions`, at a provider that answers with `tokens`.
async fn connect(
    server: &Connectory,
    provider: &Recorder,
    mut scheme: Value,
    actions: &[&str],
) -> String {
    let operation = |id, scope| json!({"operationId": id, "security": [{"oauth": [scope]}]});
    let mut definition = provider.definition(
        &json!({"/notes": {"get": operation("list", "read"), "post": operation("add", "write")}}),
    );
    let url = provider.url();
    let base_url = scheme.get("x-grant-address").is_none().then_some(url);
    let flow = json!({"authorizationUrl": format!("{url}/authorize"), "tokenUrl": format!("{url}/token"), "scopes": {}});
    (scheme["type"], scheme["flows"]) = (json!("oauth2"), json!({ "authorizationCode": flow }));
    definition["components"] = json!({"securitySchemes": {"oauth": scheme}});
    server.add_definition("api", definition).await;
    let tokens = json!({"access_token": "the-access-token", "refresh_token": "the-refresh-token"});
    provider.always("/token", Answer::json(&tokens));
    let document = json!({"connector": "api", "base_url": base_url, "auth": {"client_id": "us"}, "actions": actions});
    server.create_connection("api", document).await.url
}

async fn link(server: &Connectory, person: &Person) -> String {
    let link = server.cli(["connection", "consent", "api", "--user", &person.name]).await.unwrap();
    link["url"].as_str().unwrap().to_owned()
}

async fn consent(server: &Connectory, person: &Person) -> Reply {
    consent_with_code(&person.browser().await, &link(server, person).await).await
}

#[tokio::test]
async fn a_provider_that_refuses_pkce_is_sent_none() {
    let (server, provider) = tokio::join!(start(), Recorder::start());
    connect(&server, &provider, json!({"x-pkce": false}), &["list"]).await;
    consent(&server, &server.add_user("alice").await).await.success();
    assert_eq!(provider.requests("/authorize")[0].query("code_challenge"), None);
    assert_eq!(provider.requests("/token")[0].form("code_verifier"), None);
}

#[tokio::test]
async fn default_scopes_follow_the_selected_actions() {
    let (server, provider) = tokio::join!(start(), Recorder::start());
    let scheme = json!({"x-default-scopes": ["all"], "x-always-scopes": ["offline"]});
    connect(&server, &provider, scheme, &["list"]).await;
    let alice = server.add_user("alice").await;
    consent(&server, &alice).await.success();
    server.cli(["connection", "update", "api", "--action", "*"]).await.unwrap();
    consent(&server, &alice).await.success();

    let asked = provider.requests("/authorize");
    assert_eq!(
        Vec::from_iter(asked.iter().flat_map(|it| it.query("scope"))),
        ["read offline", "read write offline"]
    );
}

#[tokio::test]
async fn a_grant_ends_here_even_if_its_provider_fails_to_revoke_it() {
    let (server, provider) = tokio::join!(start(), Recorder::start());
    let scheme = json!({"x-revocation-url": format!("{}/revoke", provider.url())});
    let url = connect(&server, &provider, scheme, &["list"]).await;
    let alice = server.add_user("alice").await;
    consent(&server, &alice).await.success();
    provider.queue("/revoke", Answer::empty(503));

    server.cli(["connection", "revoke", "api", "--user", "alice"]).await.unwrap();
    assert_eq!(alice.agent(&url).call("list", json!({})).await.error_code(), "consent_required");
    assert!(server.cli(["audit", "list"]).await.unwrap().to_string().contains("it answered 503"));
}

#[tokio::test]
async fn removing_a_member_or_a_user_revokes_their_grant_at_its_provider() {
    let (server, provider) = tokio::join!(start(), Recorder::start());
    let scheme = json!({"x-revocation-url": format!("{}/revoke", provider.url())});
    connect(&server, &provider, scheme, &["list"]).await;
    provider.always("/revoke", Answer::empty(200));
    for name in ["alice", "bob"] {
        consent(&server, &server.add_user(name).await).await.success();
    }

    server.cli(["project", "member", "remove", "alice"]).await.unwrap();
    server.cli(["user", "remove", "bob"]).await.unwrap();

    assert_eq!(provider.requests("/revoke").len(), 2);
}

#[tokio::test]
async fn a_provider_cannot_send_a_grant_outside_the_pattern_that_was_shown() {
    let (server, provider) = tokio::join!(start(), Recorder::start());
    let address = json!({"hosts": ["*.my.example.com"], "url": "{instance}/v1"});
    let url = connect(&server, &provider, json!({ "x-grant-address": address }), &["list"]).await;
    let alice = server.add_user("alice").await;
    let page = alice.browser().await.open(&link(&server, &alice).await).await;
    assert!(page.text().contains("https://*.my.example.com"), "{}", page.text());

    provider.queue(
        "/token",
        Answer::json(&json!({"access_token": "the-token", "instance": provider.url()})),
    );
    assert!(consent(&server, &alice).await.text().contains("not HTTPS on *.my.example.com"));
    assert_eq!(alice.agent(&url).call("list", json!({})).await.error_code(), "consent_required");
}
