//! The actions as an agent sees them.

use connectory_toolkit::{Effect, Statement, Tool, tool_name, unknown};
use serde_json::{Map, Value, json};

use crate::engine::Facts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BuiltIn {
    ListTables,
    DescribeTable,
    Query,
    Execute,
}

impl BuiltIn {
    pub(crate) const ALL: [Self; 4] =
        [Self::ListTables, Self::DescribeTable, Self::Query, Self::Execute];

    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|action| action.name() == name);
        found.ok_or_else(|| unknown("action", name, Self::ALL.map(Self::name)))
    }

    fn name(self) -> &'static str {
        match self {
            Self::ListTables => "list_tables",
            Self::DescribeTable => "describe_table",
            Self::Query => "query",
            Self::Execute => "execute",
        }
    }

    pub(crate) fn tool(self, facts: &Facts) -> Tool {
        let engine = facts.title;
        let text = |description: &str| json!({ "type": "string", "description": description });
        let statement = json!({
            "sql": text(&format!("One {engine} statement.")),
            "parameters": {
                "type": "array",
                "items": {},
                "description": format!(
                    "Values for the statement's placeholders, which are {}.", facts.placeholders
                ),
            },
        });
        let (title, description, properties, required) = match self {
            Self::ListTables => (
                "List tables",
                format!(
                    "Lists the tables and views of the {engine} database, with their comments and \
                     estimated rows."
                ),
                json!({ "search": text("Text that the name or comment must contain.") }),
                None,
            ),
            Self::DescribeTable => (
                "Describe a table",
                "Gives the schema of a database table or view: its columns, types, keys, \
                 references, indexes and comments."
                    .to_owned(),
                json!({ "table": text("Its name, as `list_tables` gives it.") }),
                Some("table"),
            ),
            Self::Query => (
                "Query the database",
                format!(
                    "Runs one SQL statement that reads, such as a select, on the {engine} database \
                     and returns its rows. It cannot change anything. Decimals and very large \
                     integers come as strings, and a long result is cut."
                ),
                statement,
                Some("sql"),
            ),
            Self::Execute => (
                "Change the database",
                format!(
                    "Runs and commits one SQL statement that changes the {engine} database, such \
                     as an insert, update or delete. No transaction or setting outlasts the call."
                ),
                statement,
                Some("sql"),
            ),
        };
        Tool {
            name: self.name().to_owned(),
            title: title.to_owned(),
            description,
            effect: if self == Self::Execute { Effect::Destructive } else { Effect::Read },
            input_schema: object(&properties, required.as_slice()).into(),
        }
    }
}

/// A parameter is required unless its schema has a `default`.
pub(crate) fn statement_tool(name: &str, statement: &Statement) -> Result<Tool, String> {
    if BuiltIn::named(name).is_ok() {
        return Err(format!("`{name}` is a built-in action. Give the statement another name."));
    }
    if tool_name(name) != name {
        return Err("A statement's name is 1 to 48 letters, digits, `_` or `-`.".into());
    }
    let mut required = Vec::new();
    for (parameter, schema) in &statement.parameters {
        let expected = || format!("`{parameter}` needs a JSON Schema, such as {{type: string}}.");
        let schema: &Map<_, _> = schema.as_object().ok_or_else(expected)?;
        required.extend((!schema.contains_key("default")).then_some(parameter.as_str()));
    }
    let title = name.replace(['_', '-'], " ");
    Ok(Tool {
        name: name.to_owned(),
        description: format!("Runs the database statement \"{title}\"."),
        title,
        effect: statement.effect.unwrap_or(Effect::Write),
        input_schema: object(&statement.parameters.clone().into(), &required).into(),
    })
}

fn object(properties: &Value, required: &[&str]) -> Value {
    let mut schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": false });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}
