//! What handlers take from a request. Each refusal has the API's own shape.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Request};
use connectory_namespace::{Caller, Error, Namespace, Person, document};
use http::HeaderMap;
use http::request::Parts;
use serde::de::DeserializeOwned;

use super::ApiError;
use crate::body::{LARGEST_BODY, check_values, count_values, read_body};
use crate::request::bearer;

/// The holder of an `api` key.
pub(crate) struct ApiKey(pub(crate) Person);

/// The holder of a key of either kind.
pub(crate) struct AnyKey(pub(crate) Caller);

/// A body in JSON or YAML.
pub(crate) struct Document<T>(pub(crate) T);

pub(crate) struct Query<T>(pub(crate) T);

impl FromRequestParts<Namespace> for AnyKey {
    type Rejection = ApiError;

    async fn from_request_parts(
        parts: &mut Parts,
        namespace: &Namespace,
    ) -> Result<Self, ApiError> {
        let caller = bearer(namespace, &parts.headers).await?;
        caller.refuse_access_token()?;
        Ok(Self(caller))
    }
}

impl FromRequestParts<Namespace> for ApiKey {
    type Rejection = ApiError;

    async fn from_request_parts(
        parts: &mut Parts,
        namespace: &Namespace,
    ) -> Result<Self, ApiError> {
        Ok(Self(AnyKey::from_request_parts(parts, namespace).await?.0.into_person()?))
    }
}

impl<T: DeserializeOwned> FromRequest<Namespace> for Document<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, ApiError> {
        let (head, body) = request.into_parts();
        let body = read_keyed_body(namespace, &head.headers, body, LARGEST_BODY).await?;
        check_values(count_values(&body))?;
        let written = if body.is_empty() {
            serde_json::json!({})
        } else {
            let read = connectory_document::read_request(&body);
            read.map_err(|error| Error::invalid(error.to_string()))?
        };
        Ok(Self(document::parse(written)?))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Namespace> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Namespace) -> Result<Self, ApiError> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        Ok(Self(document::parse_from(serde_urlencoded::Deserializer::new(pairs))?))
    }
}

pub(super) async fn read_keyed_body(
    namespace: &Namespace,
    headers: &HeaderMap,
    body: Body,
    limit: usize,
) -> Result<Bytes, ApiError> {
    let earlier = bearer(namespace, headers).await?;
    let body = read_body(body, limit, namespace.share(&earlier)).await?;
    check_still_holds(namespace, headers, &earlier).await?;
    Ok(body)
}

/// A body can take minutes to arrive, and the key and roles that let it in must still hold then.
pub(super) async fn check_still_holds(
    namespace: &Namespace,
    headers: &HeaderMap,
    earlier: &Caller,
) -> Result<(), ApiError> {
    if !bearer(namespace, headers).await?.has_roles_of(earlier) {
        let message = "You lost a role while this request was arriving, so it was not carried out.";
        return Err(Error::Forbidden(message.into()).into());
    }
    Ok(())
}
