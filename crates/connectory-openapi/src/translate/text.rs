//! Plain values out of HTML, base64 and tagged unions.

use base64::Engine;
use serde_json::Value;

use crate::call::payload::BASE64;

/// Wide enough that no paragraph is wrapped.
const COLUMNS: usize = 100_000;
/// The renderer indents each level of quotes and lists, so its work grows with their square.
const MAX_HTML_BYTES: usize = 1024 * 1024;

/// HTML that is too long or too deep to render is returned as it is.
pub(super) fn from_html(html: &str) -> String {
    // Tables in email are mostly layout, so their cells are read in order and not drawn.
    let render = || {
        let config = html2text::config::plain().raw_mode(true).no_link_wrapping();
        config.string_from_read(html.as_bytes(), COLUMNS).ok()
    };
    let text = (html.len() <= MAX_HTML_BYTES).then(render).flatten();
    text.as_deref().unwrap_or(html).trim().to_owned()
}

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
