//! Where a request of the CLI goes.

use anyhow::Result;
use connectory_namespace::Revision;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::api;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A path under the REST API, with its query and its precondition.
pub(in crate::cli) struct Route {
    pub(super) path: String,
    /// The revision that a change is based on.
    pub(super) seen: Option<Revision>,
    /// The body's media type, where it is not JSON.
    pub(super) body_type: Option<String>,
}

pub(in crate::cli) fn route<'a>(segments: impl IntoIterator<Item = &'a str>) -> Route {
    let encoded = segments.into_iter().map(|it| format!("/{}", utf8_percent_encode(it, SEGMENT)));
    Route {
        path: api::PREFIX.to_owned() + &String::from_iter(encoded),
        seen: None,
        body_type: None,
    }
}

impl Route {
    pub(in crate::cli) fn query(self, query: &impl Serialize) -> Result<Self> {
        Ok(Self { path: format!("{}?{}", self.path, serde_urlencoded::to_string(query)?), ..self })
    }

    pub(in crate::cli) fn if_match(self, seen: Option<Revision>) -> Self {
        Self { seen, ..self }
    }

    /// This route for a multipart form, and that form: each part's name and bytes.
    pub(in crate::cli) fn with_form(self, parts: &[(&str, &[u8])]) -> (Self, Vec<u8>) {
        let mut boundary = "connectory-part".to_owned();
        let holds =
            |bytes: &[u8], text: &str| bytes.windows(text.len()).any(|it| it == text.as_bytes());
        while parts.iter().any(|(_, bytes)| holds(bytes, &boundary)) {
            boundary.push('-');
        }
        let mut form = Vec::new();
        for (name, bytes) in parts {
            let head =
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n");
            form.extend([head.as_bytes(), bytes, b"\r\n"].into_iter().flatten());
        }
        form.extend(format!("--{boundary}--\r\n").bytes());
        (
            Self { body_type: Some(format!("multipart/form-data; boundary={boundary}")), ..self },
            form,
        )
    }

    /// A path that need not be under the REST API.
    pub(super) fn outside(path: &str) -> Self {
        Self { path: path.to_owned(), seen: None, body_type: None }
    }
}
