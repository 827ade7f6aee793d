//! `$ref`, within one document. Nothing else is ever opened.

use percent_encoding::percent_decode_str;
use serde_json::Value;

pub fn of(value: &Value) -> Option<&str> {
    value.get("$ref")?.as_str()
}

pub fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = reference.strip_prefix('#')?;
    root.pointer(pointer).or_else(|| root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?))
}

/// The name that a reference ends in.
pub fn name(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or(reference)
}

/// One step of a JSON pointer.
pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
