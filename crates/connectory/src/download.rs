//! Handing a file to a browser or a program. A browser saves it and never runs it, whatever it holds.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use connectory_namespace::FileSummary;
use http::{HeaderName, header};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub(crate) fn kept_file((file, bytes): (FileSummary, connectory_toolkit::Body)) -> Response {
    let length = [(header::CONTENT_LENGTH, file.size.to_string())];
    (length, attachment(&file.name, &file.media_type, Body::new(bytes))).into_response()
}

/// Its type is only what an agent claims, so none is passed on.
pub(crate) fn approval_file(name: Option<&str>, content: impl Into<Body>) -> Response {
    attachment(name.unwrap_or("file"), "application/octet-stream", content.into())
}

fn attachment(name: &str, media_type: &str, content: Body) -> Response {
    let name = connectory_toolkit::visible(name);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .-_()".contains(c);
    let plain = name.replace(|c| !is_plain(c), "_");
    let encoded = utf8_percent_encode(&name, NON_ALPHANUMERIC);
    let disposition = format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}");
    let headers = [
        (header::CONTENT_DISPOSITION, disposition.as_str()),
        (header::CONTENT_TYPE, media_type),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    (headers, content).into_response()
}
