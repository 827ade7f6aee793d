//! An agent's arguments: read without ambiguity, and checked against the tool's schema.

mod explain;
mod interpret;
mod parse;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use connectory_toolkit::{InputSchema, ToolError};
use jsonschema::{PatternOptions, ValidationError};
pub(crate) use parse::count_values;
pub use parse::{MOST_VALUES, parse};
use serde::{Serialize, Serializer};
use serde_json::{Number, Value, json};

use crate::quote::shortened;
use crate::schema::close_alternatives;

/// Exact arithmetic costs time by a number's digits and exponent. Every `f64` is within this.
const MOST_DIGITS: usize = 400;
/// Past this weight, which is about their bytes in memory, only the first error of arguments is
/// sought: the library holds every error at once, and copies values into those of an `anyOf`.
const FULLY_EXPLAINED_WEIGHT: usize = 256 * 1024;

#[derive(Debug, thiserror::Error)]
#[error("the input schema cannot be used: {0}")]
pub struct SchemaError(String);

pub struct Validator {
    compiled: jsonschema::Validator,
    schema: InputSchema,
    /// Parsed only to explain a failure, or to interpret a value that is open to doubt.
    tree: OnceLock<Box<Value>>,
}

impl Validator {
    /// A pattern that cannot be matched in linear time is left for the upstream to check.
    pub fn new(schema: &InputSchema) -> Result<Self, SchemaError> {
        let compiled = compile_supported(&mut schema.parse()).map_err(|error| {
            SchemaError(format!("{} (at `#{}`)", shortened(&error), error.instance_path()))
        })?;
        Ok(Self { compiled, schema: schema.clone(), tree: OnceLock::new() })
    }

    pub fn check(&self, arguments: &Value) -> Result<(), ToolError> {
        if let Some(number) = extreme_number(arguments) {
            return Err(ToolError::invalid_arguments(format!(
                "The number {} is out of range. A number may have {MOST_DIGITS} digits, and an \
                 exponent between -{MOST_DIGITS} and {MOST_DIGITS}.",
                shortened(number)
            )));
        }
        if self.compiled.is_valid(arguments) {
            return Ok(());
        }
        Err(ToolError::invalid_arguments(self.explain(arguments)))
    }

    /// Takes what clients commonly send for what they mean, where the schema leaves one reading:
    /// `7.0` for an integer, a string of JSON for an object or array, and `null` for nothing.
    pub fn interpret(&self, arguments: &mut Value) -> Result<(), ToolError> {
        if !interpret::is_open_to_doubt(arguments) || extreme_number(arguments).is_some() {
            return Ok(());
        }
        interpret::interpret(self.tree(), self.compiled.is_valid(arguments), arguments)
    }

    fn tree(&self) -> &Value {
        self.tree.get_or_init(|| self.schema.parse().into())
    }

    fn explain(&self, arguments: &Value) -> String {
        if weight(arguments) <= FULLY_EXPLAINED_WEIGHT {
            let errors: Vec<_> = self.compiled.iter_errors(arguments).collect();
            return explain::explain(&errors, self.tree(), arguments);
        }
        let mut schema = self.tree().clone();
        close_alternatives(&mut schema);
        match compile_supported(&mut schema).ok().and_then(|it| it.validate(arguments).err()) {
            Some(first) => {
                explain::explain(&[first], &schema, arguments) + " There may be more errors."
            }
            None => "The arguments do not fit the tool's schema.".to_owned(),
        }
    }
}

/// Built at the first call: most of a large toolbox is never called.
#[derive(Default)]
pub struct LazyValidator(OnceLock<Result<Validator, SchemaError>>);

/// `schema` must be the same at every call.
impl LazyValidator {
    pub fn check(&self, schema: &InputSchema, arguments: &Value) -> Result<(), ToolError> {
        self.built(schema)?.check(arguments)
    }

    pub fn interpret(&self, schema: &InputSchema, arguments: &mut Value) -> Result<(), ToolError> {
        self.built(schema)?.interpret(arguments)
    }

    fn built(&self, schema: &InputSchema) -> Result<&Validator, ToolError> {
        self.0.get_or_init(|| Validator::new(schema)).as_ref().map_err(|error| {
            ToolError::upstream(format!(
                "This tool's arguments cannot be checked, so nothing was sent: {error}"
            ))
        })
    }
}

/// One text for all arguments that differ only in the order of their keys.
pub fn canonical(arguments: &Value) -> String {
    serde_json::to_string(&Sorted(arguments)).expect("a value's keys are strings")
}

/// Writes a value with its keys in order, without copying it.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut members = Vec::from_iter(members);
                members.sort_unstable_by_key(|(key, _)| *key);
                out.collect_map(members.into_iter().map(|(key, value)| (key, Sorted(value))))
            }
            scalar => scalar.serialize(out),
        }
    }
}

fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => members.iter().map(|(key, it)| key.len() + weight(it)).sum(),
        _ => 0,
    };
    size_of::<Value>() + inside
}

fn compile_supported(
    schema: &mut Value,
) -> Result<jsonschema::Validator, ValidationError<'static>> {
    compile(schema).or_else(|_| {
        drop_unsupported_patterns(schema);
        compile(schema)
    })
}

fn compile(schema: &Value) -> Result<jsonschema::Validator, ValidationError<'static>> {
    jsonschema::options()
        .offline()
        .should_validate_formats(false)
        .with_pattern_options(PatternOptions::regex())
        .build(schema)
}

fn drop_unsupported_patterns(schema: &mut Value) {
    let is_unsupported = |pattern: &str| compile(&json!({ "pattern": pattern })).is_err();
    match schema {
        Value::Object(keywords) => {
            if keywords.get("pattern").and_then(Value::as_str).is_some_and(is_unsupported) {
                keywords.shift_remove("pattern");
            }
            if let Some(Value::Object(patterns)) = keywords.get("patternProperties")
                && patterns.keys().any(|pattern| is_unsupported(pattern))
            {
                keywords.shift_remove("patternProperties");
                keywords.shift_remove("additionalProperties");
            }
            keywords.values_mut().for_each(drop_unsupported_patterns);
        }
        Value::Array(schemas) => schemas.iter_mut().for_each(drop_unsupported_patterns),
        _ => {}
    }
}

fn extreme_number(value: &Value) -> Option<&Number> {
    match value {
        Value::Number(number) => {
            let text = number.as_str();
            let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let exponent = exponent.parse().map_or(usize::MAX, isize::unsigned_abs);
            (digits.len().max(exponent) > MOST_DIGITS).then_some(number)
        }
        Value::Array(items) => items.iter().find_map(extreme_number),
        Value::Object(members) => members.values().find_map(extreme_number),
        _ => None,
    }
}
