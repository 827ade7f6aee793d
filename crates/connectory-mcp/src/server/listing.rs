//! `tools/list`, answered from bytes that are serialised once and shared by every response.

use bytes::Bytes;
use serde::Serialize;
use serde_json::value::RawValue;

use super::response::{self, Responder, Response};
use crate::json::Writer;
use crate::message::Params;

/// A tool as a client sees it. It has no output schema: clients fail a call whose reply departs
/// from one, and real services depart from their definitions.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedTool<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub input_schema: &'a RawValue,
    pub annotations: Annotations,
}

/// All four are always stated, since clients assume the worst of one that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    pub read_only_hint: bool,
    pub destructive_hint: bool,
    pub idempotent_hint: bool,
    pub open_world_hint: bool,
}

/// A serialised list of tools. A clone shares the bytes.
#[derive(Clone, Debug)]
pub struct ToolList {
    /// The array, followed by the [`CLOSING`] of a response.
    tail: Bytes,
}

const CLOSING: &str = "}}";

impl ToolList {
    pub fn new<'a>(tools: impl IntoIterator<Item = ListedTool<'a>>) -> Self {
        let mut out = Writer::for_text(0);
        out.value(&Vec::from_iter(tools)).raw(CLOSING);
        Self { tail: out.finish().into_boxed_slice().into() }
    }

    /// The tools as a JSON array.
    pub fn to_json(&self) -> Bytes {
        self.tail.slice(..self.tail.len() - CLOSING.len())
    }
}

#[derive(Debug)]
pub struct Listing<'a> {
    responder: Responder<'a>,
}

impl<'a> Listing<'a> {
    pub(super) fn read(
        responder: Responder<'a>,
        params: &Params<'a>,
    ) -> Result<Self, &'static str> {
        // Some clients spell "from the start" as an empty cursor.
        match params.cursor {
            Some(cursor) if cursor.get() != r#""""# => {
                Err("Unknown cursor. Every tool is on the first page, so leave `cursor` out.")
            }
            _ => Ok(Self { responder }),
        }
    }

    pub fn answer(&self, tools: &ToolList) -> Response {
        let mut out = self.responder.begin_cacheable();
        out.raw(r#""tools":"#);
        let mut response = response::ok(out);
        response.body_mut().push(tools.tail.clone());
        response
    }
}
