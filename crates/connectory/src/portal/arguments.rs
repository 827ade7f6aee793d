//! A tool's arguments as the rows of a form.

use serde_json::{Value, json};

/// An object that would take a form past either limit stays one row.
const DEEPEST: usize = 4;
const MOST_ROWS: usize = 300;

pub(super) struct Argument<'a> {
    /// The names of the objects that it is in, outermost first, and then its own.
    names: Vec<&'a str>,
    /// It and every object around it.
    pub(super) is_required: bool,
    description: &'a str,
    /// Without the alternative of being null.
    pub(super) schema: &'a Value,
}

impl<'a> Argument<'a> {
    pub(super) fn name(&self) -> &str {
        self.names.last().copied().unwrap_or_default()
    }

    /// As pins name it.
    pub(super) fn path(&self) -> String {
        self.names.join(".")
    }

    pub(super) fn description(&self) -> String {
        connectory_toolkit::abridged(self.description, 240)
    }

    /// Empty unless it is an object that names some.
    fn fields(&self) -> Vec<Self> {
        let all = self.schema["properties"].as_object().filter(|_| !is_file(self.schema));
        let field = |(name, own): (&'a String, &'a Value)| {
            let schema = without_null(own);
            let description = own["description"].as_str().or(schema["description"].as_str());
            Self {
                names: [self.names.as_slice(), &[name]].concat(),
                is_required: self.is_required && requires(self.schema, name),
                description: description.unwrap_or_default(),
                schema,
            }
        };
        all.into_iter().flatten().map(field).collect()
    }
}

/// The arguments, with an object's own fields in place of the object.
pub(super) fn of(schema: &Value) -> Vec<Argument<'_>> {
    let whole = Argument { names: Vec::new(), is_required: true, description: "", schema };
    let mut rows = whole.fields();
    for _ in 1..DEEPEST {
        let mut count = rows.len();
        let open = |row| match Argument::fields(&row) {
            fields if fields.is_empty() || count + fields.len() > MOST_ROWS => vec![row],
            fields => {
                count += fields.len() - 1;
                fields
            }
        };
        rows = rows.into_iter().flat_map(open).collect();
    }
    rows
}

/// The object that a tool is called with.
pub(super) fn assemble<'a>(
    schema: &Value,
    given: impl IntoIterator<Item = (Argument<'a>, Value)>,
) -> Value {
    let mut arguments = json!({});
    for (argument, value) in given {
        *argument.names.iter().fold(&mut arguments, |outer, name| &mut outer[name]) = value;
    }
    add_required_objects(schema, &mut arguments);
    arguments
}

/// An object that is required is there even if none of its fields was filled in.
fn add_required_objects(schema: &Value, value: &mut Value) {
    let Some((declared, members)) = schema["properties"].as_object().zip(value.as_object_mut())
    else {
        return;
    };
    for (name, own) in declared {
        let own = without_null(own);
        if requires(schema, name) && type_of(own) == Some("object") && !is_file(own) {
            members.entry(name).or_insert_with(|| json!({}));
        }
        if let Some(member) = members.get_mut(name) {
            add_required_objects(own, member);
        }
    }
}

fn requires(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

/// Its one type, apart from null.
pub(super) fn type_of(schema: &Value) -> Option<&str> {
    match &schema["type"] {
        Value::Array(types) => only(types.iter().filter(|it| *it != "null"))?.as_str(),
        single => single.as_str(),
    }
}

pub(super) fn is_file(schema: &Value) -> bool {
    ["text", "base64"].iter().all(|name| schema["properties"].get(name).is_some())
}

fn without_null(schema: &Value) -> &Value {
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    only(choices.into_iter().flatten().filter(|it| it["type"] != "null")).unwrap_or(schema)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = || {
            let lookalike = "null|true|007|-?1(\\.0|e3)?|\\[1?\\]|\\{\\}|\"a\"";
            prop_oneof![lookalike, "[a1 ,\"\\[\\]\t\r\n\u{a0}]{0,5}", any::<String>()]
        };
        let leaf = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<i16>().prop_map(|eighths| Value::from(f64::from(eighths) / 8.)),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 8, 3, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    /// A browser takes line breaks out of a text field, and a blank one is refused.
    fn fits_a_field(text: &str) -> bool {
        !text.contains(['\r', '\n']) && !text.trim().is_empty()
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_survives_a_form(value in any_value()) {
            prop_assert!(fits_a_field(&write(&value)));
            prop_assert_eq!(read(&write(&value)), value);
        }

        #[test]
        fn a_list_survives_a_form(values in prop::collection::vec(any_value(), 1..4)) {
            prop_assert!(fits_a_field(&write_list(&values)));
            prop_assert_eq!(read_list(&write_list(&values)), values);
        }
    }
}
