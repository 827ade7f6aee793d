//! The toolbox document.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::RequireApproval;
use crate::document::{is_default, or_empty};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolboxDocument {
    /// Told to agents when they connect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Lists `tool_search` and `call_tool` in place of every tool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_search: bool,
    #[serde(deserialize_with = "or_empty")]
    pub connections: Vec<ToolboxEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolboxEntry {
    /// A connection of the toolbox's project.
    pub name: String,
    /// All of the connection's unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The connection's current setting unless given. It cannot loosen a connection that requires
    /// a second person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_approval: Option<RequireApproval>,
}
