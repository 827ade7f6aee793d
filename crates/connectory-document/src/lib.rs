//! Files as people save them, read into one kind of value.
//!
//! JSON may have comments and trailing commas, and either format may have a byte-order mark.
//! Reading is generous wherever a file has one meaning, and otherwise names the line. The price is
//! a tree in memory, which is why size and nesting are limited before it is built.

mod json;
mod overlay;
mod size;
#[cfg(test)]
mod tests;
mod yaml;

use std::{fmt, thread};

use connectory_toolkit::prose;
pub use overlay::{Overlay, OverlayError};
use serde_json::Value;

/// The largest document that is read.
pub const MAX_BYTES: usize = 64 * 1024 * 1024;
/// How many values a document may hold. In memory each takes about 80 bytes.
pub const MAX_VALUES: usize = 4_000_000;
/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 100;
/// How much YAML's aliases may add to a file in all, counted in parser events.
const ALIASED_IN_A_FILE: usize = 1_000_000;
/// Less, since anyone with a key can send many requests, and a short one must not take much memory.
const ALIASED_IN_A_REQUEST: usize = 100_000;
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

    fn in_file(self, file_name: &str) -> DocumentError {
        let problem = prose::line(&self.problem, 300);
        DocumentError { file: prose::printable(file_name), position: self.position, problem }
    }

    fn garbled(text: &str) -> Self {
        let position = text.lines().zip(1..).find_map(|(line, number)| {
            let (_, column) =
                line.chars().zip(1..).find(|(c, _)| *c == char::REPLACEMENT_CHARACTER)?;
            Some((number, column))
        });
        Self { position, problem: "this character is not UTF-8; save the file as UTF-8".to_owned() }
    }

    pub(crate) fn too_deep() -> Self {
        Self::of_file(format!("nesting goes past the limit of {MAX_DEPTH} levels"))
    }

    pub(crate) fn repeated(key: &str) -> Self {
        Self::of_file(format!("`{key}` is given twice; merge the two"))
    }
}

/// What becomes of two equal keys in one object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    LastWins,
    Refused,
}

/// Reads JSON, with comments and trailing commas, or YAML.
///
/// The name's extension says which. Without a known one, the first character does.
pub fn read(file_name: &str, bytes: &[u8]) -> Result<Value, DocumentError> {
    parse(file_name, bytes, Repeats::LastWins, ALIASED_IN_A_FILE)
        .map_err(|it| it.in_file(file_name))
}

/// As [`read`], but refuses a key that is given twice and a byte that is not UTF-8. It is for
/// configuration, where a second `pin` must not silently undo the first, nor a password change.
pub fn read_strictly(file_name: &str, bytes: &[u8]) -> Result<Value, DocumentError> {
    parse(file_name, bytes, Repeats::Refused, ALIASED_IN_A_FILE).map_err(|it| it.in_file(file_name))
}

/// As [`read_strictly`], for the body of a request.
pub fn read_request(bytes: &[u8]) -> Result<Value, DocumentError> {
    let read = parse("", bytes, Repeats::Refused, ALIASED_IN_A_REQUEST);
    read.map_err(|fault| fault.in_file("The request's body"))
}

/// A file in some other language, as text.
pub fn text(file_name: &str, bytes: &[u8]) -> Result<String, DocumentError> {
    check_length(bytes).map_err(|fault| fault.in_file(file_name))?;
    Ok(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}

fn check_length(bytes: &[u8]) -> Result<(), Fault> {
    if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(Fault::of_file(format!("the file is larger than the limit of {limit} MiB")));
    }
    Ok(())
}

fn parse(
    file_name: &str,
    bytes: &[u8],
    repeats: Repeats,
    most_aliased: usize,
) -> Result<Value, Fault> {
    check_length(bytes)?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    if is_garbled && repeats == Repeats::Refused {
        return Err(Fault::garbled(&text));
    }
    if is_json(file_name, &text) || is_json("", &text) {
        size::check(&text)?;
    }
    let value = match serde_json::from_str(&text) {
        Ok(value) if repeats == Repeats::LastWins => value,
        Err(_) if !is_json(file_name, &text) => {
            on_deep_stack(|| yaml::parse(&text, repeats, most_aliased))?
        }
        _ => on_deep_stack(|| json::parse(&text, repeats))?,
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

fn nests_within(value: &Value, levels: usize) -> bool {
    let fits = |inner| nests_within(inner, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}
