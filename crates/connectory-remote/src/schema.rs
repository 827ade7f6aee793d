//! A remote tool's schema in the form that every model API accepts: a plain object at the root,
//! and plain argument names.

use std::borrow::Cow;
use std::collections::HashMap;

use connectory_toolkit::schema::portable_schema;
use connectory_toolkit::{Arguments, ToolError, argument_name, numbered};
use serde_json::{Map, Value, json};

/// The server's name for each argument that an agent knows by another.
#[derive(Debug, Default)]
pub(super) struct Renames(HashMap<String, String>);

impl Renames {
    /// The arguments under the server's names.
    pub(super) fn restore<'a>(
        &self,
        arguments: &'a Arguments,
    ) -> Result<Cow<'a, Arguments>, ToolError> {
        if self.0.is_empty() {
            return Ok(Cow::Borrowed(arguments));
        }
        // Under the server's name, a value would pass by whatever is pinned under ours.
        if let Some((ours, theirs)) = self.0.iter().find(|(_, name)| arguments.contains_key(*name))
        {
            let message = format!("Unknown argument `{theirs}`. Did you mean `{ours}`?");
            return Err(ToolError::invalid_arguments(message));
        }
        let theirs = |name| self.0.get(name).unwrap_or(name).clone();
        Ok(Cow::Owned(
            arguments.iter().map(|(name, value)| (theirs(name), value.clone())).collect(),
        ))
    }
}

pub(super) fn portable(declared: &Value) -> (Value, Renames) {
    let cleaned = portable_schema(declared);
    let root = Root::of(&cleaned);
    // A misspelt argument is an error, unless the server takes more than the schema lists.
    let lists_all = !root.properties.is_empty() || declared["properties"] == json!({});
    let takes_more =
        declared["additionalProperties"] == true || declared["patternProperties"].is_object();
    let rest = cleaned.get("additionalProperties").cloned();
    let rest = rest.or_else(|| (lists_all && !takes_more).then_some(false.into()));

    let (mut properties, mut required, mut renames) = (Map::new(), Vec::new(), HashMap::new());
    for (theirs, schema) in &root.properties {
        let mut ours = argument_name(theirs);
        if ours != *theirs {
            let taken =
                |name: &str| root.properties.contains_key(name) || renames.contains_key(name);
            ours = numbered(&ours, &mut 1, taken);
            renames.insert(ours.clone(), theirs.clone());
        }
        required.extend(root.required.contains(&theirs.as_str()).then(|| ours.clone()));
        properties.insert(ours, schema.clone());
    }
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    if let Some(rest) = rest {
        schema["additionalProperties"] = rest;
    }
    (schema, Renames(renames))
}

/// The one object that accepts whatever any alternative at a schema's root does.
struct Root<'a> {
    properties: Map<String, Value>,
    required: Vec<&'a str>,
}

impl<'a> Root<'a> {
    fn of(schema: &'a Value) -> Self {
        let list = |keyword| schema[keyword].as_array().into_iter().flatten();
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        let mut required = Vec::from_iter(list("required").filter_map(Value::as_str));
        let choices = Vec::from_iter(list("anyOf").filter(|c| c["type"] != "null").map(Self::of));
        for (name, _) in choices.iter().flat_map(|choice| &choice.properties) {
            properties.entry(name).or_insert_with(|| {
                any_of(choices.iter().filter_map(|choice| choice.properties.get(name)))
            });
        }
        if let [first, others @ ..] = &choices[..] {
            let in_all = |name: &&&str| others.iter().all(|other| other.required.contains(name));
            required.extend(first.required.iter().filter(in_all));
        }
        Self { properties, required }
    }
}

fn any_of<'a>(schemas: impl Iterator<Item = &'a Value>) -> Value {
    match &Vec::from_iter(schemas.collect::<indexmap::IndexSet<_>>())[..] {
        [only] => (*only).clone(),
        several => json!({ "anyOf": several }),
    }
}
