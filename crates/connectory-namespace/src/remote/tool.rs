//! A remote tool as its server described it: what is saved, and later compared.

use connectory_mcp::client::Mirrored;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::quote;

const LONGEST_NAME: usize = 256;
/// One tool's whole description, schemas included.
const MAX_TOOL_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RemoteTool {
    /// The server's own name, which need not be a valid tool name.
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub input_schema: Value,
    /// The server's claim, for a manager to weigh. It changes nothing by itself.
    pub read_only_hint: bool,
    /// Whether the server says outright that the tool destroys.
    #[serde(default)]
    pub destructive_hint: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    name: String,
    title: Option<String>,
    description: Option<String>,
    input_schema: Option<Value>,
    #[serde(default)]
    annotations: Value,
    #[serde(default)]
    execution: Value,
}

impl RemoteTool {
    /// Reads an entry of `tools/list`, or says why it cannot be used.
    pub(super) fn read(entry: &RawValue) -> Result<Self, String> {
        if entry.get().len() > MAX_TOOL_BYTES {
            return Err(format!("it is larger than {MAX_TOOL_BYTES} bytes"));
        }
        let listed: Listed =
            serde_json::from_str(entry.get()).map_err(|error| quote(&error.to_string()))?;
        let Listed { name, annotations, .. } = listed;
        if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(format!("its name is not 1 to {LONGEST_NAME} printable bytes"));
        }
        if listed.execution["taskSupport"] == "required" {
            return Err(format!("`{name}` runs only as a task"));
        }
        let input_schema = listed.input_schema.unwrap_or_else(|| json!({ "type": "object" }));
        Mirrored::of(&input_schema).map_err(|error| quote(&format!("in `{name}`, {error}")))?;
        Ok(Self {
            name,
            title: listed.title.or_else(|| annotations["title"].as_str().map(str::to_owned)),
            description: listed.description.unwrap_or_default(),
            input_schema,
            read_only_hint: annotations["readOnlyHint"] == true,
            destructive_hint: annotations["destructiveHint"] == true,
        })
    }
}
