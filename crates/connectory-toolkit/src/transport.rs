//! HTTP as a connector sees it. Whoever supplies the transport decides what may be reached.

use std::fmt;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Response, Uri};
use http_body::Body as _;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// A request with an absolute URI.
pub type Request = http::Request<Bytes>;

/// A request's extension: the values in its path and query that hold its credential, for a
/// transport to keep from other origins.
#[derive(Clone, Default)]
pub struct UrlSecrets(pub Vec<String>);

/// A reply's body as it arrives, so that a large one need not be held whole.
pub type Body = UnsyncBoxBody<Bytes, TransportError>;

#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends `request` at most once. The reply, body included, must end or fail in bounded time.
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError>;
}

/// The variants differ in whether the request can have reached the upstream.
/// Their texts hold no path or query, since either may carry a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    /// The destination is not permitted. Nothing was sent.
    #[error("{0}")]
    Refused(String),
    /// No connection could be made. Nothing was sent.
    #[error("{0}")]
    Unreachable(String),
    /// The request may have arrived, and the reply took too long.
    #[error("{0}")]
    Timeout(String),
    /// The request may have arrived, and the connection broke.
    #[error("{0}")]
    Lost(String),
}

/// A body that is already in memory.
pub fn body(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

#[derive(Debug)]
pub struct Received {
    pub bytes: Vec<u8>,
    /// False when the body went on past the limit.
    pub complete: bool,
}

/// Reads at most `limit` bytes of `body`.
pub async fn receive(mut body: Body, limit: usize) -> Result<Received, TransportError> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(limit);
    let mut bytes = Vec::with_capacity(announced.min(limit));
    while let Some(frame) = body.frame().await {
        let Ok(data) = frame?.into_data() else { continue };
        let room = limit - bytes.len();
        bytes.extend_from_slice(&data[..data.len().min(room)]);
        if data.len() > room {
            return Ok(Received { bytes, complete: false });
        }
    }
    Ok(Received { bytes, complete: true })
}

/// The scheme, host and port of an HTTP URL, in one spelling: `https://example.com:8443`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin(String);

impl Origin {
    /// `None` unless `url` is an absolute `http` or `https` URL.
    pub fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| Self(url.origin().ascii_serialization()))
    }

    pub fn holds(&self, uri: &Uri) -> bool {
        let (Some(scheme), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return false;
        };
        // Most URIs are spelt as their origin is, which spares them the parse.
        self.0.split_once("://") == Some((scheme, authority.as_str()))
            || Self::of(&format!("{scheme}://{authority}")).as_ref() == Some(self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether a URL names this machine, going by its spelling alone.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_holds_only_its_own_scheme_host_and_port() {
        let origin = Origin::of("https://API.example.com:443/v1").unwrap();
        let holds = |uri: &str| origin.holds(&uri.parse().unwrap());
        assert!(holds("https://api.example.com/other") && holds("https://Api.Example.com:443/"));
        assert!(!holds("http://api.example.com/") && !holds("https://api.example.com:8443/"));
        assert!(!holds("https://api.example.com@other.example/") && !holds("/relative"));
    }

    #[tokio::test]
    async fn receiving_stops_at_the_limit() {
        let exact = receive(body("abc"), 3).await.unwrap();
        assert_eq!((exact.bytes.as_slice(), exact.complete), (&b"abc"[..], true));
        let cut = receive(body("abcd"), 3).await.unwrap();
        assert_eq!((cut.bytes.as_slice(), cut.complete), (&b"abc"[..], false));
    }
}
