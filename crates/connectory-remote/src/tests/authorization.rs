use connectory_toolkit::{ClientAuth, DiscoveredProvider, OauthEndpoint, OauthProvider};
use secrecy::ExposeSecret;

use super::*;
use crate::RemoteError;
use crate::authorization::discover;
use crate::registration::register;

const ISSUER: &str = "https://login.example.com/tenant";
const RESOURCE_AT: &str = "https://tools.example.com/.well-known/oauth-protected-resource/v1/mcp";
const ISSUER_AT: &str = "https://login.example.com/.well-known/oauth-authorization-server/tenant";
const CALLBACK: &str = "http://127.0.0.1:7420/oauth/callback/1";

fn resource_metadata() -> Value {
    json!({ "resource": ENDPOINT, "authorization_servers": [ISSUER], "scopes_supported": ["all"] })
}

fn issuer_metadata() -> Value {
    json!({
        "issuer": ISSUER,
        "authorization_endpoint": "https://login.example.com/authorize",
        "token_endpoint": "https://login.example.com/token",
        "registration_endpoint": "https://login.example.com/register",
        "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
        "authorization_response_iss_parameter_supported": true,
    })
}

fn with(mut document: Value, member: &str, value: impl Into<Value>) -> Value {
    document[member] = value.into();
    document
}

