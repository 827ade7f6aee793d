//! A JSON-RPC message, borrowed from the text that it arrived in.
//!
//! Members stay raw until they are needed, so a wrong type in one is reported against the
//! request's id, and arguments are never turned into a tree here.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json;

/// The error codes of JSON-RPC and MCP.
pub mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    /// Ours: the server took the request, and ended before it could answer.
    pub const INTERRUPTED: i64 = -31000;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
}

pub(crate) mod method {
    pub(crate) const INITIALIZE: &str = "initialize";
    pub(crate) const DISCOVER: &str = "server/discover";
    pub(crate) const PING: &str = "ping";
    pub(crate) const LIST_TOOLS: &str = "tools/list";
    pub(crate) const CALL_TOOL: &str = "tools/call";
    pub(crate) const PROGRESS: &str = "notifications/progress";
}

#[derive(Deserialize)]
pub(crate) struct Envelope<'a> {
    #[serde(borrow)]
    pub jsonrpc: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "json::present")]
    pub id: Option<&'a RawValue>,
    pub method: Option<&'a RawValue>,
    pub params: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "json::present")]
    pub result: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    pub(crate) fn params(&self) -> serde_json::Result<Params<'a>> {
        self.params.map_or_else(|| Ok(Params::default()), |params| json::object(params.get()))
    }
}

/// The parameters of every method that the crate knows.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params<'a> {
    #[serde(borrow, rename = "_meta")]
    pub meta: Option<Meta<'a>>,
    pub protocol_version: Option<&'a RawValue>,
    pub cursor: Option<&'a RawValue>,
    pub name: Option<&'a RawValue>,
    pub uri: Option<&'a RawValue>,
    pub arguments: Option<&'a RawValue>,
    pub request_state: Option<&'a RawValue>,
    pub input_responses: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(expecting = "`_meta` to be an object")]
pub(crate) struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    pub version: Option<&'a RawValue>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    pub capabilities: Option<&'a RawValue>,
    #[serde(rename = "progressToken")]
    pub progress_token: Option<&'a RawValue>,
    pub traceparent: Option<&'a RawValue>,
}

impl<'a> Params<'a> {
    /// What `Mcp-Name` repeats, for a method that has that header.
    pub(crate) fn subject(&self, method: &str) -> Option<std::borrow::Cow<'a, str>> {
        match method {
            method::CALL_TOOL | "prompts/get" => json::string(self.name?),
            "resources/read" => json::string(self.uri?),
            _ => None,
        }
    }
}
