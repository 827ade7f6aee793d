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

/// The references that lead nowhere, in `values` or in what they refer to.
pub(crate) fn dangling_within<'a>(root: &'a Value, mut values: Vec<&'a Value>) -> Vec<&'a str> {
    let (mut followed, mut dangling) = (HashSet::new(), Vec::new());
    while let Some(value) = values.pop() {
        if let Some(reference) = of(value).filter(|reference| followed.insert(*reference)) {
            match target(root, reference) {
                Some(target) => values.push(target),
                None => dangling.push(reference),
            }
        }
        let is_schema =
            |key: &str| !matches!(key, "example" | "examples") && !key.starts_with("x-");
        let fields = value.as_object().into_iter().flatten().filter(|(key, _)| is_schema(key));
        values.extend(fields.map(|(_, field)| field).chain(value.as_array().into_iter().flatten()));
    }
    dangling
}

/// Whether it names a document by a relative path, as a folder of files could satisfy.
pub(crate) fn is_to_file(reference: &str) -> bool {
    let file = reference.split('#').next().unwrap_or_default();
    let extension = file.rsplit('.').next().unwrap_or_default();
    is_among(&["json", "jsonc", "yaml", "yml"], extension)
        && !file.starts_with('/')
        && !file.contains(':')
}
