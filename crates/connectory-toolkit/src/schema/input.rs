//! A tool's input schema, kept as text.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// A self-contained JSON Schema whose root is a plain object.
///
/// Schemas are most of a tool's memory, and are seldom looked into once it is compiled. As a tree,
/// one would take several times the room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputSchema(Arc<RawValue>);

impl InputSchema {
    pub fn text(&self) -> &RawValue {
        &self.0
    }

    /// The form for an agent. It is looser, so calls are not checked against it.
    pub fn listed(&self) -> Self {
        Value::from(super::listed::listed(&self.parse())).into()
    }

    pub fn parse(&self) -> Value {
        let mut reader = serde_json::Deserializer::from_str(self.0.get());
        // It was written from a tree, so it is no deeper than one that has been held before.
        reader.disable_recursion_limit();
        Value::deserialize(&mut reader).expect("a raw value is JSON")
    }
}

impl From<Value> for InputSchema {
    fn from(schema: Value) -> Self {
        Self(to_raw_value(&schema).expect("a JSON value can be written").into())
    }
}

impl PartialEq for InputSchema {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}
