//! `multipart/form-data` (RFC 7578), with the same bytes for the same parts every time, so that
//! what an approver saw is what is sent.

use std::borrow::Cow;

use bytes::Bytes;
use connectory_toolkit::ToolError;
use http::HeaderValue;
use sha2::{Digest, Sha256};

pub(crate) struct Part<'a> {
    pub name: String,
    pub filename: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub bytes: Cow<'a, [u8]>,
}

/// The `Content-Type` and the body.
pub(crate) fn write(kind: &str, parts: &[Part<'_>]) -> Result<(HeaderValue, Bytes), ToolError> {
    // No content can hold its own digest, so none can end its part early.
    let digest = parts.iter().fold(Sha256::new(), |digest, part| digest.chain_update(&part.bytes));
    let boundary = hex::encode(&digest.finalize()[..20]);
    let mut body = Vec::with_capacity(parts.iter().map(|part| part.bytes.len() + 256).sum());
    for part in parts {
        let mut head =
            format!("--{boundary}\r\nContent-Disposition: form-data; name={}", quoted(&part.name));
        if let Some(filename) = part.filename {
            head.extend(["; filename=", &quoted(filename)]);
        }
        if let Some(content_type) = part.content_type {
            media_type(content_type)?;
            head.extend(["\r\nContent-Type: ", content_type]);
        }
        for piece in [head.as_bytes(), b"\r\n\r\n", &part.bytes, b"\r\n"] {
            body.extend_from_slice(piece);
        }
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    Ok((media_type(&format!("{kind}; boundary={boundary}"))?, body.into()))
}

pub(crate) fn media_type(text: &str) -> Result<HeaderValue, ToolError> {
    HeaderValue::from_str(text).map_err(|_| {
        ToolError::invalid_arguments("A file's `content_type` must be a media type, on one line.")
    })
}

/// Escaped as browsers do. So is the backslash, which some servers read as an escape.
fn quoted(name: &str) -> String {
    let escapes = [('"', "%22"), ('\r', "%0D"), ('\n', "%0A"), ('\\', "%5C")];
    let escaped =
        escapes.iter().fold(name.to_owned(), |name, (c, escape)| name.replace(*c, escape));
    format!("\"{escaped}\"")
}
