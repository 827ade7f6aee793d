//! Bodies that are too large to hold: a reply that will be kept, and a request that sends a file.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, header};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use percent_encoding::percent_decode_str;

use crate::transport::receive_start;
use crate::{Body, Received, TransportError, Upstream};

/// How the name of every kept reply or file begins.
pub const HANDLE_PREFIX: &str = "cty_file_";

/// A request's extension, which is sent in place of its body.
#[derive(Clone)]
pub struct StreamedBody {
    pub length: u64,
    /// Gives the same bytes each time that the request is sent.
    pub open: Arc<dyn Fn() -> Body + Send + Sync>,
}

/// A reply as its upstream sent it, for whoever keeps it. Its secrets are not yet masked.
pub struct Original {
    pub filename: Option<String>,
    pub media_type: Option<String>,
    body: Mutex<Option<Body>>,
}

impl Original {
    /// All of its bytes, the part that has been read included. `None` if the reply's content is
    /// the better thing to keep, or if they have been taken.
    pub fn take_body(&self) -> Option<Body> {
        self.body.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl PartialEq for Original {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Original {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Original").field("filename", &self.filename).finish_non_exhaustive()
    }
}

impl Upstream<'_> {
    /// Reads as much of a reply as is worth reading. An action that passes the reply on as it is
    /// puts the original in [`Reply::original`](crate::Reply::original), so that the rest is not lost.
    pub async fn receive(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(Received, Option<Arc<Original>>), TransportError> {
        let (received, rest) = receive_start(body, self.max_read_bytes).await?;
        if !self.transport.keeps_replies() {
            return Ok((received, None));
        }
        let text = |name| Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()));
        let media_type = text(header::CONTENT_TYPE).map(|it| it.trim().to_ascii_lowercase());
        let is_json = media_type.as_ref().is_some_and(|it| it.contains("json"));
        if is_json && received.complete && received.bytes.len() <= self.max_reply_bytes / 2 {
            return Ok((received, None));
        }
        let filename = text(header::CONTENT_DISPOSITION).and_then(|it| filename(&it));
        // A secret in UTF-16 is masked only once the text has been decoded.
        let is_wide = media_type.as_ref().is_some_and(|it| it.contains("utf-16"))
            || (matches!(received.bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
                && media_type
                    .as_ref()
                    .is_none_or(|it| is_json || it.starts_with("text/") || it.contains("xml")));
        let body = (!is_wide && (rest.is_some() || filename.is_some())).then(|| {
            let start = Frame::data(Bytes::copy_from_slice(&received.bytes));
            let rest = stream::iter(rest).flat_map(|(unread, body)| {
                stream::iter([Ok(Frame::data(unread))]).chain(BodyStream::new(body))
            });
            StreamBody::new(stream::iter([Ok(start)]).chain(rest)).boxed_unsync()
        });
        Ok((received, Some(Arc::new(Original { filename, media_type, body: body.into() }))))
    }
}

/// The name in a `Content-Disposition`, from its encoded form if it has one (RFC 6266).
fn filename(disposition: &str) -> Option<String> {
    let after = |parameter: &str| {
        let start = disposition.to_ascii_lowercase().find(parameter)?;
        Some(disposition[start + parameter.len()..].trim_start())
    };
    let token = |text: &str| text.split(';').next().unwrap_or_default().trim().to_owned();
    if let Some(encoded) = after("filename*=").map(token)
        && let Some(Ok(name)) =
            encoded.splitn(3, '\'').nth(2).map(|it| percent_decode_str(it).decode_utf8())
    {
        return Some(name.into_owned());
    }
    let written = after("filename=")?;
    let Some(quoted) = written.strip_prefix('"') else { return Some(token(written)) };
    let mut characters = quoted.chars();
    let unescaped = std::iter::from_fn(|| match characters.next()? {
        '"' => None,
        '\\' => characters.next(),
        other => Some(other),
    });
    Some(unescaped.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_is_read_in_each_of_its_forms() {
        for (disposition, name) in [
            ("attachment; filename=plan.pdf; size=3", Some("plan.pdf")),
            (r#"inline; FileName="a; \"b\".pdf""#, Some(r#"a; "b".pdf"#)),
            ("attachment; filename=\"e.txt\"; filename*=UTF-8''%C3%A9.txt", Some("é.txt")),
            ("attachment; filename*=ISO-8859-1''%E9.txt; filename=e.txt", Some("e.txt")),
            ("attachment", None),
        ] {
            assert_eq!(filename(disposition).as_deref(), name, "{disposition}");
        }
    }
}
