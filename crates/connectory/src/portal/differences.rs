//! How two lists of tools differ, for a toolbox's versions and a connector's updates.

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_namespace::{ChangedTool, Difference, ToolDiff};
use serde_json::Value;

use super::paging::Paged;
use super::params::Params;
use super::words::excerpt;

const CHANGED_TOOLS: usize = 8;
const NAMES: usize = 200;
const SHOWN_BYTES: usize = 2500;

#[derive(Template)]
#[template(path = "parts/differences.html")]
pub(super) struct Differences {
    added: Paged<String>,
    removed: Paged<String>,
    changed: Paged<ChangedTool>,
    is_empty: bool,
}

impl HtmlSafe for Differences {}

impl Differences {
    pub(super) fn new(diff: &ToolDiff, query: &Params) -> Self {
        Self {
            added: Paged::by("added", NAMES, diff.added.clone(), query),
            removed: Paged::by("removed", NAMES, diff.removed.clone(), query),
            changed: Paged::by("changed", CHANGED_TOOLS, diff.changed.clone(), query),
            is_empty: diff.is_empty(),
        }
    }
}

/// Before and after, without most of the lines that both begin and end with.
fn sides(difference: &Difference) -> (String, String) {
    const CONTEXT: usize = 2;
    let text = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Bool(is_needed) => if *is_needed { "needed" } else { "not needed" }.to_owned(),
        other => format!("{other:#}"),
    };
    let (before, after) = (text(&difference.before), text(&difference.after));
    let (before, after) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let tails = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    let middle = |lines: &[&str]| {
        let kept = head.saturating_sub(CONTEXT)..lines.len() - tail.saturating_sub(CONTEXT);
        excerpt(&lines[kept].join("\n"), SHOWN_BYTES)
    };
    (middle(&before), middle(&after))
}
