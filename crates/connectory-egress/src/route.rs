//! One HTTP request on its way: what admits it, which pool carries it, and what its failure means.

use std::error::Error;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use connectory_toolkit::{
    Body, Dialer, Origin, Request, StreamedBody, Transport, TransportError, is_write,
};
use http::{HeaderValue, Method, Response, StatusCode, Uri, header};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::{self, connect::capture_connection};
use tokio::time::Sleep;

use crate::client::{Client, Peer, Reuse, client};
use crate::dial::{CONNECT_TIMEOUT, Network, Path, ScopedDialer, unreachable};
use crate::keep_alive::{KeepAlive, WRITE_IDLE};
use crate::redirect::Trail;
use crate::{Proxy, body, coding, proxy, root_cause, site};

const READ_IDLE: Duration = Duration::from_secs(50);
const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("connectory/", env!("CARGO_PKG_VERSION")));

pub(crate) struct Clients {
    network: Arc<Network>,
    keep_alive: Arc<KeepAlive>,
    direct: Pools,
    forwarded: Pools,
    /// A pooled connection skips the address check, so a stricter check needs its own pool.
    strangers: Client,
}

struct Pools {
    reads: Client,
    writes: Client,
    /// For writes to an upstream that has not been seen to keep a connection open.
    single_use: Client,
}

impl Clients {
    pub(crate) fn new(network: Arc<Network>, public: &Arc<Network>) -> Self {
        let keep_alive = KeepAlive::new();
        let pools = |peer| Pools {
            reads: client(&network, peer, Reuse::Within(READ_IDLE)),
            writes: client(&network, peer, Reuse::Within(WRITE_IDLE)),
            single_use: client(&network, peer, Reuse::Never(keep_alive.clone())),
        };
        Self {
            direct: pools(Peer::Upstream),
            forwarded: pools(Peer::Proxy),
            strangers: client(public, Peer::Upstream, Reuse::Within(WRITE_IDLE)),
            network,
            keep_alive,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    Origins(&'a [Origin]),
    Open,
    Public,
}

impl Scope<'_> {
    fn admit(self, uri: &Uri) -> Result<(), TransportError> {
        let rule = match (self, uri.scheme_str()) {
            (Self::Public, Some("https")) | (Self::Open, Some("http" | "https")) => return Ok(()),
            (Self::Public, _) => "only public https addresses are reached for this URL",
            (Self::Origins(origins), Some("http" | "https")) => {
                if origins.iter().any(|origin| origin.holds(uri)) {
                    return Ok(());
                }
                "it is not one of the connection's origins"
            }
            _ => "it is not an http or https URL",
        };
        Err(TransportError::Refused(format!("{} is refused: {rule}.", site(uri))))
    }

    fn may_follow(self, method: &Method) -> bool {
        match self {
            Self::Origins(_) => true,
            Self::Open => method == Method::GET,
            Self::Public => false,
        }
    }
}

pub(crate) struct Route<'a> {
    pub clients: &'a Clients,
    pub scope: Scope<'a>,
    pub timeout: Duration,
}

#[async_trait]
impl Transport for Route<'_> {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        self.scope.admit(request.uri())?;
        let streamed = request.extensions().get::<StreamedBody>().map_or(0, |body| body.length);
        let mut deadline = Box::pin(tokio::time::sleep(self.timeout + body::time_for(streamed)));
        let trail = self.scope.may_follow(request.method()).then(|| Trail::new(&request));
        let mut response = self.exchange(request, deadline.as_mut()).await?;
        if let Some(trail) = trail
            && response.status().is_redirection()
        {
            // Boxed, so that calls without a redirect do not carry its state.
            response = Box::pin(self.follow(trail, response, deadline.as_mut())).await?;
        }
        Ok(body::open(response, deadline, self.timeout))
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        let origins = match self.scope {
            Scope::Origins(origins) => origins.to_vec(),
            Scope::Open | Scope::Public => Vec::new(),
        };
        Ok(Arc::new(ScopedDialer { network: self.clients.network.clone(), origins }))
    }
}

