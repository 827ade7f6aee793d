//! Refuses a query parameter or a body that a route would otherwise ignore.
//!
//! What a route takes is read from the API's own description, so a new route has nothing to add.

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use connectory_namespace::{Error, Namespace};
use connectory_toolkit::unknown;
use http::Method;
use hyper::body::Body as _;
use utoipa::openapi::RefOr;
use utoipa::openapi::path::{Operation, ParameterIn};

use super::extract::read_keyed_body;
use super::{ApiResult, DESCRIPTION, PREFIX};
use crate::body::LARGEST_BODY;
use crate::request::bearer;

pub(super) async fn refuse_unknown_input(
    State(namespace): State<Namespace>,
    route: MatchedPath,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let Some(operation) = operation(route.as_str(), request.method()) else {
        return Ok(next.run(request).await);
    };
    if let Err(refusal) = check_query(operation, request.uri().query().unwrap_or_default()) {
        // A stranger learns only that a key is needed.
        bearer(&namespace, request.headers()).await?;
        return Err(refusal.into());
    }
    if operation.request_body.is_none() && !request.body().is_end_stream() {
        let body = std::mem::take(request.body_mut());
        let body = read_keyed_body(&namespace, request.headers(), body, LARGEST_BODY).await?;
        // Many clients cannot post nothing.
        let written = body.iter().filter(|byte| !byte.is_ascii_whitespace()).take(5).copied();
        if !matches!(&Vec::from_iter(written)[..], b"" | b"{}" | b"null") {
            let message = format!("This route takes no body. {PREFIX}/openapi.json describes it.");
            return Err(Error::invalid(message).into());
        }
    }
    Ok(next.run(request).await)
}

fn operation(route: &str, method: &Method) -> Option<&'static Operation> {
    let path = DESCRIPTION.paths.paths.get(route.strip_prefix(PREFIX)?)?;
    match *method {
        Method::GET | Method::HEAD => path.get.as_ref(),
        Method::PUT => path.put.as_ref(),
        Method::POST => path.post.as_ref(),
        Method::PATCH => path.patch.as_ref(),
        Method::DELETE => path.delete.as_ref(),
        _ => None,
    }
}

fn check_query(operation: &Operation, query: &str) -> Result<(), Error> {
    let known = operation.parameters.iter().flatten().filter_map(|parameter| match parameter {
        RefOr::T(it) if it.parameter_in == ParameterIn::Query => Some(it.name.as_str()),
        _ => None,
    });
    let mut names = form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
    match names.find(|name| known.clone().all(|known| known != name)) {
        Some(name) => Err(Error::invalid(unknown("query parameter", &name, known))),
        None => Ok(()),
    }
}
