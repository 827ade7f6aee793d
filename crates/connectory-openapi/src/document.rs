//! JSON and YAML files as people save them, read into one kind of value.

use std::{fmt, thread};

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ParseStringErrorKind};
use serde_json::Value;

use crate::{prose, yaml};

/// The largest document that is read.
pub const MAX_BYTES: usize = 64 * 1024 * 1024;
/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 100;
const MAX_RAW_CONTROLS: usize = 32;
const PARSER_STACK_BYTES: usize = 16 * 1024 * 1024;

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

    pub(crate) fn too_deep() -> Self {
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
        Err(_) if is_json(file_name, &text) => on_deep_stack(|| relaxed_json(&text))?,
        Err(_) => on_deep_stack(|| yaml::parse(&text))?,
    };
    if value.is_null() {
        Err(Fault::of_file("the file is empty"))
    } else if nests_within(&value, MAX_DEPTH) {
        Ok(value)
    } else {
        Err(Fault::too_deep())
    }
}

/// These parsers recurse in large frames, and the caller's stack may not last to [`MAX_DEPTH`].
fn on_deep_stack(parse: impl FnOnce() -> Result<Value, Fault> + Send) -> Result<Value, Fault> {
    thread::scope(|scope| {
        let parser =
            thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, parse);
        let parser =
            parser.map_err(|error| Fault::of_file(format!("it could not be read: {error}")))?;
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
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
    let parse = |text: &str| {
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)?;
        Ok(parsed.value.map_or(Value::Null, Value::from))
    };
    parse(text)
        .or_else(|error| with_controls_escaped(text, parse).ok_or_else(|| json_fault(&error, text)))
}

/// A raw tab or line break in a string can only mean itself, but the library has no such option.
fn with_controls_escaped(
    text: &str,
    parse: impl Fn(&str) -> Result<Value, ParseError>,
) -> Option<Value> {
    const CONTROL: ParseErrorKind =
        ParseErrorKind::String(ParseStringErrorKind::UnexpectedControlCharacter);
    let mut text = text.to_owned();
    for _ in 0..=MAX_RAW_CONTROLS {
        let at = match parse(&text) {
            Ok(value) => return Some(value),
            Err(error) => (*error.kind() == CONTROL).then(|| error.range().start)?,
        };
        let control = text.as_bytes().get(at).copied().filter(u8::is_ascii_control)?;
        text.replace_range(at..=at, &format!("\\u{control:04x}"));
    }
    None
}

fn json_fault(error: &ParseError, text: &str) -> Fault {
    let (line, column) = match error.kind() {
        ParseErrorKind::NestingDepthExceeded => return Fault::too_deep(),
        // The library points at the opening bracket, which is mostly the file's first character.
        ParseErrorKind::UnterminatedObject | ParseErrorKind::UnterminatedArray => {
            let last = text.trim_end().lines().enumerate().last().unwrap_or_default();
            (last.0 + 1, last.1.chars().count() + 1)
        }
        _ => (error.line_display(), error.column_display()),
    };
    Fault { position: Some((line as u64, column as u64)), problem: error.kind().to_string() }
}

fn nests_within(value: &Value, levels: usize) -> bool {
    let fits = |inner| nests_within(inner, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}
