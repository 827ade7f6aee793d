//! From a tool's schema to fields, and from what was typed in them back to arguments.

use connectory_namespace::{Error, Result};
use serde_json::Value;

use crate::portal::arguments::{self, Argument};
use crate::portal::fields::{Field, Fields};
use crate::portal::params::Params;
use crate::portal::{typed, words};
use crate::schema::{is_file, type_of};

/// A file comes back with the form as base64, and must fit beside one that replaces it.
const LARGEST_FILE: usize = 6 << 20;

enum Input {
    /// One of these values.
    Choice(Vec<Value>),
    Text,
    File,
    Files,
    Json,
    /// JSON if it reads as that, and otherwise text.
    Scalar,
}

pub(super) fn fields(schema: &Value) -> Fields {
    arguments::of(schema).iter().map(field).collect()
}

pub(super) fn takes_files(schema: &Value) -> bool {
    arguments::of(schema)
        .iter()
        .any(|it| matches!(Input::of(it.schema), Input::File | Input::Files))
}

pub(super) fn arguments(schema: &Value, form: &Params) -> Result<Value> {
    let mut given = Vec::new();
    for argument in arguments::of(schema) {
        let name = field_name(&argument);
        if form.has(&name) {
            let value = value(argument.schema, &name, form);
            given.push((argument, value.map_err(|problem| Error::in_field(name, problem))?));
        }
    }
    Ok(arguments::assemble(schema, given))
}

impl Input {
    fn of(schema: &Value) -> Self {
        match (schema["enum"].as_array(), type_of(schema)) {
            (Some(values), _) => Self::Choice(values.clone()),
            _ if is_file(schema) => Self::File,
            _ if is_file(&schema["items"]) => Self::Files,
            (_, Some("boolean")) => Self::Choice(vec![true.into(), false.into()]),
            (_, Some("object" | "array")) => Self::Json,
            (_, Some("string")) => Self::Text,
            _ => Self::Scalar,
        }
    }
}

/// Prefixed, since an argument may have the name of one of the form's own fields.
fn field_name(argument: &Argument<'_>) -> String {
    format!("arguments.{}", argument.path())
}

fn field(argument: &Argument<'_>) -> Field {
    let (name, label, schema) = (field_name(argument), argument.path(), argument.schema);
    let default = schema.get("default").map(typed::write).unwrap_or_default();
    let mut help = argument.description();
    let field = match Input::of(schema) {
        Input::Choice(values) => {
            let options = values.iter().map(|it| (typed::write(it), typed::write(it)));
            let unset = (String::new(), "Not set".to_owned());
            Field::choice(&name, &label, [unset].into_iter().chain(options))
        }
        input @ (Input::File | Input::Files) => {
            // The rest tells an agent how to write a file down.
            help.truncate(help.find("A file:").unwrap_or(help.len()));
            Field::files(&name, &label, matches!(input, Input::Files))
        }
        Input::Json if type_of(schema) == Some("array") => {
            Field::lines(&name, &label).placeholder("[ ]")
        }
        Input::Json => Field::lines(&name, &label).placeholder("{ }"),
        Input::Text if ["body", "text", "content"].contains(&argument.name()) => {
            Field::lines(&name, &label)
        }
        Input::Text => Field::growing(&name, &label).placeholder(&default),
        Input::Scalar => Field::text(&name, &label).placeholder(&default),
    };
    field.help(&help).required(argument.is_required)
}

fn value(schema: &Value, name: &str, form: &Params) -> Result<Value, String> {
    let text = form.get(name);
    match Input::of(schema) {
        Input::Text => Ok(text.into()),
        Input::Choice(_) | Input::Scalar => Ok(typed::read(text)),
        Input::Json => json(text),
        // One that was just picked comes before the one that was kept.
        Input::File => file(schema, text),
        Input::Files => form.all(name).map(|sent| file(&schema["items"], sent)).collect(),
    }
}

fn json(typed: &str) -> Result<Value, String> {
    serde_json::from_str(typed).map_err(|cause| format!("Write this as JSON: {cause}."))
}

fn file(schema: &Value, sent: &str) -> Result<Value, String> {
    let mut file = json(sent)?;
    if words::file_size(&file) > LARGEST_FILE {
        return Err(format!("A file that is tried here may have {} MiB.", LARGEST_FILE >> 20));
    }
    // A manager may have pinned its name or its type.
    if let Some(members) = file.as_object_mut() {
        members.retain(|name, _| schema["properties"].get(name).is_some());
    }
    Ok(file)
}
