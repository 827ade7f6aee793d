//! A call's outcome as an MCP result.

use connectory_mcp::server::{Item, ToolResult};
use connectory_toolkit::{Content, Reply, ToolError};
use serde_json::json;

/// MCP wants a URI for bytes that are neither an image nor audio. Nothing can be read from it.
const REPLY_URI: &str = "connectory://reply";

pub(crate) fn success(reply: &Reply) -> ToolResult<'_> {
    let content = reply.content.iter().map(|content| match content {
        Content::Json(text) | Content::Text(text) => Item::text(text),
        Content::Binary { media_type, bytes } => Item::Binary { media_type, bytes, uri: REPLY_URI },
        Content::Other(item) => Item::Other(item),
    });
    let notes = (!reply.notes.is_empty()).then(|| Item::text(json!(reply.notes).to_string()));
    let annotations = &reply.annotations[..reply.annotations.len().min(reply.content.len())];
    ToolResult::new(content.chain(notes))
        .with_annotations(annotations)
        .with_structured(reply.structured.as_deref())
}

pub(crate) fn failure(error: &ToolError) -> ToolResult<'_> {
    ToolResult::failure(&error.message, json!({ "error": error }))
}
