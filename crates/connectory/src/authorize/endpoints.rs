//! What a client calls by itself: metadata, registration, tokens and revocation.
//!
//! None of these reads a cookie, so a page of any origin may call them.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use connectory_namespace::Namespace;
use connectory_namespace::oauth_server::{
    Allowance, ClientCredentials, ErrorCode, OauthError, Parameters, REGISTER_PATH, REVOKE_PATH,
    Revocation, TOKEN_PATH,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::RESOURCE_METADATA;
use crate::body::read_body;
use crate::request::status_of;

const SERVER_METADATA: &str = "/.well-known/oauth-authorization-server";
const LARGEST_REQUEST_KIB: usize = 16;

static REGISTRATIONS: Allowance = Allowance::new(100, 2);
/// Only requests that come to nothing count, so a flood of them stops no real client's refresh.
static MISSES: Allowance = Allowance::new(100, 10);

/// An error as RFC 6749 shapes it.
struct Failure {
    status: StatusCode,
    code: &'static str,
    description: String,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/.well-known/{*document}", get(metadata))
        .route(REGISTER_PATH, post(register_client))
        .route(TOKEN_PATH, post(issue_tokens))
        .route(REVOKE_PATH, post(revoke_token))
        .route_layer(from_fn(open_to_all_origins))
}

async fn metadata(State(namespace): State<Namespace>, uri: Uri) -> Result<Json<Value>, Failure> {
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    if path == SERVER_METADATA {
        return Ok(Json(namespace.authorization_server_metadata()));
    }
    let resource = path.strip_prefix(RESOURCE_METADATA);
    resource.and_then(|path| namespace.protected_resource_metadata(path)).map(Json).ok_or_else(
        || {
            let description = "There is no such document.".into();
            Failure { status: StatusCode::NOT_FOUND, code: "not_found", description }
        },
    )
}

async fn register_client(
    State(namespace): State<Namespace>,
    body: Body,
) -> Result<(StatusCode, Json<Value>), Failure> {
    let metadata = read(&namespace, body).await?;
    spend(&REGISTRATIONS)?;
    Ok((StatusCode::CREATED, Json(namespace.register_own_client(&metadata).await?)))
}

async fn issue_tokens(
    State(namespace): State<Namespace>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Failure> {
    let form = Parameters::parse(&read(&namespace, body).await?);
    namespace.issue_tokens(basic(&headers)?, &form).await.map(Json).map_err(missed)
}

async fn revoke_token(
    State(namespace): State<Namespace>,
    headers: HeaderMap,
    body: Body,
) -> Result<(), Failure> {
    let form = Parameters::parse(&read(&namespace, body).await?);
    match namespace.revoke_token(basic(&headers)?, &form).await.map_err(missed)? {
        Revocation::Revoked => Ok(()),
        Revocation::Unknown => spend(&MISSES),
    }
}

async fn read(namespace: &Namespace, body: Body) -> Result<Bytes, Failure> {
    read_body(body, LARGEST_REQUEST_KIB << 10, namespace.anonymous_share()).await.map_err(
        |(status, _)| {
            let description =
                format!("The body must arrive whole, within {LARGEST_REQUEST_KIB} KiB.");
            Failure { status, code: ErrorCode::InvalidRequest.as_str(), description }
        },
    )
}

/// Both parts are form-encoded first (RFC 6749).
fn basic(headers: &HeaderMap) -> Result<ClientCredentials, OauthError> {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let value = value.and_then(|value| value.split_once(' '));
    let Some((_, encoded)) = value.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))
    else {
        return Ok(ClientCredentials::default());
    };
    let decoded = |part: &str| {
        let part = percent_decode_str(part).decode_utf8().ok()?;
        (!part.is_empty() && !part.contains(char::is_control)).then(|| part.into_owned())
    };
    let pair = STANDARD.decode(encoded.trim()).ok().and_then(|it| String::from_utf8(it).ok());
    let pair = pair.as_deref().and_then(|pair| pair.split_once(':'));
    let pair = pair.and_then(|(id, secret)| Some((decoded(id)?, decoded(secret))));
    let unreadable = || ErrorCode::InvalidClient.because("The Basic credentials cannot be read.");
    pair.map(|(id, secret)| ClientCredentials { id: Some(id), secret }).ok_or_else(unreadable)
}

fn spend(allowance: &Allowance) -> Result<(), Failure> {
    allowance.admit().then_some(()).ok_or_else(|| Failure {
        status: StatusCode::TOO_MANY_REQUESTS,
        code: "temporarily_unavailable",
        description: "There have been too many such requests. Try again in a second.".into(),
    })
}

fn missed(error: OauthError) -> Failure {
    spend(&MISSES).err().unwrap_or_else(|| error.into())
}

impl From<OauthError> for Failure {
    fn from(error: OauthError) -> Self {
        let (status, code) = match &error {
            OauthError::Refused { code: code @ ErrorCode::InvalidClient, .. } => {
                (StatusCode::UNAUTHORIZED, code.as_str())
            }
            OauthError::Refused { code, .. } => (StatusCode::BAD_REQUEST, code.as_str()),
            OauthError::Namespace(error) => (status_of(error), "server_error"),
        };
        Self { status, code, description: error.to_string() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => {
                Some([(header::WWW_AUTHENTICATE, "Basic realm=\"Connectory\"")])
            }
            StatusCode::TOO_MANY_REQUESTS => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        let body = json!({ "error": self.code, "error_description": self.description });
        (self.status, advice, Json(body)).into_response()
    }
}

async fn open_to_all_origins(request: Request, next: Next) -> Response {
    let mut response = if request.method() == Method::OPTIONS {
        let preflight = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
            // The wildcard does not cover Authorization.
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, *"),
            (header::ACCESS_CONTROL_MAX_AGE, "7200"),
        ];
        (StatusCode::NO_CONTENT, preflight).into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::CACHE_CONTROL, "no-store"),
        (header::PRAGMA, "no-cache"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
