//! The functions that a condition may call. Each takes time in proportion to what it is given, so
//! `replace`, `join` and `format`, whose results can grow without bound, are not among them.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use cel::common::types::{CelBool, CelString, STRING_TYPE, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError, RuntimeOptions};
use connectory_toolkit::unknown;
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};

/// What `matches` becomes once its pattern is compiled.
pub(super) const MATCHES: &str = "@matches";
const MOST_ITERATIONS: u64 = 10_000;
const LARGEST_PATTERN_BYTES: usize = 1 << 20;
const PATTERN_TYPE: Type = Type::new_unspecified_type("pattern");

/// Every way to call each function. What stands before a dot is its receiver.
const SIGNATURES: [&str; 21] = [
    "within(path, folder)",
    "size(value)",
    "value.size()",
    "text.contains(part)",
    "text.startsWith(part)",
    "text.endsWith(part)",
    "text.matches(pattern)",
    "matches(text, pattern)",
    "text.lowerAscii()",
    "text.upperAscii()",
    "text.trim()",
    "text.split(separator)",
    "text.substring(start)",
    "text.substring(start, end)",
    "bool(value)",
    "double(value)",
    "dyn(value)",
    "int(value)",
    "string(value)",
    "type(value)",
    "uint(value)",
];

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub(super) fn environment() -> &'static Arc<Env> {
    fn declare() -> Result<Env, DeclarationError> {
        let mut env = Env::stdlib().with_optional_support(false);
        env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
        env.add_extension(cel::extensions::strings)?;
        env.add_overload("within", "within", vec![STRING_TYPE, STRING_TYPE], within)?;
        env.add_overload(MATCHES, MATCHES, vec![STRING_TYPE, PATTERN_TYPE], matches)?;
        Ok(env)
    }
    static ENVIRONMENT: LazyLock<Arc<Env>> =
        LazyLock::new(|| declare().expect("each function is declared once").into());
    &ENVIRONMENT
}

pub(super) fn check_call(name: &str, has_receiver: bool, arguments: usize) -> Result<(), String> {
    let shape = |signature: &'static str| {
        let (head, tail) = signature.split_once('(').unwrap_or_default();
        let name = head.rsplit('.').next().unwrap_or_default();
        (name, name != head, tail.split([',', ')']).filter(|it| !it.is_empty()).count())
    };
    if SIGNATURES.into_iter().any(|it| shape(it) == (name, has_receiver, arguments)) {
        return Ok(());
    }
    Err(match SIGNATURES.into_iter().find(|it| shape(it).0 == name) {
        Some(signature) => format!("Write `{name}` as `{signature}`."),
        None => unknown("function", name, SIGNATURES.map(|it| shape(it).0)),
    })
}

#[derive(Clone, Debug)]
pub(super) struct Pattern(Regex);

impl Pattern {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let compiled = RegexBuilder::new(source).size_limit(LARGEST_PATTERN_BYTES).build();
        compiled.map(Self).map_err(|error| {
            let error = error.to_string();
            format!("The pattern cannot be used ({}).", error.lines().last().unwrap_or_default())
        })
    }
}

impl Val for Pattern {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = PATTERN_TYPE;
        &TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Pattern {}

#[expect(clippy::needless_pass_by_value, reason = "the signature is CEL's")]
fn matches<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let Pattern(pattern) = arguments[1].downcast_ref().expect("the overload takes a pattern");
    Ok(CowVal::owned(CelBool::from(pattern.is_match(text(&arguments[0])))))
}

/// Services read a path differently, so there is an answer only if the strictest reading and the
/// most lenient one agree.
#[expect(clippy::needless_pass_by_value, reason = "the signature is CEL's")]
fn within<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let (path, folder) = (text(&arguments[0]), text(&arguments[1]));
    let strictly = is_within(path, folder);
    let leniently = is_within(&lenient(path), &lenient(folder));
    match strictly.filter(|_| strictly == leniently) {
        Some(answer) => Ok(CowVal::owned(CelBool::from(answer))),
        None => Err(ExecutionError::function_error("within", "services differ on where it leads")),
    }
}

/// `None` if either climbs above its start.
fn is_within(path: &str, folder: &str) -> Option<bool> {
    Some(segments(path)?.starts_with(&segments(folder)?))
}

fn segments(path: &str) -> Option<Vec<&str>> {
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => kept.truncate(kept.len().checked_sub(1)?),
            name => kept.push(name),
        }
    }
    Some(kept)
}

/// Decoded twice, in lower case, and without what Windows, C and servlets drop from a name.
fn lenient(path: &str) -> String {
    let once = percent_decode_str(path).decode_utf8_lossy();
    let decoded = percent_decode_str(&once).decode_utf8_lossy().to_lowercase();
    let names =
        decoded.split('\0').take(1).flat_map(|it| it.split(['/', '\\'])).map(
            |segment| match segment.split(';').next().unwrap_or_default().trim() {
                ".." => "..",
                name => name.trim_end_matches(['.', ' ']),
            },
        );
    Vec::from_iter(names).join("/")
}

fn text<'a>(argument: &'a CowVal<'_, '_>) -> &'a str {
    argument.downcast_ref::<CelString<'_>>().expect("the overload takes text")
}
