//! The endpoints at which MCP clients sign in.

mod endpoints;
mod page;

use axum::Router;
use connectory_namespace::{Namespace, ServerName};
use http::HeaderValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
/// All but what the path of a real server has.
const UNUSUAL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'.').remove(b'(').remove(b')').remove(b'-');

pub(crate) fn router() -> Router<Namespace> {
    endpoints::router().merge(page::router())
}

/// The `WWW-Authenticate` of an MCP URL's 401.
pub(crate) fn challenge(namespace: &Namespace, server: &ServerName) -> HeaderValue {
    let (site, path) = (namespace.public_url(), server.path());
    let path = utf8_percent_encode(&path, UNUSUAL);
    let challenge = format!("Bearer resource_metadata=\"{site}{RESOURCE_METADATA}{path}\"");
    challenge.try_into().unwrap_or(HeaderValue::from_static("Bearer"))
}
