//! The REST API's failures: `{error: {code, message}}`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use connectory_namespace::Error;
use http::{StatusCode, header};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::request::status_of;

pub(crate) type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    pub(crate) problem: Problem,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Failure {
    pub(crate) error: Problem,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Problem {
    /// The status in words, such as `not_found`.
    pub(crate) code: String,
    pub(crate) message: String,
    /// The dotted place in the request's document that is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) field: Option<String>,
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let code = status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
        Self { status, problem: Problem { code, message: message.into(), field: None } }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error {
            // Only `If-Match` names a revision here.
            Error::Stale(_) => StatusCode::PRECONDITION_FAILED,
            _ => status_of(&error),
        };
        let mut failure = Self::new(status, error.to_string());
        if let Error::Invalid { field, .. } = error {
            failure.problem.field = field;
        }
        failure
    }
}

impl From<(StatusCode, String)> for ApiError {
    fn from((status, message): (StatusCode, String)) -> Self {
        Self::new(status, message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(Failure { error: self.problem })).into_response()
    }
}
