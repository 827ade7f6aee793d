//! A credential goes only where it was given for, and nothing of the caller's goes with it.

use connectory_testbed::{Database, Recorder, eventually};
use serde_json::json;

use super::provider::{CLIENT_SECRET, Provider, callback, parameter};
use super::{assert_refused, identity, status};
use crate::{launch, start};

#[tokio::test]
async fn changing_where_credentials_go_drops_grants_and_secrets() {
    let (provider, other) = (Provider::start().await, Recorder::start().await);
    let mut without_secret = provider.document.clone();
    without_secret["auth"].as_object_mut().unwrap().remove("client_secret");
    for field in ["/base_url", "/auth/authorize_url", "/auth/token_url"] {
        provider.server.update_connection("api", provider.document.clone()).await;
        provider.consent().await.success();
        provider.server.update_connection("api", without_secret.clone()).await;
        provider.token_in_use().await;

        let mut moved = without_secret.clone();
        *moved.pointer_mut(field).unwrap() = other.url().into();
        provider.server.update_connection("api", moved).await;
        assert_eq!(provider.call().await.error_code(), "consent_required", "{field}");
        let earlier = provider.tokens.requests("/token").len();
        provider.consent().await;
        let since = [provider.tokens.requests("/token").split_off(earlier), other.requests("*")];
        assert!(since.concat().iter().any(|request| request.form("code").is_some()));
        assert!(!format!("{since:?}").contains(CLIENT_SECRET), "{since:?}");
    }
}

#[tokio::test]
async fn a_consent_under_way_does_not_survive_a_move() {
    let (mut provider, other) = (Provider::start().await, Recorder::start().await);
    let authorize = provider.browser.confirm(provider.call().await.url()).await.url;
    provider.document["base_url"] = other.url().into();
    provider.server.update_connection("api", provider.document.clone()).await;

    assert!(provider.browser.open(&callback(&authorize)).await.status.is_client_error());
    assert!(provider.tokens.requests("/token").is_empty());
}

#[tokio::test]
async fn a_shared_key_does_not_follow_a_new_base_url() {
    let (server, other) = (start().await, Recorder::start().await);
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_key("notes", &sample).await;
    let agent = server.person("admin").await.agent(&notes.url);
    assert_eq!(identity(&agent).await["user"], "team");

    server.cli(["connection", "update", "notes", "--base-url", other.url()]).await.unwrap();
    assert_eq!(status(&server, "notes").await, "Unauthenticated");
    assert_eq!(agent.call("whoAmI", json!({})).await.error_code(), "consent_required");
    assert!(other.requests("*").is_empty());
}

#[tokio::test]
async fn an_oauth_app_lends_its_client_and_urls_to_its_own_origins_only() {
    let (provider, other) = (Provider::start().await, Recorder::start().await);
    let (server, auth) = (&provider.server, &provider.document["auth"]);
    let set = server
        .command(["oauth-app", "set", "api", "--client-id", "app", "--client-secret", "app-secret"])
        .args(["--base-url", provider.service.url()])
        .args(["--authorize-url", auth["authorize_url"].as_str().unwrap()])
        .args(["--token-url", auth["token_url"].as_str().unwrap()]);
    set.json().await.unwrap();
    let lent = json!({"connector": "api", "auth": {"kind": "oauth2"}, "actions": ["me"]});
    server.update_connection("api", lent.clone()).await;

    let authorize = provider.browser.confirm(provider.call().await.url()).await.url;
    assert_eq!(parameter(&authorize, "client_id"), "app");
    provider.consent().await.success();
    assert_eq!(provider.tokens.last().form("client_secret").as_deref(), Some("app-secret"));
    assert_eq!(provider.token_in_use().await, "access-token-1");

    let saved = server.cli(["connection", "show", "api"]).await.unwrap()["document"].take();
    for field in ["/base_url", "/auth/authorize_url", "/auth/token_url"] {
        let mut moved = saved.clone();
        *moved.pointer_mut(field).unwrap() = other.url().into();
        let refused = server.save(["connection", "create", "moved"], moved).await;
        assert_refused(refused, &["serves other hosts"]);
    }
    assert_eq!(server.cli(["oauth-app", "list"]).await.unwrap()[0]["client_id"], "app");
    assert_eq!(server.leaks(["app-secret"]).await, [""; 0]);
}

#[tokio::test]
async fn no_inbound_header_is_forwarded() {
    let provider = Provider::consented().await;
    let mut call = provider.agent.prepare("tools/call", json!({"name": "me"})).await;
    for name in ["cookie", "x-forwarded-for", "x-api-key", "user-agent", "accept-language"] {
        call = call.header(name, "from-the-agent");
    }
    call.await.success();

    let sent = provider.service.last();
    assert_eq!(sent.header("authorization"), Some("Bearer access-token-1"));
    let headers = format!("{:?}", sent.headers);
    assert!(!headers.contains("from-the-agent") && !headers.contains("mcp-"), "{headers}");
}

#[tokio::test]
async fn loopback_is_refused_unless_it_is_allowed() {
    let server = crate::launch().allow_networks(&[]).start().await;
    let service = Recorder::start().await;
    let paths = json!({"/me": {"get": {"operationId": "me"}}});
    server.add_definition("api", service.definition(&paths)).await;
    server.create_connection("api", json!({"connector": "api", "actions": ["me"]})).await;

    let call = server.cli(["tool", "call", "api", "me"]).await;
    assert_refused(call, &["egress_refused", "--allow-network"]);
    assert_refused(server.cli(["catalog", "add", service.url()]).await, &["--allow-network"]);
    assert!(service.requests("*").is_empty());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn grants_that_outlast_their_connection_are_swept_however_few_went_with_it() {
    let mut server = launch().database(Database::fresh().await).start().await;
    let sample = server.add_sample().await;
    let (auth, secrets) = (json!({"kind": "api_key"}), json!({"api_key": "the-key"}));
    let keyed =
        json!({"connector": "notes", "base_url": sample.url(), "auth": auth, "secrets": secrets});
    server.create_connection("kept", keyed.clone()).await;
    server.create_connection("ended", keyed).await;
    // The trigger shortens the count of deleted rows, as another transaction's deletion would.
    let crowd = "
        INSERT INTO users (name, admin, created_at) SELECT 'user' || i, 0, 0 FROM generate_series(1, 3000) i;
        INSERT INTO grants (id, trust_id, user_name, version, created_at, leased_until, sealed)
        SELECT trust_id || '/' || name, trust_id, name, version, 0, 0, sealed FROM grants, users
        WHERE trust_id = (SELECT trust_id FROM connections WHERE name = 'ended');
        CREATE FUNCTION spare() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER spare BEFORE DELETE ON grants FOR EACH ROW
        WHEN (OLD.user_name LIKE '%7') EXECUTE FUNCTION spare()";
    server.database().unwrap().sql(crowd).await;

    server.cli(["connection", "delete", "ended"]).await.unwrap();
    server.database().unwrap().sql("DROP TRIGGER spare ON grants").await;
    server.restart().await;

    let left = "SELECT (SELECT COUNT(*) FROM grants) || ' ' || (SELECT COUNT(*) FROM ended_trusts)";
    eventually(async || server.database().unwrap().sql(left).await == "1 0").await;
    assert_eq!(server.cli(["connection", "show", "kept"]).await.unwrap()["has_credential"], true);
}
