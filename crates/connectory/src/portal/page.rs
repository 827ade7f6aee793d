//! What every page has in common: how it is sent, how it fails, and what a browser may do with it.

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use connectory_namespace::Error;
use http::{HeaderValue, StatusCode, header};

use crate::request::status_of;

/// There is no `form-action`, because browsers apply it to every redirect that follows a form,
/// and consent's lead through a provider's hosts.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) type PageResult<T> = Result<T, PageError>;

pub(crate) struct Page<T>(pub(crate) T);

pub(crate) struct PageError {
    status: StatusCode,
    message: String,
}

/// A page that only says something.
#[derive(Template)]
#[template(path = "notice.html")]
pub(crate) struct Notice {
    title: &'static str,
    message: String,
    /// A link's text and target.
    onward: (String, String),
}

impl Notice {
    pub(crate) fn new(title: &'static str, message: String) -> Self {
        Self { title, message, onward: ("Go to Connectory".into(), "/".into()) }
    }

    pub(crate) fn leading_to(self, onward: (String, String)) -> Self {
        Self { onward, ..self }
    }
}

impl<T: Template> IntoResponse for Page<T> {
    fn into_response(self) -> Response {
        match self.0.render() {
            Ok(html) => Html(html).into_response(),
            Err(cause) => {
                tracing::error!(%cause, "a page could not be rendered");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        let status = status_of(&error);
        match error {
            // Its place is one in a document, which nobody here has seen.
            Error::Invalid { message, .. } => Self { status, message },
            other => Self { status, message: other.to_string() },
        }
    }
}

impl From<(StatusCode, String)> for PageError {
    fn from((status, message): (StatusCode, String)) -> Self {
        Self { status, message }
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let title = match self.status {
            StatusCode::UNAUTHORIZED => "Sign in first",
            StatusCode::FORBIDDEN => "This is not allowed",
            StatusCode::NOT_FOUND => "Not found",
            _ => "That did not work",
        };
        (self.status, Page(Notice::new(title, self.message))).into_response()
    }
}

pub(crate) async fn with_protections(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
