//! What a call would send, as a person sees it: whole, with its secrets masked.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use connectory_toolkit::{Preview, abridged};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum ShownRequest {
    Http {
        method: String,
        url: String,
        headers: BTreeMap<String, String>,
        /// Bytes that are not text appear as `�`; `body_base64` then has them exactly.
        body: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        body_base64: Option<String>,
    },
    Statement {
        destination: String,
        statement: String,
        parameters: Vec<Value>,
    },
    Message {
        message: String,
    },
}

/// The body of a statement or a message is its text.
impl ShownRequest {
    pub(crate) fn of(preview: Preview) -> Self {
        let (request, body) = Self::split(preview);
        request.with_body(&body)
    }

    /// The request without its body, and the body.
    pub(super) fn split(preview: Preview) -> (Self, Bytes) {
        match preview {
            Preview::Request(request) => {
                let (head, body) = request.into_parts();
                let values = |name| {
                    let values = head.headers.get_all(name).iter();
                    Vec::from_iter(values.map(|it| String::from_utf8_lossy(it.as_bytes())))
                        .join(", ")
                };
                let headers = head.headers.keys().map(|it| (it.to_string(), values(it))).collect();
                let (method, url) = (head.method.to_string(), head.uri.to_string());
                (Self::Http { method, url, headers, body: None, body_base64: None }, body)
            }
            Preview::Statement { destination, text, parameters } => {
                Self::Statement { destination, statement: text, parameters }.take_body()
            }
            Preview::Message(message) => Self::Message { message }.take_body(),
        }
    }

    pub(super) fn take_body(mut self) -> (Self, Bytes) {
        let body = match &mut self {
            Self::Http { body, body_base64, .. } => {
                let exact = body_base64.take().and_then(|it| STANDARD.decode(it).ok());
                exact.or(body.take().map(String::into_bytes)).unwrap_or_default()
            }
            Self::Statement { statement: text, .. } | Self::Message { message: text } => {
                std::mem::take(text).into_bytes()
            }
        };
        (self, body.into())
    }

    pub(super) fn with_body(mut self, bytes: &[u8]) -> Self {
        let shown = String::from_utf8_lossy(bytes).into_owned();
        match &mut self {
            Self::Http { body, body_base64, .. } => {
                *body = (!bytes.is_empty()).then_some(shown);
                *body_base64 = str::from_utf8(bytes).is_err().then(|| STANDARD.encode(bytes));
            }
            Self::Statement { statement: text, .. } | Self::Message { message: text } => {
                *text = shown;
            }
        }
        self
    }

    /// For a list: only the start of the URL and of `body`, and no headers or parameters.
    pub(super) fn summary(mut self, body: &[u8], longest: usize) -> Self {
        match &mut self {
            Self::Http { url, headers, .. } => {
                *url = abridged(url, longest);
                headers.clear();
            }
            Self::Statement { parameters, .. } => parameters.clear(),
            Self::Message { .. } => {}
        }
        let start = String::from_utf8_lossy(&body[..body.len().min(2 * longest)]);
        self.with_body(abridged(&start, longest).as_bytes())
    }
}

impl std::fmt::Display for ShownRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Http { method, url, headers, body, .. } => {
                write!(f, "{method} {url}")?;
                headers.iter().try_for_each(|(name, value)| write!(f, "\n{name}: {value}"))?;
                body.iter().try_for_each(|body| write!(f, "\n\n{body}"))
            }
            Self::Statement { destination, statement, parameters } => {
                write!(f, "{destination}\n\n{statement}")?;
                (1..).zip(parameters).try_for_each(|(number, value): (u32, _)| {
                    write!(f, "\nParameter {number}: {value}")
                })
            }
            Self::Message { message } => f.write_str(message),
        }
    }
}
