//! The endpoints at which MCP clients sign in.

use axum::Router;
use connectory_namespace::Namespace;

pub(crate) fn router() -> Router<Namespace> {
    Router::new()
}

/// The `WWW-Authenticate` of an MCP URL's 401.
pub(crate) fn challenge(_: &Namespace, _: &connectory_namespace::ServerName) -> http::HeaderValue {
    http::HeaderValue::from_static("Bearer")
}
