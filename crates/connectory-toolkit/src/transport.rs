//! The network as a connector sees it. Whoever supplies the transport decides what may be reached.

use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Method, Response};
use http_body::Body as _;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use rustls::ClientConfig;
use rustls::client::danger::ServerCertVerifier;
use tokio::net::TcpStream;

use crate::{Effect, Origin};

/// A request with an absolute URI.
pub type Request = http::Request<Bytes>;

/// Whether sending `request` twice could do harm. An [`Effect`] among its extensions decides, since
/// a GET can delete and a POST can search. Without one, the method does.
pub fn is_write(request: &Request) -> bool {
    match request.extensions().get::<Effect>() {
        Some(effect) => *effect != Effect::Read,
        None => !matches!(*request.method(), Method::GET | Method::HEAD),
    }
}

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

    /// The way to the same destinations for a protocol other than HTTP.
    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        Err(TransportError::Refused("Only HTTP can be sent from here.".to_owned()))
    }

    /// For a reply that arrives through [`Self::dialer`], which nothing else has counted.
    fn meter(&self) -> Option<Arc<dyn Meter>> {
        None
    }

    /// Whether whoever supplies the transport keeps a reply that is too large to show.
    fn keeps_replies(&self) -> bool {
        false
    }
}

/// Counts a reply against the memory that its caller may use.
pub trait Meter: Send + Sync {
    /// Says whether there is room for a reply that has grown from `before` bytes to `after`.
    fn count(&self, before: usize, after: usize) -> bool;
}

/// Opens TCP connections. It can be kept past its call, by a pool or to cancel a query.
#[async_trait]
pub trait Dialer: Send + Sync {
    /// Succeeds or fails in bounded time. How long the connection then lives is up to the caller.
    async fn connect(&self, destination: &Origin) -> Result<TcpConnection, TransportError>;

    fn trust(&self) -> &TlsTrust;
}

#[derive(Debug)]
pub struct TcpConnection {
    pub stream: TcpStream,
    /// The destination's address. `None` if a proxy resolved its name.
    pub peer: Option<SocketAddr>,
}

/// Whom the operator trusts, for a protocol that starts TLS by itself.
#[derive(Clone, Debug)]
pub struct TlsTrust {
    /// Verifies a server's chain and name, and offers no application protocol.
    pub client: Arc<ClientConfig>,
    /// The part of `client` that decides, for a manager who asks for less to be verified.
    pub verifier: Arc<dyn ServerCertVerifier>,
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
    /// The reply arrived in a form that cannot be decoded, and would do so again.
    #[error("{0}")]
    Unreadable(String),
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
pub async fn receive(body: Body, limit: usize) -> Result<Received, TransportError> {
    Ok(receive_start(body, limit).await?.0)
}

/// Also gives what arrived past the limit, and the body that goes on from there.
pub(crate) async fn receive_start(
    mut body: Body,
    limit: usize,
) -> Result<(Received, Option<(Bytes, Body)>), TransportError> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(limit);
    let mut bytes = Vec::with_capacity(announced.min(limit));
    while let Some(frame) = body.frame().await {
        let Ok(data) = frame?.into_data() else { continue };
        let room = limit - bytes.len();
        bytes.extend_from_slice(&data[..data.len().min(room)]);
        if data.len() > room {
            return Ok((Received { bytes, complete: false }, Some((data.slice(room..), body))));
        }
    }
    Ok((Received { bytes, complete: true }, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn receiving_stops_at_the_limit() {
        let exact = receive(body("abc"), 3).await.unwrap();
        assert_eq!((exact.bytes.as_slice(), exact.complete), (&b"abc"[..], true));
        let cut = receive(body("abcd"), 3).await.unwrap();
        assert_eq!((cut.bytes.as_slice(), cut.complete), (&b"abc"[..], false));
    }
}
