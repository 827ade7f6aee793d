//! JSON and YAML files as people save them, read into one kind of value.

use std::fmt;

use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

use crate::{prose, yaml};

/// The largest document that is read.
pub const MAX_BYTES: usize = 64 * 1024 * 1024;
/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 100;

/// Why a file could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct DocumentError {
    pub file: String,
    /// The line and column, from 1. Absent when the fault is the whole file's.
    pub position: Option<(u64, u64)>,
    pub problem: String,
}

impl fmt::Display for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, position, problem } = self;
        match position {
            Some((line, column)) => write!(f, "{file}, line {line}, column {column}: {problem}"),
            None => write!(f, "{file}: {problem}"),
        }
    }
}

/// A [`DocumentError`] that does not know its file yet.
pub(crate) struct Fault {
    pub position: Option<(u64, u64)>,
    pub problem: String,
}

impl Fault {
    fn of_file(problem: impl Into<String>) -> Self {
        Self { position: None, problem: problem.into() }
    }

    fn too_deep() -> Self {
        Self::of_file(format!("nesting goes past the limit of {MAX_DEPTH} levels"))
    }
}

/// Reads JSON, with comments and trailing commas, or YAML.
///
/// The name's extension says which. Without a known one, the first character does.
pub fn read(file_name: &str, bytes: &[u8]) -> Result<Value, DocumentError> {
    parse(file_name, bytes).map_err(|Fault { position, problem }| DocumentError {
        file: prose::printable(file_name),
        position,
        problem: prose::line(&problem, 300),
    })
}

fn parse(file_name: &str, bytes: &[u8]) -> Result<Value, Fault> {
    if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(Fault::of_file(format!("the file is larger than the limit of {limit} MiB")));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let value = match serde_json::from_str(&text) {
        Ok(value) => value,
        Err(_) if is_json(file_name, &text) => relaxed_json(&text)?,
        Err(_) => yaml::parse(&text)?,
    };
    if value.is_null() {
        Err(Fault::of_file("the file is empty"))
    } else if nests_within(&value, MAX_DEPTH) {
        Ok(value)
    } else {
        Err(Fault::too_deep())
    }
}

fn is_json(file_name: &str, text: &str) -> bool {
    match file_name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
        Some("json" | "jsonc") => true,
        Some("yaml" | "yml") => false,
        _ => text.trim_start().starts_with(['{', '[', '/']),
    }
}

fn relaxed_json(text: &str) -> Result<Value, Fault> {
    // Only what leaves no doubt about the meaning: a missing comma may be a missing line.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
        Ok(parsed) => Ok(parsed.value.map_or(Value::Null, Value::from)),
        Err(error) => Err(Fault {
            position: Some((error.line_display() as u64, error.column_display() as u64)),
            problem: match error.kind() {
                jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded => {
                    Fault::too_deep().problem
                }
                kind => kind.to_string(),
            },
        }),
    }
}

fn nests_within(value: &Value, levels: usize) -> bool {
    let fits = |inner| nests_within(inner, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}