impl Route<'_> {
    async fn exchange(
        &self,
        mut request: Request,
        deadline: Pin<&mut Sleep>,
    ) -> Result<Response<Incoming>, TransportError> {
        let Clients { keep_alive, .. } = self.clients;
        let (uri, is_write) = (request.uri().clone(), is_write(&request));
        let forwarder = self.forwarder(&uri).await?;
        let pools =
            if forwarder.is_some() { &self.clients.forwarded } else { &self.clients.direct };
        let client = match self.scope {
            Scope::Public => &self.clients.strangers,
            _ if !is_write => &pools.reads,
            _ if keep_alive.is_proven(&uri) => &pools.writes,
            _ => &pools.single_use,
        };
        complete_headers(&mut request, forwarder);
        // Only so short a deadline can pass before connecting has succeeded or failed.
        let watched = (self.timeout <= CONNECT_TIMEOUT).then(|| capture_connection(&mut request));
        let request = match request.extensions_mut().remove::<StreamedBody>() {
            Some(StreamedBody { length, open }) => {
                request.headers_mut().insert(header::CONTENT_LENGTH, length.into());
                request.map(|_| Either::Right(open()))
            }
            None => request.map(|bytes| Either::Left(Full::new(bytes))),
        };
        tokio::select! {
            biased;
            outcome = client.request(request) => {
                match (outcome, forwarder) {
                    (Ok(response), Some(proxy)) if proxy::is_refusal(&response) => {
                        Err(proxy.declined(response.status(), &site(&uri)))
                    }
                    (Ok(response), _) => Ok(response),
                    (Err(error), _) => {
                        keep_alive.distrust(&uri);
                        Err(failure(&error, &uri))
                    }
                }
            }
            () = deadline => {
                let cause = format!("{} did not answer within {:?}", site(&uri), self.timeout);
                if watched.is_some_and(|watched| watched.connection_metadata().is_none()) {
                    Err(TransportError::Unreachable(cause))
                } else {
                    Err(TransportError::Timeout(cause))
                }
            }
        }
    }

    /// The proxy, if it is to be given this whole request and not asked for a tunnel.
    async fn forwarder(&self, uri: &Uri) -> Result<Option<&Proxy>, TransportError> {
        let network = &self.clients.network;
        if !network.proxy.as_ref().is_some_and(|it| it.by_name) || uri.scheme_str() != Some("http")
        {
            return Ok(None);
        }
        Ok(match Box::pin(network.path(uri)).await? {
            Path::ProxyByName(proxy) => Some(proxy),
            Path::Direct(_) | Path::ProxyByAddress(..) => None,
        })
    }

    /// The first request has arrived, so nothing that happens here may suggest that it has not.
    async fn follow(
        &self,
        mut trail: Trail,
        first: Response<Incoming>,
        mut deadline: Pin<&mut Sleep>,
    ) -> Result<Response<Incoming>, TransportError> {
        let Some(mut request) = trail.next(&first) else { return Ok(first) };
        let outcome = loop {
            match self.exchange(request, deadline.as_mut()).await {
                Ok(response) => match trail.next(&response) {
                    Some(next) => request = next,
                    None => break Ok(response),
                },
                failed => break failed,
            }
        };
        let may_have_run = matches!(first.status(), StatusCode::FOUND | StatusCode::SEE_OTHER);
        match outcome {
            Ok(response) if response.status().is_success() => Ok(response),
            // The write has run; failing to fetch its result does not make it a failure.
            _ if trail.began_with_write() => Ok(first),
            // A 401 would earn the first request a second sending, and even a GET can delete.
            Ok(response) if may_have_run && response.status() == StatusCode::UNAUTHORIZED => {
                Ok(first)
            }
            Err(TransportError::Refused(reason)) => Err(TransportError::Refused(format!(
                "The upstream answered with a redirect, which was not followed. {reason}"
            ))),
            Err(TransportError::Unreachable(cause)) => {
                Err(TransportError::Lost(format!("after a redirect, {cause}")))
            }
            other => other,
        }
    }
}

/// The host comes from the URI and the framing from the body, whatever the headers said.
fn complete_headers(request: &mut Request, forwarder: Option<&Proxy>) {
    let states_empty_body = request.body().is_empty()
        && matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
    let headers = request.headers_mut();
    for name in [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING] {
        headers.remove(name);
    }
    if states_empty_body {
        headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
    }
    // A range counts the bytes of the coded reply, and a part of those cannot be decoded.
    let accepted = match headers.contains_key(header::RANGE) {
        true => HeaderValue::from_static("identity"),
        false => coding::ACCEPTED,
    };
    headers.insert(header::ACCEPT_ENCODING, accepted);
    if let Some(login) = forwarder.and_then(|proxy| proxy.authorization.clone()) {
        headers.insert(header::PROXY_AUTHORIZATION, login);
    }
    headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
}

fn failure(error: &legacy::Error, uri: &Uri) -> TransportError {
    let source = error.source();
    if let Some(refusal) = source.and_then(|source| source.downcast_ref::<TransportError>()) {
        return refusal.clone();
    }
    let never_written = source
        .and_then(|source| source.downcast_ref::<hyper::Error>())
        .is_some_and(hyper::Error::is_canceled);
    let cause = root_cause(error);
    if error.is_connect() || never_written {
        unreachable(uri, cause)
    } else {
        TransportError::Lost(format!("the connection to {} broke ({cause})", site(uri)))
    }
}
