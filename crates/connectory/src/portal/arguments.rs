//! A tool's arguments as the rows of a form.

use serde_json::Value;

const BODY: &str = "body";

pub(super) struct Argument<'a> {
    pub(super) name: &'a str,
    pub(super) is_in_body: bool,
    pub(super) is_required: bool,
    pub(super) schema: &'a Value,
}

impl Argument<'_> {
    /// As pins name it.
    pub(super) fn path(&self) -> String {
        if self.is_in_body { format!("{BODY}.{}", self.name) } else { self.name.to_owned() }
    }

    pub(super) fn description(&self) -> String {
        connectory_namespace::abridged(self.schema["description"].as_str().unwrap_or_default(), 240)
    }
}

/// The top-level arguments, with the body's own fields in place of a body that names any.
pub(super) fn of(schema: &Value) -> Vec<Argument<'_>> {
    let mut arguments = Vec::new();
    for argument in properties(schema) {
        let fields = if argument.name == BODY { properties(argument.schema) } else { Vec::new() };
        let is_needed = argument.is_required;
        if fields.is_empty() {
            arguments.push(argument);
        }
        arguments.extend(fields.into_iter().map(|field| Argument {
            is_in_body: true,
            is_required: field.is_required && is_needed,
            ..field
        }));
    }
    arguments
}

/// The object that a tool is called with. A body that is required is there even if it is empty.
pub(super) fn assemble<'a>(
    schema: &Value,
    given: impl IntoIterator<Item = (Argument<'a>, Value)>,
) -> Value {
    let mut arguments = serde_json::json!({});
    if requires(schema, BODY) && schema["properties"][BODY]["type"] == "object" {
        arguments[BODY] = serde_json::json!({});
    }
    for (argument, value) in given {
        let parent = if argument.is_in_body { &mut arguments[BODY] } else { &mut arguments };
        parent[argument.name] = value;
    }
    arguments
}

fn properties(schema: &Value) -> Vec<Argument<'_>> {
    let all = schema["properties"].as_object().into_iter().flatten();
    all.map(|(name, own)| Argument {
        name,
        is_in_body: false,
        is_required: requires(schema, name),
        schema: own,
    })
    .collect()
}

fn requires(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

/// A value as a person would type it: text bare, unless [`read`] would take that for something else.
pub(super) fn write(value: &Value) -> String {
    match value {
        Value::String(text)
            if !text.is_empty() && !text.contains(char::is_control) && read(text) == *value =>
        {
            text.clone()
        }
        _ => value.to_string(),
    }
}

pub(super) fn read(typed: &str) -> Value {
    serde_json::from_str(typed).unwrap_or_else(|_| typed.trim().into())
}

/// Set apart by commas, unless [`read_list`] would misread that.
pub(super) fn write_list(values: &[Value]) -> String {
    let bare = Vec::from_iter(values.iter().map(write)).join(", ");
    if read_list(&bare) == values { bare } else { Value::from(values).to_string() }
}

pub(super) fn read_list(typed: &str) -> Vec<Value> {
    serde_json::from_str(typed).unwrap_or_else(|_| {
        typed.split(',').filter(|item| !item.trim().is_empty()).map(read).collect()
    })
}
