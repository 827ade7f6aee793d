//! A remote tool's schema in the form that every model API accepts: a plain object at the root,
//! and plain argument names.

use std::borrow::Cow;
use std::collections::HashMap;

use connectory_toolkit::Arguments;
use serde_json::{Map, Value, json};

/// The server's name for each argument that an agent knows by another.
#[derive(Debug, Default)]
pub(super) struct Renames(HashMap<String, String>);

impl Renames {
    pub(super) fn restore<'a>(&self, arguments: &'a Arguments) -> Cow<'a, Arguments> {
        if self.0.is_empty() {
            return Cow::Borrowed(arguments);
        }
        let remote = |name| self.0.get(name).unwrap_or(name).clone();
        Cow::Owned(arguments.iter().map(|(name, value)| (remote(name), value.clone())).collect())
    }
}

pub(super) fn tool_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    name.chars().map(safe).take(48).collect()
}

pub(super) fn portable(schema: &Value) -> (Value, Renames) {
    let mut root = schema.as_object().cloned().unwrap_or_default();
    root.insert("type".to_owned(), json!("object"));
    root.entry("properties").or_insert_with(|| Map::new().into());
    (root.into(), Renames::default())
}
