//! Remote servers whose authorisation departs from the usual.

use connectory_testbed::{Agent, Answer, Browser, Connectory, Recorded, Recorder};
use serde_json::{Value, json};

use super::document;
use super::scripted::{Framing, framed, tool};
use crate::connections::{assert_refused, consent_with_code};
use crate::start;

/// It lists its tools to anyone, and leaves each call to `call`.
async fn remote(issuer_path: &str, call: fn(&Recorded) -> Option<Answer>) -> Recorder {
    let remote = Recorder::start().await;
    let url = remote.url();
    let resource = json!({"resource": format!("{url}/mcp"), "scopes_supported": ["read"], "authorization_servers": [format!("{url}{issuer_path}")]});
    remote.always("/.well-known/oauth-protected-resource/mcp", Answer::json(&resource));
    let issuer = json!({
        "issuer": url,
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"),
        "revocation_endpoint": format!("{url}/revoke"),
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
        "scopes_supported": ["read", "write", "offline_access"],
    });
    remote.always("/.well-known/oauth-authorization-server*", Answer::json(&issuer));
    let mut clients = 1..;
    remote.on("/register", move |_| {
        Answer::json(&json!({"client_id": format!("client-{}", clients.next().unwrap())}))
    });
    let tokens = json!({"access_token": "the-access-token", "refresh_token": "the-refresh-token"});
    remote.always("/token", Answer::json(&tokens));
    remote.on("POST /mcp", move |request| {
        let result = match request.json()["method"].as_str().unwrap() {
            "server/discover" => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
            }
            "tools/list" => json!({"tools": [tool("look", "Looks")]}),
            "tools/call" => match call(request) {
                Some(refusal) => return refusal,
                None => json!({"content": [{"type": "text", "text": "seen"}]}),
            },
            _ => json!({}),
        };
        framed(request, &result, Framing::Json)
    });
    remote
}

fn wants_token(request: &Recorded) -> Option<Answer> {
    request.header("authorization").is_none().then(|| Answer::empty(401))
}

fn with_auth(remote: &Recorder, auth: Value) -> Value {
    let mut document = document(&format!("{}/mcp", remote.url()), &json!(["*"]));
    (document["auth"], document["trust_hints"]) = (auth, json!(true));
    document
}

async fn consented(server: &Connectory, document: Value) -> (Agent, Browser) {
    let url = server.create_connection("far", document).await.url;
    let alice = server.add_user("alice").await;
    let browser = alice.browser().await;
    let link = server.cli(["connection", "consent", "far", "--user", "alice"]).await.unwrap();
    consent_with_code(&browser, link["url"].as_str().unwrap()).await.success();
    (alice.agent(&url), browser)
}

#[tokio::test]
async fn oauth_that_is_asked_for_only_at_a_call_is_discovered_with_offline_access() {
    let (server, remote) = tokio::join!(start(), remote("", wants_token));
    let anonymous = server.create_connection("open", with_auth(&remote, json!({}))).await;
    let refused = server.person("admin").await.agent(&anonymous.url).call("look", json!({})).await;
    assert!(refused.text().contains("`auth.kind`, to `oauth2`"), "{refused:?}");

    let (agent, _) = consented(&server, with_auth(&remote, json!({"kind": "oauth2"}))).await;
    assert_eq!(agent.call("look", json!({})).await.text(), "seen");
    let asked = &remote.requests("/authorize")[0];
    assert_eq!(asked.query("scope").unwrap(), "read offline_access");
    assert_eq!(asked.query("resource").unwrap(), format!("{}/mcp", remote.url()));

    server.cli(["connection", "revoke", "far", "--user", "alice"]).await.unwrap();
    assert_eq!(remote.requests("/revoke")[0].form("token").unwrap(), "the-refresh-token");
}

#[tokio::test]
async fn an_issuer_that_does_not_match_is_accepted_only_when_a_manager_states_it() {
    let (server, remote) = tokio::join!(start(), remote("/tenant", wants_token));
    let unstated = with_auth(&remote, json!({"kind": "oauth2"}));
    assert_refused(
        server.save(["connection", "create", "far"], unstated).await,
        &["`auth.issuer`"],
    );
    let stated = with_auth(&remote, json!({"kind": "oauth2", "issuer": remote.url()}));
    let (agent, _) = consented(&server, stated).await;
    assert_eq!(agent.call("look", json!({})).await.text(), "seen");
}

#[tokio::test]
async fn a_client_that_the_provider_forgot_is_registered_again() {
    let (server, remote) = tokio::join!(start(), remote("", wants_token));
    let (agent, browser) = consented(&server, with_auth(&remote, json!({"kind": "oauth2"}))).await;
    agent.call("look", json!({})).await;
    remote.queue("POST /mcp", Answer::empty(401));
    remote.queue("/token", Answer::json(&json!({"error": "invalid_client"})).status(401));

    let lost = agent.call("look", json!({})).await;
    assert_eq!(lost.error_code(), "consent_required");
    consent_with_code(&browser, lost.url()).await.success();
    assert_eq!(remote.requests("/token").pop().unwrap().form("client_id").unwrap(), "client-2");
    assert_eq!(agent.call("look", json!({})).await.text(), "seen");
}

#[tokio::test]
async fn a_missing_scope_is_named_and_once_added_leads_to_consent() {
    let challenge = |_: &Recorded| {
        let header = r#"Bearer error="insufficient_scope", scope="write""#;
        Some(Answer::empty(403).header("www-authenticate", header))
    };
    let (server, remote) = tokio::join!(start(), remote("", challenge));
    let (agent, _) = consented(&server, with_auth(&remote, json!({"kind": "oauth2"}))).await;
    let refused = agent.call("look", json!({})).await;
    assert!(refused.error_code() == "forbidden" && refused.text().contains("the scope `write`"));

    server.cli(["connection", "update", "far", "--scope", "read,write"]).await.unwrap();
    assert_eq!(agent.call("look", json!({})).await.error_code(), "consent_required");
}
