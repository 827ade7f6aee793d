//! What an action returns, before it is shaped for an agent.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Map, Value};

use crate::{Original, Question};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub content: Vec<Content>,
    /// MCP's annotations, such as who an item is for, in the order of `content`. Null stands for none.
    pub annotations: Vec<Value>,
    /// Facts about the reply, such as paging headers. They follow the content as one more item.
    pub notes: Map<String, Value>,
    /// The upstream sent more than was read, so the last item of `content` stops short.
    pub incomplete: bool,
    /// The result again as JSON, for programs: a remote tool's `structuredContent`.
    pub structured: Option<String>,
    /// Stands in place of a result. Only a call with a [`Round`](crate::Round) gets one.
    pub question: Option<Box<Question>>,
    /// Only where replies are kept, and the content is the upstream's reply as it came.
    pub original: Option<Arc<Original>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// What the upstream called JSON, as it was sent. It has not been parsed.
    Json(String),
    Text(String),
    Binary {
        media_type: String,
        bytes: Bytes,
    },
    /// An MCP content item of another kind, passed on as it is.
    Other(Value),
}

impl Reply {
    pub fn of(content: Content) -> Self {
        Self { content: vec![content], ..Self::default() }
    }

    pub fn json(value: &Value) -> Self {
        Self::of(Content::Json(value.to_string()))
    }
}
