//! Dynamic client registration (RFC 7591) with a remote server's authorization server.

use connectory_toolkit::{
    ClientAuth, DiscoveredProvider, RegisteredClient, Request, Transport, is_loopback,
};
use http::{HeaderValue, Method, StatusCode, header};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::authorization::{fetch, in_time};
use super::{RemoteError, http_url, quote};

const IN_BODY: &str = "client_secret_post";
const AS_BASIC: &str = "client_secret_basic";
const NO_SECRET: &str = "none";

#[derive(Deserialize)]
struct Issued {
    client_id: String,
    client_secret: Option<SecretString>,
    token_endpoint_auth_method: Option<String>,
}

/// Registers a client with a secret or, where that is refused, a public one.
pub(crate) async fn register(
    discovered: &DiscoveredProvider,
    redirect_uri: &str,
    transport: &dyn Transport,
) -> Result<RegisteredClient, RemoteError> {
    let url = discovered.registration_url.as_deref().and_then(http_url);
    let url = url.ok_or_else(|| failed("it offers no dynamic registration"))?;
    let apply = |method| fetch(transport, &url, application(discovered, redirect_uri, method));
    let preferred = match discovered.provider.client_auth {
        ClientAuth::Body => IN_BODY,
        ClientAuth::Basic => AS_BASIC,
    };
    let (asked, (status, body)) = in_time(async {
        Ok(match apply(preferred).await? {
            (StatusCode::BAD_REQUEST, _) => (NO_SECRET, apply(NO_SECRET).await?),
            answer => (preferred, answer),
        })
    })
    .await?;
    if !status.is_success() {
        let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
        let reason = refusal["error_description"].as_str().or(refusal["error"].as_str());
        let reason = reason.map(|reason| format!(" ({})", quote(reason))).unwrap_or_default();
        return Err(failed(format!("it answered {status}{reason}")));
    }

    // The reply holds a secret, so no error quotes it.
    let issued = serde_json::from_slice::<Issued>(&body).ok();
    let Issued { client_id, client_secret, token_endpoint_auth_method } = issued
        .filter(|issued| !issued.client_id.is_empty())
        .ok_or_else(|| failed("its reply holds no client id"))?;
    let client_secret = client_secret.filter(|secret| !secret.expose_secret().is_empty());
    let (client_secret, client_auth) =
        match (token_endpoint_auth_method.as_deref().unwrap_or(asked), client_secret) {
            (AS_BASIC, Some(secret)) => (Some(secret), ClientAuth::Basic),
            // Some servers issue a secret to a public client, and then expect it.
            (IN_BODY | AS_BASIC | NO_SECRET, secret) => (secret, ClientAuth::Body),
            (other, _) => return Err(failed(format!("it wants `{}` of a client", quote(other)))),
        };
    Ok(RegisteredClient { client_id, client_secret, client_auth })
}

fn application(discovered: &DiscoveredProvider, redirect_uri: &str, auth_method: &str) -> Request {
    // OpenID providers allow a loopback redirect only to a native application.
    let is_native = http_url(redirect_uri).is_some_and(|url| is_loopback(&url));
    let mut metadata = json!({
        "client_name": "Connectory",
        "application_type": if is_native { "native" } else { "web" },
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": auth_method,
    });
    if !discovered.provider.scopes.is_empty() {
        metadata["scope"] = discovered.provider.scopes.join(" ").into();
    }
    let mut request = Request::new(metadata.to_string().into());
    *request.method_mut() = Method::POST;
    request
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    request
}

fn failed(reason: impl Into<String>) -> RemoteError {
    RemoteError::Registration(reason.into())
}
