//! From what Foundry says about one operation's parameters to an action's pins and limits.
//!
//! An agent parameter's `schema` is meant to be a copy of the operation's own. Where it is
//! narrower, the difference becomes a rule or is refused, so that no limit is lost on the way.

use connectory_namespace::{ActionEntry, ActionInputs, Error, Result, ToolView};
use indexmap::IndexSet;
use serde_json::Value;

use crate::schema::requires;

/// Keywords that limit nothing, or in which the definition has the last word.
const NOTES: [&str; 8] = [
    "type",
    "format",
    "title",
    "description",
    "default",
    "example",
    "examples",
    "additionalProperties",
];

pub(super) struct Exposure<'a> {
    pub(super) entry: ActionEntry,
    inputs: Option<&'a ActionInputs>,
}

impl<'a> Exposure<'a> {
    /// Starts with nothing offered, pinned or limited.
    pub(super) fn new(mut entry: ActionEntry, inputs: Option<&'a ActionInputs>) -> Self {
        entry.arguments = Some(Vec::new());
        entry.required.clear();
        entry.pin.clear();
        entry.allow.clear();
        entry.deny.clear();
        Self { entry, inputs }
    }

    /// The argument for a declared name, such as `$filter`, or for a dotted path that starts with one.
    pub(super) fn argument(&self, declared: &str) -> String {
        let parameters = self.inputs.iter().flat_map(|inputs| &inputs.parameters);
        let paths = parameters.filter_map(|parameter| {
            let rest = declared.strip_prefix(&parameter.name)?;
            is_under(declared, &parameter.name).then_some((&parameter.argument, rest))
        });
        let closest = paths.min_by_key(|(_, rest)| rest.len());
        closest.map_or_else(|| declared.to_owned(), |(argument, rest)| format!("{argument}{rest}"))
    }

    pub(super) fn pin(&mut self, path: &str, value: &Value) {
        self.entry.pin.insert(path.to_owned(), value.clone());
    }

    /// Pins only the fields that `value` has, and leaves their neighbours to the agent.
    pub(super) fn pin_fields(&mut self, path: &str, value: &Value) {
        let Value::Object(fields) = value else { return self.pin(path, value) };
        for (name, field) in fields {
            self.pin_fields(&format!("{path}.{name}"), field);
        }
    }

    pub(super) fn offer(&mut self, argument: &str, schema: &Value) -> Result<()> {
        let offered = self.narrowed(argument, schema, &self.declared()["properties"][argument])?;
        self.entry.arguments.get_or_insert_default().extend(offered);
        Ok(())
    }

    pub(super) fn require(&mut self, argument: &str) {
        if !requires(self.declared(), argument) {
            self.entry.required.push(argument.to_owned());
        }
    }

    /// Every list must allow a value.
    pub(super) fn allow(&mut self, path: &str, values: &[Value]) {
        let allowed = self.entry.allow.entry(path.to_owned()).or_insert_with(|| values.to_vec());
        allowed.retain(|value| values.contains(value));
    }

    pub(super) fn deny(&mut self, path: &str, values: &[Value]) {
        if !values.is_empty() {
            self.entry.deny.entry(path.to_owned()).or_default().extend_from_slice(values);
        }
    }

    fn declared(&self) -> &'a Value {
        self.inputs.map_or(&Value::Null, |inputs| &inputs.input_schema)
    }

    /// Takes over what `given` adds to `declared`, and gives the paths that it offers.
    fn narrowed(&mut self, path: &str, given: &Value, declared: &Value) -> Result<Vec<String>> {
        if !matches!(given, Value::Object(_) | Value::Null | Value::Bool(true)) && given != declared
        {
            let message = "Give a schema as a JSON object, and not inside a string.";
            return Err(Error::in_field(format!("{path}.schema"), message));
        }
        let mut offered = vec![path.to_owned()];
        for (keyword, value) in given.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                (_, Value::Null) => {}
                _ if declared[keyword] == *value => {}
                (note, _) if NOTES.contains(&note) || note.starts_with("x-") => {}
                ("enum", Value::Array(values)) => self.allow(path, values),
                ("items", items) => offered = self.narrowed(path, items, &declared["items"])?,
                ("required", Value::Array(names)) => {
                    let names = names.iter().filter_map(Value::as_str);
                    let added = names.filter(|name| !requires(declared, name));
                    let paths = added.map(|name| format!("{path}.{name}"));
                    self.entry.required.extend(paths.filter(|it| !self.entry.pin.contains_key(it)));
                }
                ("properties", Value::Object(fields)) if fields.is_empty() => {}
                ("properties", Value::Object(fields)) => {
                    offered.clear();
                    for (name, field) in fields {
                        let path = format!("{path}.{name}");
                        if !self.entry.pin.contains_key(&path) {
                            offered.extend(self.narrowed(
                                &path,
                                field,
                                &declared[keyword][name],
                            )?);
                        }
                    }
                }
                _ => {
                    let message = format!(
                        "A `{keyword}` other than the operation's own is not implemented. Leave \
                         it out, or list the values in a policy."
                    );
                    return Err(Error::in_field(format!("{path}.schema"), message));
                }
            }
        }
        Ok(offered)
    }
}

/// The paths that a saved action offers or insists on.
pub(super) fn offered(entry: &ActionEntry, tool: Option<&ToolView>) -> IndexSet<String> {
    let all = || {
        let schema = tool.map(|tool| tool.input_schema.parse()).unwrap_or_default();
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().cloned())
            .collect()
    };
    entry.arguments.clone().unwrap_or_else(all).into_iter().chain(entry.required.clone()).collect()
}

/// Whether `path` is `outer`, or lies within it.
pub(super) fn is_under(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
