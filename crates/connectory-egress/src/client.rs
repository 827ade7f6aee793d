//! A pool of HTTP connections over the checked network.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use connectory_toolkit::{Body, TransportError};
use futures_util::future::BoxFuture;
use http::Uri;
use http_body_util::Full;
use hyper_util::client::legacy::{self, connect::Connected};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::either::Either;
use tower_service::Service;

use crate::dial::{self, Network, in_time, unreachable};
use crate::keep_alive::KeepAlive;

const MOST_HEADERS: usize = 500;
const MOST_HEADER_BYTES: u32 = 400 * 1024;
/// HTTP/2 puts every read on one connection, so one that has gone silent must be noticed.
const PING: Duration = Duration::from_secs(10);
/// What an upstream may send on one stream before it is read.
const STREAM_WINDOW: u32 = 512 * 1024;

pub(crate) type Client = legacy::Client<SharedOpener, http_body_util::Either<Full<Bytes>, Body>>;
type Wire = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub(crate) enum Reuse {
    /// A connection that has been idle no longer than this.
    Within(Duration),
    /// None, but a finished connection shows whether its upstream would have kept it.
    Never(Arc<KeepAlive>),
}

/// What is at the other end of a pool's connections.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Peer {
    Upstream,
    /// The proxy, which is given whole requests: it makes tunnels only to the port of HTTPS.
    Proxy,
}

/// The client sends a request again only if none of it was written. It reads whatever curl reads.
#[expect(clippy::disallowed_methods, reason = "this is egress")]
pub(crate) fn client(network: &Arc<Network>, peer: Peer, reuse: Reuse) -> Client {
    let mut builder = legacy::Client::builder(TokioExecutor::new());
    builder
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .http1_max_headers(MOST_HEADERS)
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_allow_spaces_after_header_name_in_responses(true)
        .http1_ignore_invalid_headers_in_responses(true)
        .http2_max_header_list_size(MOST_HEADER_BYTES)
        .http2_initial_stream_window_size(STREAM_WINDOW)
        .http2_keep_alive_interval(PING)
        .http2_keep_alive_timeout(PING);
    let keep_alive = match reuse {
        Reuse::Within(idle) => {
            builder.pool_idle_timeout(idle);
            None
        }
        Reuse::Never(keep_alive) => {
            builder.pool_max_idle_per_host(0);
            Some(keep_alive)
        }
    };
    let mut tls = ClientConfig::clone(&network.trust.client);
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let tls = Arc::new(tls).into();
    builder.build(SharedOpener(Arc::new(Opener {
        network: network.clone(),
        peer,
        tls,
        keep_alive,
    })))
}

/// The client clones its connector for every request, so this is one pointer.
#[derive(Clone)]
pub(crate) struct SharedOpener(Arc<Opener>);

struct Opener {
    network: Arc<Network>,
    peer: Peer,
    tls: TlsConnector,
    keep_alive: Option<Arc<KeepAlive>>,
}

impl Service<Uri> for SharedOpener {
    type Response = TokioIo<Stream>;
    type Error = TransportError;
    type Future = BoxFuture<'static, Result<Self::Response, TransportError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let opener = self.0.clone();
        Box::pin(async move { in_time(&uri, opener.open(&uri)).await.map(TokioIo::new) })
    }
}

impl Opener {
    async fn open(&self, uri: &Uri) -> Result<Stream, TransportError> {
        let tcp = match (self.peer, &self.network.proxy) {
            (Peer::Proxy, Some(proxy)) => {
                proxy.connect().await.map_err(|it| unreachable(uri, it))?
            }
            _ => self.network.connect(uri).await?.stream,
        };
        let wire = match uri.scheme_str() {
            Some("https") => Either::Right(Box::new(self.handshake(tcp, uri).await?)),
            _ => Either::Left(tcp),
        };
        let is_h2 =
            matches!(&wire, Either::Right(tls) if tls.get_ref().1.alpn_protocol() == Some(b"h2"));
        let trial = match &self.keep_alive {
            // HTTP/2 closes by telling the client first.
            Some(keep_alive) if is_h2 => {
                keep_alive.trust(uri);
                None
            }
            keep_alive => keep_alive.clone().map(|keep_alive| (keep_alive, uri.clone())),
        };
        Ok(Stream { wire: Some(wire), is_h2, peer: self.peer, has_answered: false, trial })
    }

    async fn handshake(
        &self,
        tcp: TcpStream,
        uri: &Uri,
    ) -> Result<TlsStream<TcpStream>, TransportError> {
        let name = ServerName::try_from(dial::host(uri).to_owned());
        let name = name.map_err(|error| unreachable(uri, error))?;
        let unknown = rustls::Error::from(CertificateError::UnknownIssuer);
        self.tls.connect(name, tcp).await.map_err(|error| {
            if error.get_ref().and_then(|cause| cause.downcast_ref()) == Some(&unknown) {
                let cause = "its certificate is from no known authority; an admin can add the \
                             authority, or the certificate itself, to `--ca-file`";
                return unreachable(uri, cause);
            }
            unreachable(uri, error)
        })
    }
}

pub(crate) struct Stream {
    /// Taken only when the stream is dropped.
    wire: Option<Wire>,
    is_h2: bool,
    peer: Peer,
    has_answered: bool,
    trial: Option<(Arc<KeepAlive>, Uri)>,
}

impl Stream {
    fn wire(&mut self) -> Pin<&mut (dyn Duplex + Unpin)> {
        match self.wire.as_mut().expect("the stream has not been dropped") {
            Either::Left(tcp) => Pin::new(tcp),
            Either::Right(tls) => Pin::new(tls),
        }
    }
}

trait Duplex: AsyncRead + AsyncWrite {}
impl<T: AsyncRead + AsyncWrite> Duplex for T {}

impl legacy::connect::Connection for Stream {
    fn connected(&self) -> Connected {
        let connected = Connected::new().proxy(self.peer == Peer::Proxy);
        if self.is_h2 { connected.negotiated_h2() } else { connected }
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = std::task::ready!(self.wire().poll_read(context, buffer));
        self.has_answered = true;
        Poll::Ready(match read {
            // Many servers close without TLS's goodbye. HTTP's own framing shows a reply cut short.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(()),
            read => read,
        })
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.wire().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.wire().poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.wire().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        // On trial, it is the upstream's closing that is of interest.
        if self.trial.is_some() { Poll::Ready(Ok(())) } else { self.wire().poll_shutdown(context) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.has_answered
            && let Some(((keep_alive, uri), wire)) = self.trial.take().zip(self.wire.take())
        {
            keep_alive.watch(uri, wire);
        }
    }
}
