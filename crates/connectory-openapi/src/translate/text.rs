//! Plain values out of base64 and tagged unions.

use base64::Engine;
use serde_json::Value;

use crate::call::payload::BASE64;

/// In either alphabet, on any number of lines.
pub(super) fn from_base64(encoded: &str) -> Option<Vec<u8>> {
    let standard =
        encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        });
    BASE64.decode(standard.collect::<Vec<_>>()).ok()
}

/// `{type: T, T: value}` as its value, runs of rich text as their text, and an option as its name.
pub(super) fn untagged(value: &Value) -> Value {
    match value {
        Value::Array(runs) if runs.first().is_some_and(|run| run["plain_text"].is_string()) => {
            runs.iter().filter_map(|run| run["plain_text"].as_str()).collect::<String>().into()
        }
        Value::Array(items) => items.iter().map(untagged).collect(),
        Value::Object(fields) => match (value["type"].as_str(), fields.get("name")) {
            (_, Some(name)) => name.clone(),
            (Some(tag), None) if fields.contains_key(tag) => untagged(&fields[tag]),
            _ => value.clone(),
        },
        _ => value.clone(),
    }
}
