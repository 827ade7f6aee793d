//! Handing a file to a browser or a program.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// Never under its own type, so that no browser shows an agent's file as a page of ours.
pub(crate) fn attachment(name: Option<&str>, content: impl Into<Body>) -> Response {
    let name = connectory_toolkit::visible(name.unwrap_or("file"));
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
    let headers = [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, &disposition)];
    (headers, content.into()).into_response()
}
