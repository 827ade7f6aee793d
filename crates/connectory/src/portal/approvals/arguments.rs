//! A call's arguments as a person reads them.

use connectory_namespace::Approval;
use connectory_toolkit::{abridged, visible};
use indexmap::IndexMap;
use serde_json::Value;

use crate::portal::words;

/// A longer list of objects is shown as JSON.
const LONGEST_SPREAD_LIST: usize = 20;

/// Enough of the arguments to tell two calls apart in a list.
pub(in crate::portal) fn glimpse(arguments: &Value) -> String {
    visible(&abridged(&arguments.to_string(), 160))
}

/// Each argument by its dotted path, and never cut: a person must see all that they approve.
pub(super) fn by_path(approval: &Approval) -> IndexMap<String, String> {
    let mut rows = IndexMap::new();
    spread(None, &approval.arguments_without_files(), &mut rows);
    rows
}

fn spread(path: Option<&str>, value: &Value, rows: &mut IndexMap<String, String>) {
    let below = |step: String| path.map_or_else(|| step.clone(), |path| format!("{path}.{step}"));
    match (value, path) {
        (Value::Object(members), _) if !members.is_empty() => {
            members.iter().for_each(|(key, member)| spread(Some(&below(name(key))), member, rows));
        }
        (Value::Array(items), Some(path))
            if items.len() <= LONGEST_SPREAD_LIST && items.iter().any(Value::is_object) =>
        {
            for (index, item) in items.iter().enumerate() {
                spread(Some(&format!("{path}[{index}]")), item, rows);
            }
        }
        (_, Some(path)) => drop(rows.insert(path.to_owned(), shown(value))),
        (_, None) => {}
    }
}

/// In quotes where it could pass for another path.
fn name(key: &str) -> String {
    let is_plain = !key.is_empty() && !key.contains(['.', '[', '"', '\\', ' ', '\n']);
    visible(&if is_plain { key.to_owned() } else { Value::from(key).to_string() })
}

/// Text as it would be read, and as JSON spells it only where it could pass for something else.
fn shown(value: &Value) -> String {
    let is_plain = |text: &str| {
        !text.is_empty()
            && text.trim_matches(' ') == text
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err()
    };
    match value {
        Value::String(text) if is_plain(text) => words::excerpt(text, usize::MAX),
        other => visible(&other.to_string()),
    }
}
