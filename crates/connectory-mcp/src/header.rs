//! MCP's HTTP headers, and the Base64 wrapping of values that a header cannot carry bare.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue};

pub const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
pub const NAME: HeaderName = HeaderName::from_static("mcp-name");

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");

const WRAP_START: &str = "=?base64?";
const WRAP_END: &str = "?=";

/// The header's text. `None` if it is absent, is not ASCII, or is repeated with another value.
pub(crate) fn sole<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    let first = values.next()?;
    values.all(|other| other == first).then_some(first.to_str().ok()?.trim_ascii())
}

pub(crate) fn encode(value: &str) -> HeaderValue {
    let travels_bare = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim_ascii() == value
        && wrapped(value).is_none();
    let encoded = if travels_bare {
        HeaderValue::from_str(value)
    } else {
        format!("{WRAP_START}{}{WRAP_END}", BASE64_STANDARD.encode(value)).try_into()
    };
    encoded.expect("printable ASCII is a header value")
}

/// `None` if the value is wrapped and holds anything but Base64 of UTF-8.
pub(crate) fn decode(value: &str) -> Option<Cow<'_, str>> {
    let Some(encoded) = wrapped(value) else { return Some(value.into()) };
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned)
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix(WRAP_START)?.strip_suffix(WRAP_END)
}
