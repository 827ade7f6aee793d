//! An agent's arguments: read without ambiguity, and checked against the tool's schema.

mod explain;
mod parse;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use connectory_toolkit::{InputSchema, ToolError};
use jsonschema::{PatternOptions, ValidationError};
use serde_json::{Number, Value, json};

pub use explain::{listed, shortened};
pub use parse::parse;

/// Exact arithmetic costs time by a number's digits and exponent. Every `f64` is within this.
const MOST_DIGITS: usize = 400;

#[derive(Debug, thiserror::Error)]
#[error("the input schema cannot be used: {0}")]
pub struct SchemaError(String);

pub struct Validator {
    compiled: jsonschema::Validator,
    /// Read again only to explain a failure.
    schema: InputSchema,
}

impl Validator {
    /// A pattern that cannot be matched in linear time is left for the upstream to check.
    pub fn new(schema: &InputSchema) -> Result<Self, SchemaError> {
        let mut tree = schema.parse();
        let compiled = compile(&tree).or_else(|_| {
            drop_unsupported_patterns(&mut tree);
            compile(&tree)
        });
        let compiled = compiled.map_err(|error| {
            SchemaError(format!("{} (at `#{}`)", shortened(&error), error.instance_path()))
        })?;
        Ok(Self { compiled, schema: schema.clone() })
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
        let schema = self.schema.parse();
        let errors: Vec<_> = self.compiled.iter_errors(arguments).collect();
        Err(ToolError::invalid_arguments(explain::explain(&errors, &schema, arguments)))
    }
}

/// Built at the first call: most of a large toolbox is never called.
#[derive(Default)]
pub struct LazyValidator(OnceLock<Result<Validator, SchemaError>>);

impl LazyValidator {
    /// `schema` must be the same at every call.
    pub fn check(&self, schema: &InputSchema, arguments: &Value) -> Result<(), ToolError> {
        match self.0.get_or_init(|| Validator::new(schema)) {
            Ok(validator) => validator.check(arguments),
            Err(error) => Err(ToolError::upstream(format!(
                "This tool's arguments cannot be checked, so nothing was sent: {error}"
            ))),
        }
    }
}

/// One text for all arguments that differ only in the order of their keys.
pub fn canonical(arguments: &Value) -> String {
    let mut sorted = arguments.clone();
    sorted.sort_all_objects();
    sorted.to_string()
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
