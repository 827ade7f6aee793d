//! How one list of tools differs from another, as an agent or an approver would notice.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::ToolView;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolDiff {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<ChangedTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedTool {
    pub name: String,
    pub changes: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    /// `schema`, `description`, `title`, `effect`, `approval`, `action` or `request`. Of
    /// a toolbox itself, `tool search` or `description`.
    pub what: String,
    pub before: Value,
    pub after: Value,
}

impl ToolDiff {
    pub fn between(before: &[ToolView], after: &[ToolView]) -> Self {
        let mut unmatched: BTreeMap<_, _> = before.iter().map(|tool| (&tool.name, tool)).collect();
        let mut diff = Self::default();
        for tool in after {
            let name = tool.name.clone();
            match unmatched.remove(&name).map(|old| differences(old, tool)) {
                None => diff.added.push(name),
                Some(changes) if changes.is_empty() => {}
                Some(changes) => diff.changed.push(ChangedTool { name, changes }),
            }
        }
        diff.removed = unmatched.into_keys().cloned().collect();
        diff
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Difference {
    /// `before` and `after` name the same aspects, in the same order.
    pub(crate) fn among<const N: usize>(
        before: [(&str, Value); N],
        after: [(&str, Value); N],
    ) -> Vec<Self> {
        let pairs = before.into_iter().zip(after);
        let changed = pairs.filter(|((_, before), (_, after))| before != after);
        changed
            .map(|((what, before), (_, after))| Self { what: what.into(), before, after })
            .collect()
    }
}

fn differences(before: &ToolView, after: &ToolView) -> Vec<Difference> {
    if before == after {
        return Vec::new();
    }
    let aspects = |tool: &ToolView| {
        [
            ("schema", tool.input_schema.parse()),
            ("description", json!(tool.description)),
            ("title", json!(tool.title)),
            ("effect", json!(tool.effect)),
            ("approval", json!(tool.needs_approval)),
            ("action", json!(tool.action)),
            ("request", json!(tool.request)),
        ]
    };
    Difference::among(aspects(before), aspects(after))
}
