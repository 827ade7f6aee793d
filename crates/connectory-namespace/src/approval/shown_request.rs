//! What a call would send, as a person sees it: whole, with its secrets masked.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{Action, Arguments, Preview, Request, ToolError};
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

impl ShownRequest {
    pub(crate) fn of(action: &dyn Action, arguments: &Arguments) -> Result<Self, ToolError> {
        Ok(match action.preview(arguments)? {
            Preview::Request(request) => Self::http(*request),
            Preview::Statement { destination, text, parameters } => {
                Self::Statement { destination, statement: text, parameters }
            }
            Preview::Message(message) => Self::Message { message },
        })
    }

    fn http(request: Request) -> Self {
        let (head, body) = request.into_parts();
        let values = |name| {
            let values = head.headers.get_all(name).iter();
            Vec::from_iter(values.map(|value| String::from_utf8_lossy(value.as_bytes()))).join(", ")
        };
        Self::Http {
            method: head.method.to_string(),
            url: head.uri.to_string(),
            headers: head.headers.keys().map(|name| (name.to_string(), values(name))).collect(),
            body: (!body.is_empty()).then(|| String::from_utf8_lossy(&body).into_owned()),
            body_base64: str::from_utf8(&body).is_err().then(|| STANDARD.encode(&body)),
        }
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
