//! A server's messages, and the results that a client of tools reads.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::message::{Envelope, method};
use crate::{Revision, code, json};

#[derive(Debug)]
pub enum Incoming<'a> {
    Result {
        id: &'a RawValue,
        result: &'a RawValue,
    },
    /// The id is absent when the server could not tell which request was at fault.
    Error {
        id: Option<&'a RawValue>,
        error: RpcError,
    },
    Request {
        id: &'a RawValue,
        method: Cow<'a, str>,
    },
    /// The parameters of `notifications/progress`.
    Progress(&'a RawValue),
    Notification,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct RpcError {
    pub code: i64,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    data: Box<Value>,
}

impl RpcError {
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Box::default() }
    }

    /// The capabilities for want of which the server refused.
    pub fn missing_capabilities(&self) -> impl Iterator<Item = &str> {
        let required = self.data["requiredCapabilities"].as_object();
        let required = required.filter(|_| self.code == code::MISSING_CAPABILITY);
        required.into_iter().flatten().map(|(name, _)| name.as_str())
    }
}

impl<'a> Incoming<'a> {
    /// `None` unless the text is one JSON-RPC message.
    pub fn read(message: &'a str) -> Option<Self> {
        let envelope: Envelope<'a> = json::object(message.trim_start_matches('\u{feff}')).ok()?;
        let id = envelope.id.filter(|id| id.get() != "null");
        Some(match (envelope.method.and_then(json::string), envelope.error, id) {
            (Some(method), _, Some(id)) => Self::Request { id, method },
            (Some(method), _, None) if method == method::PROGRESS => {
                Self::Progress(envelope.params?)
            }
            (Some(_), _, None) => Self::Notification,
            (None, Some(error), _) => Self::Error { id, error: json::object(error.get()).ok()? },
            (None, None, _) => Self::Result { id: id?, result: envelope.result? },
        })
    }

    /// Whether this message settles the request with that id.
    pub fn answers(&self, request: u64) -> bool {
        match self {
            Self::Result { id, .. } | Self::Error { id: Some(id), .. } => {
                id.get().trim_matches('"').parse() == Ok(request)
            }
            Self::Error { id: None, .. } => true,
            Self::Request { .. } | Self::Progress(_) | Self::Notification => false,
        }
    }
}

/// Whether the result of `server/discover` lets a client go on without a handshake.
pub fn offers_stateless(result: &RawValue) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Discovery {
        supported_versions: Vec<String>,
    }

    json::object::<Discovery>(result.get())
        .is_ok_and(|found| found.supported_versions.iter().any(|v| v == Revision::NEWEST.as_str()))
}

/// The result of `tools/list`. Its tools are unread, so that a bad one need not spoil the rest.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolPage<'a> {
    #[serde(borrow)]
    pub tools: Vec<&'a RawValue>,
    pub next_cursor: Option<String>,
}

impl<'a> ToolPage<'a> {
    pub fn read(result: &'a RawValue) -> serde_json::Result<Self> {
        json::object(result.get())
    }
}

/// The result of `tools/call`.
#[derive(Debug)]
pub enum CallResult<'a> {
    Complete {
        content: Vec<ContentItem>,
        /// One for each item of `content`, and null for one that has none.
        annotations: Vec<Value>,
        structured: Option<&'a RawValue>,
        is_error: bool,
    },
    /// The server wants something more before it completes the call, such as `input_required`.
    Interrupted { result_type: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ContentItem {
    Text(String),
    /// An image or audio.
    Media {
        media_type: String,
        bytes: Vec<u8>,
    },
    Other(Value),
}

impl<'a> CallResult<'a> {
    pub fn read(result: &'a RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Members<'a> {
            result_type: Option<String>,
            #[serde(borrow)]
            content: Option<Vec<&'a RawValue>>,
            #[serde(borrow)]
            structured_content: Option<&'a RawValue>,
            is_error: Option<bool>,
        }

        let members: Members<'a> = json::object(result.get())?;
        if let Some(result_type) = members.result_type.filter(|kind| kind != "complete") {
            return Ok(Self::Interrupted { result_type });
        }
        // One at a time, since a tree of them all takes twenty times their size.
        let items = members.content.into_iter().flatten().map(|item| {
            let item: Value = serde_json::from_str(item.get())?;
            Ok((annotations(&item["annotations"]), ContentItem::read(item)))
        });
        let (annotations, content) = items.collect::<serde_json::Result<_>>()?;
        Ok(Self::Complete {
            content,
            annotations,
            structured: members.structured_content,
            is_error: members.is_error.unwrap_or(false),
        })
    }
}

/// Only the members that MCP defines, and only valid ones, so that they hold no free text.
fn annotations(given: &Value) -> Value {
    let is_role = |role: &Value| role == "user" || role == "assistant";
    let is_time =
        |text: &str| text.len() <= 40 && text.bytes().all(|it| b"0123456789TZ:+-.".contains(&it));
    let members =
        given.as_object().into_iter().flatten().filter(|(name, value)| match name.as_str() {
            "audience" => {
                value.as_array().is_some_and(|all| all.len() <= 2 && all.iter().all(is_role))
            }
            "priority" => value.as_f64().is_some_and(|priority| (0.0..=1.0).contains(&priority)),
            "lastModified" => value.as_str().is_some_and(is_time),
            _ => false,
        });
    let members = Map::from_iter(members.map(|(name, value)| (name.clone(), value.clone())));
    if members.is_empty() { Value::Null } else { members.into() }
}

impl ContentItem {
    /// An item that is not valid becomes text, since a client would reject the result around it.
    fn read(mut item: Value) -> Self {
        match item["type"].as_str() {
            Some("text") => {
                if let Some(Value::String(text)) = item.get_mut("text") {
                    return Self::Text(std::mem::take(text));
                }
            }
            Some("image" | "audio") => {
                if let Some(media_type) = item["mimeType"].as_str()
                    && let Some(Ok(bytes)) =
                        item["data"].as_str().map(|d| BASE64_STANDARD.decode(d))
                {
                    return Self::Media { media_type: media_type.to_owned(), bytes };
                }
            }
            Some(_) => return Self::Other(item),
            None => {}
        }
        Self::Text(item.to_string())
    }
}
