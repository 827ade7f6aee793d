//! How what one server serves differs from another's, as an agent or an approver would notice.
//!
//! Every preview compares two compiled servers, never two documents, so it cannot say that
//! nothing changes when something does.

use std::collections::BTreeSet;

use connectory_toolkit::Effect;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Served;
use crate::{Server, ServerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolDiff {
    pub added: Vec<String>,
    /// What governs the `added` tools, unless they were only stopped before.
    pub added_tools: Vec<AddedTool>,
    pub removed: Vec<String>,
    /// What is not one tool's comes first, as `The connection itself` or `The toolbox itself`.
    pub changed: Vec<ChangedTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AddedTool {
    pub name: String,
    pub effect: Effect,
    pub needs_approval: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedTool {
    pub name: String,
    pub changes: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    /// A word or two, such as `schema`, `effect`, `approval`, `address` or `authentication`.
    pub what: String,
    pub before: Value,
    pub after: Value,
}

impl ToolDiff {
    /// A server that does not exist yet, or any more, serves nothing.
    pub(crate) fn between(before: Option<&Server>, after: Option<&Server>) -> Self {
        let mut diff = Self::default();
        for (name, new) in after.iter().flat_map(|server| &server.tools) {
            let Some(old) = before.and_then(|server| server.tools.get(name)) else {
                let (effect, needs_approval) = (new.selected.tool.effect, new.needs_approval);
                diff.added.push(name.clone());
                diff.added_tools.push(AddedTool { name: name.clone(), effect, needs_approval });
                continue;
            };
            diff.changed.extend(ChangedTool::of(name, tool_differences(old, new)));
        }
        let had = before.iter().flat_map(|server| server.tools.keys());
        let lost = had.filter(|name| after.is_none_or(|server| !server.tools.contains_key(*name)));
        diff.removed = BTreeSet::from_iter(lost.cloned()).into_iter().collect();
        if let Some((before, after)) = before.zip(after) {
            let changes = server_differences(before, after);
            diff.changed.splice(..0, ChangedTool::of(own_name(after), changes));
        }
        diff
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ChangedTool {
    fn of(name: &str, changes: Vec<Difference>) -> Option<Self> {
        (!changes.is_empty()).then(|| Self { name: name.to_owned(), changes })
    }
}

impl Difference {
    #[expect(clippy::needless_pass_by_value, reason = "most sides are made for the comparison")]
    pub fn of<T: PartialEq + Serialize>(what: &str, before: T, after: T) -> Option<Self> {
        (before != after).then(|| Self {
            what: what.to_owned(),
            before: json!(before),
            after: json!(after),
        })
    }
}

/// No tool can have this name.
fn own_name(server: &Server) -> &'static str {
    match server.name.kind {
        ServerKind::Connection => "The connection itself",
        ServerKind::Toolbox { .. } => "The toolbox itself",
    }
}

fn server_differences(before: &Server, after: &Server) -> Vec<Difference> {
    let search = |server: &Server| if server.search.is_some() { "on" } else { "off" };
    let description = |server| Server::description(server).unwrap_or_default();
    let differences = [
        Difference::of("tool search", search(before), search(after)),
        Difference::of("description", description(before), description(after)),
    ];
    differences.into_iter().flatten().collect()
}

fn tool_differences(before: &Served, after: &Served) -> Vec<Difference> {
    let (old, new) = (before.view(), after.view());
    let schema = (old.input_schema != new.input_schema)
        .then(|| Difference::of("schema", old.input_schema.parse(), new.input_schema.parse()));
    let differences = [
        schema.flatten(),
        Difference::of("description", old.description, new.description),
        Difference::of("title", old.title, new.title),
        Difference::of("effect", old.effect, new.effect),
        Difference::of("approval", old.needs_approval, new.needs_approval),
        Difference::of("connection", old.connection, new.connection),
        Difference::of("action", old.action, new.action),
        Difference::of("request", old.request, new.request),
    ];
    differences.into_iter().flatten().collect()
}
