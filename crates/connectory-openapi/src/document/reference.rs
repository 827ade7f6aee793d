//! Following a `$ref`, and saying why one leads nowhere.

use std::collections::HashSet;

pub(crate) use connectory_toolkit::schema::reference::{escape, of, target};
use serde_json::Value;

use crate::definition::names::is_among;
use crate::error::Obstacle;

const LONGEST_CHAIN: usize = 32;

/// `value` itself, or what its chain of references leads to.
pub(crate) fn resolve<'a>(root: &'a Value, mut value: &'a Value) -> Result<&'a Value, Obstacle> {
    for _ in 0..LONGEST_CHAIN {
        let Some(reference) = of(value) else { return Ok(value) };
        value = target(root, reference).ok_or_else(|| dangling(reference))?;
    }
    Err(Obstacle::new("its references go round in a circle"))
}

pub(crate) fn dangling(reference: &str) -> Obstacle {
    let problem = match is_to_file(reference) {
        true => "is to a file that was left out; add the folder that holds both",
        false => "leads to nothing in this file",
    };
    Obstacle::new(format!("the reference `{reference}` {problem}"))
}

/// A reference to another file, in `values` or in what they refer to.
pub(crate) fn to_file_within<'a>(root: &'a Value, mut values: Vec<&'a Value>) -> Option<&'a str> {
    let mut followed = HashSet::new();
    while let Some(value) = values.pop() {
        match of(value) {
            Some(reference) if is_to_file(reference) => return Some(reference),
            Some(reference) if followed.insert(reference) => values.extend(target(root, reference)),
            _ => {}
        }
        let is_schema =
            |key: &str| !matches!(key, "example" | "examples") && !key.starts_with("x-");
        let fields = value.as_object().into_iter().flatten().filter(|(key, _)| is_schema(key));
        values.extend(fields.map(|(_, field)| field).chain(value.as_array().into_iter().flatten()));
    }
    None
}

/// Whether it names a document by a relative path, as a folder of files could satisfy.
fn is_to_file(reference: &str) -> bool {
    let file = reference.split('#').next().unwrap_or_default();
    let extension = file.rsplit('.').next().unwrap_or_default();
    is_among(&["json", "jsonc", "yaml", "yml"], extension)
        && !file.starts_with('/')
        && !file.contains(':')
}
