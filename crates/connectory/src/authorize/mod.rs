//! The endpoints at which MCP clients sign in.
//!
//! They give HTTP and pages to the namespace's `oauth_server`. Most answer to anyone, so they have
//! OAuth's own shape of error and not the REST API's.

mod endpoints;
mod page;

use axum::Router;
use connectory_namespace::Namespace;
use http::HeaderValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
/// All but what the path of a real server has.
const UNUSUAL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'.').remove(b'(').remove(b')').remove(b'-');

pub(crate) fn router(namespace: &Namespace) -> Router<Namespace> {
    endpoints::router().merge(page::router(namespace))
}

/// The `WWW-Authenticate` of an MCP URL's 401.
pub(crate) fn challenge(namespace: &Namespace, path: &str, had_token: bool) -> HeaderValue {
    let path = percent_decode_str(path).decode_utf8_lossy();
    let (site, path) = (namespace.public_url(), utf8_percent_encode(&path, UNUSUAL));
    // RFC 6750: a request that brought no token is told of no error.
    let error = if had_token { ", error=\"invalid_token\"" } else { "" };
    let challenge = format!("Bearer resource_metadata=\"{site}{RESOURCE_METADATA}{path}\"{error}");
    challenge.try_into().unwrap_or(HeaderValue::from_static("Bearer"))
}
