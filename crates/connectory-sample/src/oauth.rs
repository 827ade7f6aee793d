//! The authorization server: codes with PKCE S256, single-use refresh tokens, client credentials.

use std::time::Instant;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use crate::CLIENT_ID;
use crate::caller::{Auth, Caller, basic_credentials};
use crate::service::Service;

pub(crate) const AUTHORIZE_PATH: &str = "/oauth/authorize";
pub(crate) const TOKEN_PATH: &str = "/oauth/token";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(AUTHORIZE_PATH, get(ask_consent).post(decide_consent))
        .route(TOKEN_PATH, post(issue_tokens))
}

/// What an authorization code stands for until it is exchanged.
pub(crate) struct Code {
    user: String,
    request: AuthorizationRequest,
}

#[derive(Deserialize)]
struct AuthorizationRequest {
    response_type: String,
    client_id: String,
    redirect_uri: Url,
    state: Option<String>,
    code_challenge: String,
    code_challenge_method: String,
}

impl AuthorizationRequest {
    /// No redirect URI is registered beforehand, so any on loopback is accepted, as in RFC 8252.
    fn check(&self) -> Result<(), OauthError> {
        if self.client_id != CLIENT_ID {
            Err(OauthError::Client)
        } else if self.response_type != "code" || self.code_challenge_method != "S256" {
            Err(OauthError::Request("Only the code flow with PKCE S256 is offered."))
        } else if !matches!(self.redirect_uri.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
        {
            Err(OauthError::Request("The redirect URI must be on loopback."))
        } else {
            Ok(())
        }
    }

    fn is_proven_by(&self, exchange: &TokenRequest) -> bool {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&exchange.code_verifier));
        challenge == self.code_challenge
            && exchange.redirect_uri.as_ref() == Some(&self.redirect_uri)
    }
}

/// The form posts back to this same URL, so the page repeats nothing of the request.
async fn ask_consent(
    Query(request): Query<AuthorizationRequest>,
) -> Result<Html<&'static str>, OauthError> {
    request.check()?;
    Ok(Html(include_str!("authorize.html")))
}

#[derive(Deserialize)]
struct Answer {
    user: String,
    decision: Option<String>,
}

async fn decide_consent(
    State(service): State<Service>,
    Query(request): Query<AuthorizationRequest>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, OauthError> {
    request.check()?;
    let mut callback = request.redirect_uri.clone();
    callback.query_pairs_mut().extend_pairs(request.state.iter().map(|state| ("state", state)));
    let user = answer.user.trim().to_owned();
    if answer.decision.as_deref() == Some("deny") {
        callback.query_pairs_mut().append_pair("error", "access_denied");
    } else if user.is_empty() {
        return Err(OauthError::Request("Go back and type a name."));
    } else {
        let mut state = service.lock();
        let code = state.nonce();
        callback.query_pairs_mut().append_pair("code", &code);
        state.codes.insert(code, Code { user, request });
    }
    Ok(Redirect::to(callback.as_str()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenRequest {
    grant_type: String,
    client_id: String,
    client_secret: String,
    code: String,
    code_verifier: String,
    redirect_uri: Option<Url>,
    refresh_token: String,
}

async fn issue_tokens(
    State(service): State<Service>,
    headers: HeaderMap,
    Form(request): Form<TokenRequest>,
) -> Result<Json<Value>, OauthError> {
    let mut state = service.lock();
    state.refresh_requests += usize::from(request.grant_type == "refresh_token");

    let (id, secret) = basic_credentials(&headers)
        .unwrap_or_else(|| (request.client_id.clone(), request.client_secret.clone()));
    if id != CLIENT_ID || secret != state.client_secret {
        return Err(OauthError::Client);
    }

    let (user, auth) = match request.grant_type.as_str() {
        "authorization_code" => {
            let code = state.codes.remove(&request.code);
            let proven = code.filter(|code| code.request.is_proven_by(&request));
            (proven.map(|code| code.user), Auth::Oauth2)
        }
        "refresh_token" => (state.refresh_tokens.remove(&request.refresh_token), Auth::Oauth2),
        "client_credentials" => (Some(id), Auth::ClientCredentials),
        _ => return Err(OauthError::GrantType),
    };
    let user = user.ok_or(OauthError::Grant)?;

    let lifetime = state.token_lifetime;
    let caller = Caller { user: user.clone(), auth };
    let mut tokens = json!({
        "access_token": state.issue(caller, Instant::now().checked_add(lifetime)),
        "token_type": "Bearer",
        "expires_in": lifetime.as_secs(),
    });
    if auth == Auth::Oauth2 {
        let refresh_token = state.new_secret();
        tokens["refresh_token"] = refresh_token.as_str().into();
        state.refresh_tokens.insert(refresh_token, user);
    }
    Ok(Json(tokens))
}

/// The part of a request that is at fault, answered as in RFC 6749, section 5.2.
enum OauthError {
    Request(&'static str),
    Client,
    Grant,
    GrantType,
}

impl IntoResponse for OauthError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Client => StatusCode::UNAUTHORIZED,
            _ => StatusCode::BAD_REQUEST,
        };
        let (error, description) = match self {
            Self::Request(description) => ("invalid_request", description),
            Self::Client => ("invalid_client", "The client's id or secret is wrong."),
            Self::Grant => ("invalid_grant", "The code or token is wrong, spent or revoked."),
            Self::GrantType => ("unsupported_grant_type", "This grant type is not offered."),
        };
        (status, Json(json!({"error": error, "error_description": description}))).into_response()
    }
}
