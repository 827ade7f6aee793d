//! What every request leaves behind: an id, a count, and perhaps a log line and a span.
//!
//! A path or query may hold a secret, so only the template of a route is ever written down.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use connectory_namespace::Namespace;
use connectory_namespace::telemetry::{RequestScope, Span};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use metrics::{Counter, counter};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const LONGEST_ID: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Surface {
    Mcp,
    Probe,
    /// The REST API, the portal and signing in.
    Other,
}

impl Surface {
    fn as_str(self) -> &'static str {
        match self {
            Self::Mcp => "mcp",
            Self::Probe => "probe",
            Self::Other => "other",
        }
    }
}

pub(crate) struct Observer {
    /// Starts at random, so that ids differ between replicas and restarts.
    next_id: AtomicU64,
    /// By surface, and by the status's first digit.
    requests: [[OnceLock<Counter>; 10]; 3],
}

/// A request that is being answered.
pub(crate) struct Observed {
    surface: Surface,
    method: Method,
    started: Instant,
    pub(crate) scope: RequestScope,
}

impl Observer {
    pub(crate) fn new() -> Self {
        Self { next_id: RandomState::new().hash_one(()).into(), requests: Default::default() }
    }

    pub(crate) fn begin<B>(
        &self,
        namespace: &Namespace,
        surface: Surface,
        request: &Request<B>,
    ) -> Observed {
        let headers = request.headers();
        let id = given_id(headers).unwrap_or_else(|| self.next_id.fetch_add(1, Relaxed).into());
        let span = if surface == Surface::Probe { None } else { start_span(namespace, headers) };
        let (method, started) = (request.method().clone(), Instant::now());
        Observed { surface, method, started, scope: RequestScope { id, span } }
    }

    pub(crate) fn end(&self, observed: Observed, response: &mut Response) {
        let (surface, status) = (observed.surface.as_str(), response.status());
        let class = status.as_u16() / 100;
        let register = || {
            let status = format!("{class}xx");
            counter!("connectory_requests_total", "surface" => surface, "status" => status)
        };
        let requests = &self.requests[observed.surface as usize][usize::from(class)];
        requests.get_or_init(register).increment(1);

        let route = response.extensions().get().map_or(surface, MatchedPath::as_str);
        observed.log(route, status);
        observed.describe_span(route, status);
        response.headers_mut().insert(REQUEST_ID, observed.scope.id);
    }
}

impl Observed {
    fn log(&self, route: &str, status: StatusCode) {
        let has_failed = status.is_client_error() || status.is_server_error();
        let is_notable = match self.surface {
            Surface::Mcp => has_failed,
            Surface::Probe => false,
            // A tool call is in the audit, whichever way it came.
            Surface::Other if route.ends_with("/tools/{tool}/call") => has_failed,
            Surface::Other => has_failed || !self.method.is_safe(),
        };
        let (method, status) = (self.method.as_str(), status.as_u16());
        let id = || self.scope.id.to_str().unwrap_or_default();
        let micros = || self.started.elapsed().as_micros() as u64;
        if is_notable {
            tracing::info!(method, route, status, micros = micros(), request_id = id(), "request");
        } else {
            tracing::debug!(method, route, status, micros = micros(), request_id = id(), "request");
        }
    }

    fn describe_span(&self, route: &str, status: StatusCode) {
        let Some(span) = &self.scope.span else { return };
        span.name(format!("{} {route}", self.method));
        span.set("http.request.method", self.method.as_str());
        span.set("http.route", route);
        span.set_number("http.response.status_code", status.as_u16().into());
        span.set("connectory.request_id", self.scope.id.to_str().unwrap_or_default());
        if status.is_server_error() {
            span.fail(status.as_str());
        }
    }
}

/// A layer that tells [`Observer::end`] which route answered.
pub(crate) async fn name_route(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    if let Some(route) = route {
        response.extensions_mut().insert(route);
    }
    response
}

/// A proxy's id for the request, so that its log and ours can be joined.
fn given_id(headers: &HeaderMap) -> Option<HeaderValue> {
    let id = headers.get(REQUEST_ID).filter(|id| (1..=LONGEST_ID).contains(&id.len()))?;
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    id.as_bytes().iter().all(is_plain).then(|| id.clone())
}

fn start_span(namespace: &Namespace, headers: &HeaderMap) -> Option<Arc<Span>> {
    let span = namespace.start_span()?;
    if let Some(parent) = headers.get("traceparent").and_then(|value| value.to_str().ok()) {
        span.continue_from(parent);
    }
    Some(span)
}
