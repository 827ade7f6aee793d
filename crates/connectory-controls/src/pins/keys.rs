//! What rules share with pins: a path must be in the schema, and its keys have one spelling.

use connectory_toolkit::Arguments;
use serde_json::Value;

use super::path::{Segment, Target};
use crate::quote::shortened;

pub(crate) fn check_path(schema: &Value, path: &str) -> Result<(), String> {
    Target::find(schema, path).map(drop).map_err(|error| error.to_string())
}

/// Finds a key that a lenient upstream would read as one on a path, and that a rule would miss.
#[derive(PartialEq)]
pub(crate) struct KeyGuard(Vec<Segment>);

impl KeyGuard {
    /// `None` if the schema already refuses whatever is sent at `path`.
    pub(crate) fn new(schema: &Value, path: &str) -> Option<Self> {
        Target::reach(schema, path).map(|target| Self(target.steps))
    }

    pub(crate) fn check(&self, arguments: &Arguments) -> Result<(), String> {
        check_object(arguments, &self.0)
    }
}

fn check_object(members: &Arguments, steps: &[Segment]) -> Result<(), String> {
    let Some((step, rest)) = steps.split_first() else { return Ok(()) };
    if let Some(key) = members.keys().find(|key| step.is_imitated_by(key)) {
        return Err(format!("`{}` could be read as `{}`", shortened(key), step.name));
    }
    members.get(&step.name).filter(|_| !rest.is_empty()).map_or(Ok(()), |it| check_value(it, rest))
}

fn check_value(value: &Value, steps: &[Segment]) -> Result<(), String> {
    match value {
        Value::Object(members) => check_object(members, steps),
        Value::Array(items) => items.iter().try_for_each(|item| check_value(item, steps)),
        _ => Ok(()),
    }
}
