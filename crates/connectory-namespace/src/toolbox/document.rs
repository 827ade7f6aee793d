//! The toolbox document.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::document::{is_default, or_empty};
use crate::{ChangedTool, Difference, RequireApproval};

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
    /// The connection's current setting unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_approval: Option<RequireApproval>,
}

impl ToolboxDocument {
    /// What agents would notice of `after`, apart from its tools. No tool can have this name.
    pub(super) fn own_changes(&self, after: &Self) -> Option<ChangedTool> {
        let aspects = |document: &Self| {
            [
                ("tool search", json!(if document.tool_search { "on" } else { "off" })),
                ("description", json!(document.description.as_deref().unwrap_or_default())),
            ]
        };
        let changes = Difference::among(aspects(self), aspects(after));
        (!changes.is_empty()).then(|| ChangedTool { name: "The toolbox itself".into(), changes })
    }
}
