//! Revisions in HTTP: `ETag` on what is shown, and `If-Match` on what changes it.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Error, Namespace, Revision};
use http::header::{ETAG, IF_MATCH};
use http::request::Parts;
use serde::Serialize;
use utoipa::IntoParams;

use super::ApiError;

#[derive(IntoParams)]
#[into_params(names("If-Match"), parameter_in = Header)]
pub(super) struct IfMatch(
    /// The `ETag` that you saw. If that has been replaced, nothing is done and the answer is 412.
    #[param(value_type = Option<String>)]
    pub(super) Option<Revision>,
);

/// A JSON reply with its revision as the `ETag`.
pub(super) struct Tagged<T>(pub(super) Revision, pub(super) T);

impl FromRequestParts<Namespace> for IfMatch {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Namespace) -> Result<Self, ApiError> {
        let Some(sent) = parts.headers.get(IF_MATCH).filter(|sent| *sent != "*") else {
            return Ok(Self(None));
        };
        let tag = String::from_utf8_lossy(sent.as_bytes());
        if tag.contains(',') {
            return Err(Error::invalid("Give one revision in `If-Match`.").into());
        }
        // A proxy that compresses a reply marks its tag as weak.
        Ok(Self(Some(tag.trim_start_matches("W/").trim_matches('"').to_owned().into())))
    }
}

impl<T: Serialize> IntoResponse for Tagged<T> {
    fn into_response(self) -> Response {
        ([(ETAG, format!("\"{}\"", self.0))], Json(self.1)).into_response()
    }
}
