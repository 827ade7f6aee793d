//! `$ref`, within one document. Nothing else is ever opened.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::error::Obstacle;

const LONGEST_CHAIN: usize = 32;

pub(crate) fn of(value: &Value) -> Option<&str> {
    value.get("$ref")?.as_str()
}

pub(crate) fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = reference.strip_prefix('#')?;
    root.pointer(pointer).or_else(|| root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?))
}

/// The name that a reference ends in.
pub(crate) fn name(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or(reference)
}

/// `value` itself, or what its chain of references leads to.
pub(crate) fn resolve<'a>(root: &'a Value, mut value: &'a Value) -> Result<&'a Value, Obstacle> {
    for _ in 0..LONGEST_CHAIN {
        let Some(reference) = of(value) else { return Ok(value) };
        value = target(root, reference).ok_or_else(|| {
            Obstacle::new(format!("the reference `{reference}` leads to nothing in this file"))
        })?;
    }
    Err(Obstacle::new("its references go round in a circle"))
}

/// One step of a JSON pointer.
pub(crate) fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
