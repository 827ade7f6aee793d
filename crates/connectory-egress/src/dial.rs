//! Opening a TCP connection: resolve, check, then dial the checked address or ask the proxy.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::{Ready, ready};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use async_trait::async_trait;
use connectory_toolkit::{Dialer, Origin, TcpConnection, TlsTrust, TransportError};
use http::Uri;
use hyper_util::client::legacy::connect::{HttpConnector, dns::Name};
use tokio::net::lookup_host;
use tokio::time::timeout;
use tower_service::Service;

use crate::address::{Policy, Reach};
use crate::{Proxy, root_cause, site};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Behind a proxy, the resolver may never answer for an outside name.
const OPTIONAL_LOOKUP: Duration = Duration::from_secs(2);

pub(crate) struct Network {
    pub policy: Policy,
    pub proxy: Option<Proxy>,
    pub trust: TlsTrust,
}

/// How a destination is reached. Any address in it has been checked.
pub(crate) enum Path<'a> {
    Direct(Vec<SocketAddr>),
    ProxyByAddress(&'a Proxy, Vec<SocketAddr>),
    ProxyByName(&'a Proxy),
}

impl Network {
    pub(crate) async fn connect(&self, uri: &Uri) -> Result<TcpConnection, TransportError> {
        match self.path(uri).await? {
            Path::Direct(addresses) => direct(addresses, uri).await,
            Path::ProxyByName(proxy) => tunnel(proxy, None, uri).await,
            Path::ProxyByAddress(proxy, mut addresses) => {
                // Many proxies have no route to IPv6.
                addresses.sort_by_key(SocketAddr::is_ipv6);
                let mut outcome = Err(unreachable(uri, "its name has no address"));
                for address in addresses {
                    outcome = tunnel(proxy, Some(address), uri).await;
                    if outcome.is_ok() {
                        break;
                    }
                }
                outcome
            }
        }
    }

    pub(crate) async fn path(&self, uri: &Uri) -> Result<Path<'_>, TransportError> {
        let addresses = match &self.proxy {
            // A name that is known here is still checked, and a stranger's must be known.
            Some(proxy) if proxy.by_name && matches!(self.policy.reach, Reach::Allowed(_)) => {
                match timeout(OPTIONAL_LOOKUP, self.resolve(uri)).await {
                    Err(_) | Ok(Err(TransportError::Unreachable(_))) => {
                        return Ok(Path::ProxyByName(proxy));
                    }
                    Ok(resolved) => resolved?,
                }
            }
            _ => self.resolve(uri).await?,
        };
        let Some(proxy) = &self.proxy else { return Ok(Path::Direct(addresses)) };
        let (bypassed, proxied): (Vec<_>, Vec<_>) =
            addresses.into_iter().partition(|address| proxy.is_bypassed(host(uri), address.ip()));
        Ok(match (bypassed.is_empty(), proxy.by_name) {
            (false, _) => Path::Direct(bypassed),
            (true, true) => Path::ProxyByName(proxy),
            (true, false) => Path::ProxyByAddress(proxy, proxied),
        })
    }

    /// The host's addresses that may be dialled; at least one.
    async fn resolve(&self, uri: &Uri) -> Result<Vec<SocketAddr>, TransportError> {
        let found = lookup_host((host(uri), port(uri))).await;
        let mut permitted = Vec::new();
        let mut refusal = None;
        for address in found.map_err(|error| self.unresolved(uri, error))? {
            match self.policy.check(address) {
                Ok(()) => permitted.push(address),
                Err(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        match refusal {
            _ if !permitted.is_empty() => Ok(permitted),
            Some(reason) => {
                Err(TransportError::Refused(format!("{} is refused: {reason}.", site(uri))))
            }
            None => Err(self.unresolved(uri, "its name has no address")),
        }
    }

    fn unresolved(&self, uri: &Uri, cause: impl Display) -> TransportError {
        match &self.proxy {
            Some(proxy) if !proxy.by_name => {
                unreachable(uri, format!("{cause}; `--proxy-by-name` leaves names to the proxy"))
            }
            _ => unreachable(uri, cause),
        }
    }
}

/// The network as one connection's protocol sees it.
pub(crate) struct ScopedDialer {
    pub network: Arc<Network>,
    pub origins: Vec<Origin>,
}

#[async_trait]
impl Dialer for ScopedDialer {
    async fn connect(&self, destination: &Origin) -> Result<TcpConnection, TransportError> {
        let uri = destination.as_str().parse().ok().filter(|_| self.origins.contains(destination));
        let uri = uri.ok_or_else(|| {
            let rule = "it is not one of the connection's origins";
            TransportError::Refused(format!("{destination} is refused: {rule}."))
        })?;
        in_time(&uri, self.network.connect(&uri)).await
    }

    fn trust(&self) -> &TlsTrust {
        &self.network.trust
    }
}

pub(crate) async fn in_time<T>(
    uri: &Uri,
    connecting: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, TransportError> {
    let outcome = timeout(CONNECT_TIMEOUT, connecting).await;
    outcome.map_err(|_| unreachable(uri, format!("no connection within {CONNECT_TIMEOUT:?}")))?
}

pub(crate) fn unreachable(uri: &Uri, cause: impl Display) -> TransportError {
    TransportError::Unreachable(format!("{} could not be reached ({cause})", site(uri)))
}

/// The library races IPv6 against IPv4.
async fn direct(addresses: Vec<SocketAddr>, uri: &Uri) -> Result<TcpConnection, TransportError> {
    let mut connector = HttpConnector::new_with_resolver(Checked(addresses));
    connector.set_nodelay(true);
    connector.set_keepalive(Some(Duration::from_secs(30)));
    // A name that only `Checked` answers: the connector would dial a literal by itself.
    let target = format!("http://checked:{}", port(uri)).parse().expect("a port is a number");
    let stream = connector.call(target).await.map_err(|it| unreachable(uri, root_cause(&it)))?;
    let stream = stream.into_inner();
    Ok(TcpConnection { peer: stream.peer_addr().ok(), stream })
}

async fn tunnel(
    proxy: &Proxy,
    peer: Option<SocketAddr>,
    uri: &Uri,
) -> Result<TcpConnection, TransportError> {
    let literal = host(uri).parse::<IpAddr>().ok().map(|ip| SocketAddr::new(ip, port(uri)));
    let peer = peer.or(literal);
    let target = peer.map_or_else(|| format!("{}:{}", host(uri), port(uri)), |it| it.to_string());
    match proxy.tunnel(&target).await.map_err(|error| unreachable(uri, error))? {
        Ok(stream) => Ok(TcpConnection { stream, peer }),
        Err(status) => Err(proxy.declined(status, &site(uri))),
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

pub(crate) fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn port(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 })
}
