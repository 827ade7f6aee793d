//! Reading a tool's JSON Schema.

use serde_json::Value;

pub(crate) fn requires(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

/// Its one type, apart from null.
pub(crate) fn type_of(schema: &Value) -> Option<&str> {
    match &schema["type"] {
        Value::Array(types) => only(types.iter().filter(|it| *it != "null"))?.as_str(),
        single => single.as_str(),
    }
}

pub(crate) fn is_file(schema: &Value) -> bool {
    ["text", "base64"].iter().all(|name| schema["properties"].get(name).is_some())
}

pub(crate) fn without_null(schema: &Value) -> &Value {
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    only(choices.into_iter().flatten().filter(|it| it["type"] != "null")).unwrap_or(schema)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
