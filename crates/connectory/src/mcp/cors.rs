//! Requests from the pages of other origins, which reach MCP only if an admin has listed them.

use axum::body::Body;
use connectory_mcp::server::refusal;
use connectory_namespace::{Namespace, ServerName};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};
use hyper::body::Incoming;

use super::{answer_request, refused};

const EXPOSED: HeaderValue = HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate");
/// Clients try all three, and must be able to read the 405 of the last two.
const METHODS: HeaderValue = HeaderValue::from_static("POST, GET, DELETE");
const PREFLIGHT_SECONDS: HeaderValue = HeaderValue::from_static("3600");

pub(super) async fn answer(
    namespace: &Namespace,
    name: &ServerName,
    head: &Parts,
    body: Incoming,
) -> Response<Body> {
    let origin = head.headers.get(header::ORIGIN).cloned();
    let named = origin.as_ref().and_then(|origin| origin.to_str().ok()).unwrap_or_default();
    let origin = match namespace.lists_origin(named).await {
        Ok(is_listed) => origin.filter(|_| is_listed),
        Err(error) => return refused(&error).map(Body::new),
    };
    let Some(origin) = origin else {
        let message = "Pages of this origin may not call this server. An admin can list it with \
                       `connectory origin add`.";
        return refusal(StatusCode::FORBIDDEN, message).map(Body::new);
    };
    let mut response = if head.method == Method::OPTIONS {
        preflight(&head.headers)
    } else {
        answer_request(namespace, name, head, body).await
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, EXPOSED);
    headers.insert(header::VARY, header::ORIGIN.into());
    response
}

/// A browser sends no key with it, so the answer is the same whether or not the server exists.
fn preflight(request: &HeaderMap) -> Response<Body> {
    let mut response = Response::<Body>::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, METHODS);
    headers.insert(header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS);
    if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}
