//! Opening a connection: resolve, check, dial the checked address, then TLS.

use std::convert::Infallible;
use std::error::Error;
use std::future::{Ready, ready};
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_toolkit::TransportError;
use futures_util::future::BoxFuture;
use http::{HeaderValue, Uri};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::{HttpConnector, dns::Name, proxy::Tunnel};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::{TcpStream, lookup_host};
use tower_service::Service;
use url::Url;

use super::address::Policy;
use super::{EgressError, root_cause, site};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Socket = TokioIo<TcpStream>;
type DialError = Box<dyn Error + Send + Sync>;

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
pub(super) fn tls(extra_roots_pem: &[u8]) -> Result<ClientConfig, EgressError> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    let public_roots = roots.len();
    let pem = extra_roots_pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(extra_roots_pem);
    for certificate in CertificateDer::pem_slice_iter(pem) {
        let certificate = certificate.map_err(|error| EgressError::Roots(error.to_string()))?;
        roots.add(certificate).map_err(|error| EgressError::Roots(error.to_string()))?;
    }
    if !pem.is_empty() && roots.len() == public_roots {
        return Err(EgressError::Roots("there is no PEM certificate in them".to_owned()));
    }
    Ok(ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

/// The client clones its connector for every request, so this is one pointer.
#[derive(Clone)]
pub(super) struct Connector(Arc<HttpsConnector<Dialler>>);

impl Connector {
    pub(super) fn new(
        policy: Policy,
        proxy: Option<&Url>,
        tls: Arc<ClientConfig>,
    ) -> Result<Self, EgressError> {
        let proxy = proxy.map(|url| tunnel(url).ok_or(EgressError::Proxy)).transpose()?;
        let dialler = Dialler { policy: Arc::new(policy), proxy };
        Ok(Self(Arc::new((dialler, tls).into())))
    }
}

impl Service<Uri> for Connector {
    type Response = MaybeHttpsStream<Socket>;
    type Error = DialError;
    type Future = BoxFuture<'static, Result<Self::Response, DialError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), DialError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = HttpsConnector::clone(&self.0).call(uri);
        Box::pin(async {
            let outcome = tokio::time::timeout(CONNECT_TIMEOUT, connecting).await;
            outcome.map_err(|_| format!("no connection within {CONNECT_TIMEOUT:?}"))?
        })
    }
}

#[derive(Clone)]
struct Dialler {
    policy: Arc<Policy>,
    proxy: Option<Tunnel<HttpConnector>>,
}

impl Dialler {
    async fn dial(self, uri: Uri) -> Result<Socket, DialError> {
        let mut addresses = self.resolve(&uri).await?;
        let Some(mut proxy) = self.proxy else {
            // A name that only `Checked` answers: the connector would dial a literal by itself.
            let target = format!("http://checked:{}", port(&uri)).parse()?;
            return Ok(tcp(HttpConnector::new_with_resolver(Checked(addresses)))
                .call(target)
                .await?);
        };
        // Many proxies have no route to IPv6.
        addresses.sort_by_key(SocketAddr::is_ipv6);
        let mut cause = String::new();
        for address in addresses {
            match proxy.call(format!("http://{address}").parse()?).await {
                Ok(socket) => return Ok(socket),
                Err(error) => cause = root_cause(&error).to_string(),
            }
        }
        Err(format!("through the proxy: {cause}").into())
    }

    /// The host's addresses that may be dialled; at least one.
    async fn resolve(&self, uri: &Uri) -> Result<Vec<SocketAddr>, DialError> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let mut permitted = Vec::new();
        let mut refusal = None;
        for address in lookup_host((host, port(uri))).await? {
            match self.policy.check(address) {
                Ok(()) => permitted.push(address),
                Err(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        match refusal {
            _ if !permitted.is_empty() => Ok(permitted),
            Some(reason) => {
                Err(TransportError::Refused(format!("{} is refused: {reason}.", site(uri))).into())
            }
            None => Err("its name has no address".into()),
        }
    }
}

impl Service<Uri> for Dialler {
    type Response = Socket;
    type Error = DialError;
    type Future = BoxFuture<'static, Result<Socket, DialError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), DialError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().dial(uri))
    }
}

/// A resolver whose answer has already been checked.
#[derive(Clone)]
struct Checked(Vec<SocketAddr>);

impl Service<Name> for Checked {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = Infallible;
    type Future = Ready<Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Name) -> Self::Future {
        ready(Ok(self.0.clone().into_iter()))
    }
}

fn port(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 })
}

fn tcp<R>(mut connector: HttpConnector<R>) -> HttpConnector<R> {
    connector.set_nodelay(true);
    connector
}

fn tunnel(proxy: &Url) -> Option<Tunnel<HttpConnector>> {
    if proxy.scheme() != "http" {
        return None;
    }
    let address = proxy.origin().ascii_serialization().parse().ok()?;
    let tunnel = Tunnel::new(address, tcp(HttpConnector::new()));
    if proxy.username().is_empty() && proxy.password().is_none() {
        return Some(tunnel);
    }
    let login = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
    let login = BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>());
    Some(tunnel.with_auth(HeaderValue::try_from(format!("Basic {login}")).ok()?))
}
