//! JSON with comments and trailing commas, and the true place of a fault in it.

use std::collections::HashSet;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ParseStringErrorKind};
use serde_json::Value;

use crate::{Fault, Repeats};

const MAX_RAW_CONTROLS: usize = 32;
const CONTROL: ParseErrorKind =
    ParseErrorKind::String(ParseStringErrorKind::UnexpectedControlCharacter);
/// How much longer a control character is as `\uXXXX`.
const ESCAPE_GROWTH: usize = 5;

/// Only what leaves no doubt about the meaning: a missing comma may be a missing line.
const OPTIONS: ParseOptions = ParseOptions {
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

/// A text in which some raw control characters have been escaped. One in a string can only mean
/// itself, but the library has no such option.
struct Escaped<'a> {
    original: &'a str,
    text: String,
    /// Where each escape starts in `text`.
    escapes: Vec<usize>,
    first_line_break: Option<usize>,
}

pub(crate) fn parse(original: &str, repeats: Repeats) -> Result<Value, Fault> {
    let mut escaped =
        Escaped { original, text: original.into(), escapes: Vec::new(), first_line_break: None };
    loop {
        let error =
            match jsonc_parser::parse_to_ast(&escaped.text, &CollectOptions::default(), &OPTIONS) {
                Ok(parsed) => return escaped.value(parsed.value, repeats),
                Err(error) => error,
            };
        let is_mended = match error.kind() {
            &CONTROL => escaped.escape(error.range().start),
            ParseErrorKind::UnterminatedObject => repeats == Repeats::LastWins && escaped.close(),
            _ => false,
        };
        if !is_mended {
            return Err(escaped.fault(&error));
        }
    }
}

impl Escaped<'_> {
    fn escape(&mut self, at: usize) -> bool {
        let control = self.text.as_bytes().get(at).copied().filter(u8::is_ascii_control);
        let Some(control) = control.filter(|_| self.escapes.len() < MAX_RAW_CONTROLS) else {
            return false;
        };
        self.text.replace_range(at..=at, &format!("\\u{control:04x}"));
        self.escapes.push(at);
        if matches!(control, b'\r' | b'\n') {
            self.first_line_break.get_or_insert(at);
        }
        true
    }

    /// Supplies the last brace of a properties file. Its one member is whole if the brace that
    /// ends the text stands under that member's name, and then no other place can lack one.
    fn close(&mut self) -> bool {
        let closed = format!("{}\n}}", self.text.trim_end());
        let parsed = jsonc_parser::parse_to_ast(&closed, &CollectOptions::default(), &OPTIONS);
        let Some(ast::Value::Object(root)) = parsed.ok().and_then(|it| it.value) else {
            return false;
        };
        let line_before = |at: usize| closed[..at].rsplit('\n').next();
        let has_one_reading = matches!(&root.properties[..], [only]
            if only.name.as_str() == "properties"
                && line_before(only.start()) == line_before(only.end() - 1));
        if has_one_reading {
            self.text = closed;
        }
        has_one_reading
    }

    fn value(&self, parsed: Option<ast::Value<'_>>, repeats: Repeats) -> Result<Value, Fault> {
        let Some(value) = parsed else { return Ok(Value::Null) };
        match (repeats == Repeats::Refused).then(|| repeated_key(&value)).flatten() {
            Some(key) => Err(self.at(key.start(), Fault::repeated(key.as_str()).problem)),
            None => Ok(value.into()),
        }
    }

    fn fault(&self, error: &ParseError) -> Fault {
        let problem = error.kind().to_string();
        match (error.kind(), self.first_line_break) {
            (ParseErrorKind::NestingDepthExceeded, _) => Fault::too_deep(),
            // After a lost quotation mark, whatever the parser trips on is only a consequence.
            (_, Some(at)) => self.at(at, "a string is not closed on this line".to_owned()),
            // The library points at the opening bracket, which is mostly the file's first character.
            (ParseErrorKind::UnterminatedObject | ParseErrorKind::UnterminatedArray, _) => {
                self.at(self.text.trim_end().len(), problem)
            }
            _ => self.at(error.range().start, problem),
        }
    }

    fn at(&self, offset: usize, problem: String) -> Fault {
        let growth = ESCAPE_GROWTH * self.escapes.partition_point(|start| *start < offset);
        let end = self.original.floor_char_boundary(offset.saturating_sub(growth));
        let (line, start) = self.original[..end].split('\n').enumerate().last().unwrap_or_default();
        Fault { position: Some((line as u64 + 1, start.chars().count() as u64 + 1)), problem }
    }
}

fn repeated_key<'a>(value: &'a ast::Value<'_>) -> Option<&'a ast::ObjectPropName<'a>> {
    match value {
        ast::Value::Array(array) => array.elements.iter().find_map(repeated_key),
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            object.properties.iter().find_map(|ast::ObjectProp { name, value, .. }| {
                if seen.insert(name.as_str()) { repeated_key(value) } else { Some(name) }
            })
        }
        _ => None,
    }
}
