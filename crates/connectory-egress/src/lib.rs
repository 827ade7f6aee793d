//! The one way out for HTTP.
//!
//! The check is on the address that is dialled, not on a URL, so neither a name that changes its
//! answer nor an odd spelling of an address gets past it.

mod address;
mod body;
mod dial;
mod redirect;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use connectory_toolkit::{Body, Effect, Origin, Request, Transport, TransportError};
use http::{HeaderValue, Method, Response, StatusCode, Uri, header};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::client::legacy::{self, connect::capture_connection};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use ipnet::IpNet;
use tokio::time::Sleep;
use url::Url;

use address::{Policy, Reach};
use dial::{CONNECT_TIMEOUT, Connector};
use redirect::Trail;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const STRANGER_TIMEOUT: Duration = Duration::from_secs(10);
const READ_IDLE: Duration = Duration::from_secs(50);
/// A write that meets a connection just as the upstream closes it cannot be sent again, so writes
/// reuse a connection only for less time than common servers keep one open.
const WRITE_IDLE: Duration = Duration::from_secs(1);
const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("connectory/", env!("CARGO_PKG_VERSION")));

type Client = legacy::Client<Connector, Full<Bytes>>;

#[derive(Clone, Default)]
pub struct EgressConfig {
    /// The loopback and private networks that may be reached.
    pub allow_networks: Vec<IpNet>,
    /// An HTTP proxy, with an optional user and password. It is asked to tunnel to an address
    /// that has been resolved and checked here.
    pub proxy: Option<Url>,
    /// Certificate authorities to trust besides the public ones.
    pub extra_roots_pem: Vec<u8>,
    /// Where this server listens. A connection aimed there could approve its own calls.
    pub own_addresses: Vec<SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum EgressError {
    #[error("the proxy must be a URL such as http://proxy.example.com:3128")]
    Proxy,
    #[error("the extra certificate authorities cannot be read: {0}")]
    Roots(String),
    #[error("TLS cannot be set up: {0}")]
    Tls(#[from] rustls::Error),
}

#[derive(Clone)]
pub struct Egress(Arc<Clients>);

struct Clients {
    reads: Client,
    writes: Client,
    /// A pooled connection skips the address check, so a stricter check needs its own pool.
    strangers: Client,
}

impl Egress {
    pub fn new(config: EgressConfig) -> Result<Self, EgressError> {
        let tls = Arc::new(dial::tls(&config.extra_roots_pem)?);
        let connector = |reach| {
            let policy = Policy { reach, own_addresses: config.own_addresses.clone() };
            Connector::new(policy, config.proxy.as_ref(), tls.clone())
        };
        let trusted = connector(Reach::Allowed(config.allow_networks))?;
        Ok(Self(Arc::new(Clients {
            reads: client(trusted.clone(), READ_IDLE),
            writes: client(trusted, WRITE_IDLE),
            strangers: client(connector(Reach::Public)?, WRITE_IDLE),
        })))
    }

    /// For requests that carry a credential, which may start only at one of `origins`.
    pub fn to<'a>(&'a self, origins: &'a [Origin]) -> impl Transport + 'a {
        Route { clients: &self.0, scope: Scope::Origins(origins), timeout: CALL_TIMEOUT }
    }

    /// For a URL that a manager or an admin wrote.
    pub fn open(&self, timeout: Duration) -> impl Transport + '_ {
        Route { clients: &self.0, scope: Scope::Open, timeout }
    }

    /// For a stranger's URL: public HTTPS addresses only, and no redirects.
    pub fn public(&self) -> impl Transport + '_ {
        Route { clients: &self.0, scope: Scope::Public, timeout: STRANGER_TIMEOUT }
    }
}

/// The client sends a request again only if none of it was written.
#[expect(clippy::disallowed_methods, reason = "this is egress")]
fn client(connector: Connector, idle: Duration) -> Client {
    legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(idle)
        .build(connector)
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    Origins(&'a [Origin]),
    Open,
    Public,
}

impl Scope<'_> {
    fn admit(self, uri: &Uri) -> Result<(), TransportError> {
        let rule = match (self, uri.scheme_str()) {
            (Self::Origins(origins), _) if origins.iter().any(|origin| origin.holds(uri)) => {
                return Ok(());
            }
            (Self::Open, Some("http" | "https")) | (Self::Public, Some("https")) => return Ok(()),
            (Self::Origins(_), _) => "it is not one of the connection's origins",
            (Self::Open, _) => "it is not an http or https URL",
            (Self::Public, _) => "only public https addresses are reached for this URL",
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

struct Route<'a> {
    clients: &'a Clients,
    scope: Scope<'a>,
    timeout: Duration,
}

#[async_trait]
impl Transport for Route<'_> {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        self.scope.admit(request.uri())?;
        let mut deadline = Box::pin(tokio::time::sleep(self.timeout));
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
}

impl Route<'_> {
    async fn exchange(
        &self,
        mut request: Request,
        deadline: Pin<&mut Sleep>,
    ) -> Result<Response<Incoming>, TransportError> {
        let client = match self.scope {
            Scope::Public => &self.clients.strangers,
            _ if is_write(&request) => &self.clients.writes,
            _ => &self.clients.reads,
        };
        complete_headers(&mut request);
        let uri = request.uri().clone();
        // Only so short a deadline can pass before connecting has succeeded or failed.
        let watched = (self.timeout <= CONNECT_TIMEOUT).then(|| capture_connection(&mut request));
        tokio::select! {
            biased;
            outcome = client.request(request.map(Full::new)) => {
                outcome.map_err(|error| failure(&error, &uri))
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

fn is_write(request: &Request) -> bool {
    !matches!(*request.method(), Method::GET | Method::HEAD)
        || request.extensions().get::<Effect>().is_some_and(|effect| *effect != Effect::Read)
}

/// The host comes from the URI and the framing from the body, whatever the headers said.
fn complete_headers(request: &mut Request) {
    let states_empty_body = request.body().is_empty()
        && matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
    let headers = request.headers_mut();
    for name in [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING] {
        headers.remove(name);
    }
    if states_empty_body {
        headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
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
    let (site, cause) = (site(uri), root_cause(error));
    if error.is_connect() || never_written {
        TransportError::Unreachable(format!("{site} could not be reached ({cause})"))
    } else {
        TransportError::Lost(format!("the connection to {site} broke ({cause})"))
    }
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

/// As much of `uri` as a message may show.
fn site(uri: &Uri) -> String {
    match (uri.scheme_str(), uri.host(), uri.port()) {
        (Some(scheme), Some(host), Some(port)) => format!("{scheme}://{host}:{port}"),
        (Some(scheme), Some(host), None) => format!("{scheme}://{host}"),
        _ => "The address".to_owned(),
    }
}