/// Discovers a protected server whose sites answer every other path with a page.
async fn discovered(
    challenge: &'static str,
    documents: impl Into<Vec<(&'static str, Value)>>,
) -> Result<DiscoveredProvider, RemoteError> {
    let documents = documents.into();
    let script = Script::new(move |sent| {
        assert!(!sent.headers().contains_key("authorization"));
        if sent.uri() == ENDPOINT {
            let mut refusal = status(401, "");
            refusal.headers_mut().insert("www-authenticate", challenge.parse().unwrap());
            return refusal;
        }
        let document = documents.iter().find(|(url, _)| sent.uri() == *url);
        document.map_or_else(|| status(200, "<html>"), |(_, document)| status(200, document))
    });
    discover(ENDPOINT, Default::default(), &script).await.map(Option::unwrap)
}

async fn usual() -> DiscoveredProvider {
    let documents = [(RESOURCE_AT, resource_metadata()), (ISSUER_AT, issuer_metadata())];
    discovered("Bearer", documents).await.unwrap()
}

#[tokio::test]
async fn an_open_server_needs_nothing_and_a_failing_one_is_not_taken_for_open() {
    assert_eq!(
        discover(ENDPOINT, Default::default(), &Script::new(|sent| answer(sent, &json!({})))).await,
        Ok(None)
    );
    assert!(
        discover(ENDPOINT, Default::default(), &Script::new(|_| status(503, ""))).await.is_err()
    );
    let redirected = discover(ENDPOINT, Default::default(), &Script::new(moved)).await;
    assert_eq!(redirected, Err(RemoteError::Moved("/v1/mcp/".into())));
}

#[tokio::test]
async fn the_well_known_documents_make_a_provider() {
    let provider = OauthProvider {
        authorize: OauthEndpoint::standard("https://login.example.com/authorize"),
        token: OauthEndpoint::standard("https://login.example.com/token"),
        scopes: vec!["all".into()],
        client_auth: ClientAuth::Body,
        parameters: vec![("resource".into(), ENDPOINT.into())],
        ..OauthProvider::default()
    };
    let registration_url = Some("https://login.example.com/register".into());
    let expected =
        DiscoveredProvider { issuer: ISSUER.into(), provider, registration_url, sends_iss: true };
    assert_eq!(usual().await, expected);
}

#[tokio::test]
async fn the_challenge_names_the_metadata_and_the_scopes() {
    let challenge = r#"Bearer resource_metadata="https://tools.example.com/about", scope="a b""#;
    let documents = [
        ("https://tools.example.com/about", resource_metadata()),
        ("https://login.example.com/tenant/.well-known/openid-configuration", issuer_metadata()),
    ];
    assert_eq!(discovered(challenge, documents).await.unwrap().provider.scopes, ["a", "b"]);
}

#[tokio::test]
async fn a_server_without_resource_metadata_is_its_own_authorization_server() {
    let own = with(issuer_metadata(), "issuer", "https://tools.example.com/");
    let place = "https://tools.example.com/.well-known/oauth-authorization-server";
    let found = discovered("Bearer", [(place, own)]).await.unwrap();
    assert_eq!(found.issuer, "https://tools.example.com/");
    let error = discovered("Bearer", []).await.unwrap_err();
    assert!(error.to_string().contains("publishes no OAuth metadata"), "{error}");
}

#[tokio::test]
async fn metadata_must_be_for_this_resource() {
    for (resource, accepted) in [
        ("https://tools.example.com", true),
        ("https://tools.example.com/v1/mcp/", true),
        ("https://tools.example.com/v", false),
        ("https://tools.example.com/v1/mcp/other", false),
        ("https://other.example.com/v1/mcp", false),
    ] {
        let metadata = with(resource_metadata(), "resource", resource);
        let found = discovered("Bearer", [(RESOURCE_AT, metadata), (ISSUER_AT, issuer_metadata())]);
        assert_eq!(found.await.is_ok(), accepted, "{resource}");
    }
}

#[tokio::test]
async fn an_issuer_must_name_itself_and_keep_to_https_and_pkce() {
    for (member, value, words) in [
        ("issuer", json!("https://login.example.com/other"), "is for"),
        ("token_endpoint", json!("http://login.example.com/token"), "not an https URL"),
        ("authorization_endpoint", json!("javascript:void(0)"), "not an https URL"),
        ("code_challenge_methods_supported", json!(["plain"]), "S256"),
    ] {
        let metadata = with(issuer_metadata(), member, value);
        let documents = [(RESOURCE_AT, resource_metadata()), (ISSUER_AT, metadata)];
        let error = discovered("Bearer", documents).await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_document_that_never_ends_times_out() {
    let script =
        Script::new(|sent| if sent.uri() == ENDPOINT { status(401, "") } else { open_stream(&[]) });
    let error = discover(ENDPOINT, Default::default(), &script).await.unwrap_err();
    assert!(matches!(error, RemoteError::Transport(TransportError::Timeout(_))));
}

#[tokio::test]
async fn registration_takes_the_method_that_the_server_chose() {
    let script = Script::new(|sent| {
        assert_eq!(sent.uri(), "https://login.example.com/register");
        assert_eq!(sent.body()["redirect_uris"], json!([CALLBACK]));
        assert!(sent.body()["application_type"] == "native" && sent.body()["scope"] == "all");
        let issued = json!({ "client_id": "c", "client_secret": "s" });
        status(201, with(issued, "token_endpoint_auth_method", "client_secret_basic"))
    });
    let registered = register(&usual().await, CALLBACK, &script).await.unwrap();
    assert_eq!(registered.client_secret.unwrap().expose_secret(), "s");
    assert_eq!((registered.client_id.as_str(), registered.client_auth), ("c", ClientAuth::Basic));
}

#[tokio::test]
async fn registration_falls_back_to_a_public_client_and_then_says_why_not() {
    let refusal = || status(400, json!({ "error": "invalid_client_metadata" }));
    let public_only = Script::new(move |sent| {
        let is_public = sent.body()["token_endpoint_auth_method"] == "none";
        if is_public { status(201, json!({ "client_id": "c" })) } else { refusal() }
    });
    let registered = register(&usual().await, CALLBACK, &public_only).await.unwrap();
    assert!(registered.client_secret.is_none() && registered.client_auth == ClientAuth::Body);
    let error = register(&usual().await, CALLBACK, &Script::new(move |_| refusal())).await;
    assert!(error.unwrap_err().to_string().contains("400 Bad Request (invalid_client_metadata)"));
}
