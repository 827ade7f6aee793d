//! Reading a tool as its server describes it.

use std::collections::HashMap;

use connectory_mcp::client::Mirrored;
use connectory_toolkit::{DiscoveredTool, Effect, distinct_tool_name, tool_name};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::quote;

const LONGEST_NAME: usize = 256;
/// One tool's whole description, schemas included.
const MAX_TOOL_BYTES: usize = 1 << 20;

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

/// Reads an entry of `tools/list`, or says why it cannot be used.
pub(super) fn read(entry: &RawValue) -> Result<DiscoveredTool, String> {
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
    Ok(DiscoveredTool {
        name,
        title: listed.title.or_else(|| annotations["title"].as_str().map(str::to_owned)),
        description: listed.description.unwrap_or_default(),
        input_schema,
        read_only_hint: annotations["readOnlyHint"] == true,
        destructive_hint: annotations["destructiveHint"] == true,
        has_namesake: false,
    })
}

pub(super) fn name_for_agents(tool: &DiscoveredTool) -> String {
    if tool.has_namesake { distinct_tool_name(&tool.name) } else { tool_name(&tool.name) }
}

pub(super) fn effect(tool: &DiscoveredTool, trust_hints: bool) -> Effect {
    match (tool.destructive_hint, tool.read_only_hint && trust_hints) {
        (true, _) => Effect::Destructive,
        (false, true) => Effect::Read,
        (false, false) => Effect::Write,
    }
}

/// Goes by the whole listing and is saved, so that no name depends on what else is selected. A
/// name that needs no cleaning stays as it is.
pub(super) fn mark_namesakes(tools: &mut [DiscoveredTool]) {
    let cleaned = Vec::from_iter(tools.iter().map(|tool| tool_name(&tool.name)));
    let mut claims = HashMap::<_, usize>::new();
    cleaned.iter().for_each(|name| *claims.entry(name).or_default() += 1);
    for (tool, name) in tools.iter_mut().zip(&cleaned) {
        tool.has_namesake = claims[name] > 1 && *name != tool.name;
    }
}
