//! Differences: between a toolbox's versions, in a connector's update, and in what someone else
//! has saved while a form was open.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{AddedTool, ChangedTool, Difference, Error, ToolDiff};
use http::StatusCode;
use serde_json::Value;

use super::page::Page;
use super::paging::{Paged, ROWS};
use super::params::Params;
use super::words::excerpt;

const CHANGED_TOOLS: usize = 8;
const NAMES: usize = 200;
const SHOWN_BYTES: usize = 2500;

#[derive(Template)]
#[template(path = "parts/differences.html")]
pub(super) struct Differences {
    added: Paged<AddedTool>,
    removed: Paged<String>,
    changed: Paged<ChangedTool>,
    is_empty: bool,
}

#[derive(Template)]
#[template(path = "parts/conflict.html")]
pub(super) struct Conflict {
    message: String,
    /// From what the person saw to what is there now.
    differences: Vec<Difference>,
    /// What the form held, if it could not be carried over.
    left_behind: Option<String>,
}

impl HtmlSafe for Differences {}
impl HtmlSafe for Conflict {}

impl Conflict {
    pub(super) fn new(stale: &Error, differences: Vec<Difference>) -> Self {
        Self { message: stale.to_string(), differences, left_behind: None }
    }

    /// For a form whose starting point is no longer kept. `typed` is only shown, to be copied from.
    pub(super) fn of_unknown_base(name: &str, typed: String) -> Self {
        let message = format!(
            "`{name}` has been saved many times, or deleted and made again, since you opened this \
             form. So nothing was done."
        );
        Self { message, differences: Vec::new(), left_behind: Some(typed) }
    }

    /// Sends a page in place of doing what its form asked.
    pub(super) fn answer(page: impl Template) -> Response {
        (StatusCode::CONFLICT, Page(page)).into_response()
    }
}

impl Differences {
    pub(super) fn new(diff: &ToolDiff, query: &Params) -> Self {
        Self {
            added: Paged::by("added", ROWS, diff.added_tools.clone(), query),
            removed: Paged::by("removed", NAMES, diff.removed.clone(), query),
            changed: Paged::by("changed", CHANGED_TOOLS, diff.changed.clone(), query),
            is_empty: diff.is_empty(),
        }
    }
}

/// Only the first letter is raised, since the rest may name an action.
pub(super) fn title(difference: &Difference) -> String {
    let mut letters = difference.what.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Before and after, without most of the lines that both begin and end with.
pub(super) fn sides(difference: &Difference) -> (String, String) {
    const CONTEXT: usize = 2;
    let text = |value: &Value| match value {
        Value::Null => "Not set".to_owned(),
        Value::String(text) if text.is_empty() => "None".to_owned(),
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
