//! The spellings that some upstream would read as one and the same key or value.

use std::collections::HashSet;

use serde_json::{Number, Value};

use crate::decimal::Decimal;

/// Form decoders read what follows one of these as a member or an element of what precedes it.
const KEY_SEPARATORS: [char; 4] = ['.', '[', ']', '\0'];
const LIST_SEPARATORS: [char; 6] = [',', ';', '|', '\t', '\n', '\0'];
const TRUE: [&str; 6] = ["true", "t", "yes", "y", "on", "1"];
const FALSE: [&str; 6] = ["false", "f", "no", "n", "off", "0"];

/// What is left of a key for the most lenient reader: `Project_ID[0]` is `projectid`.
pub(super) fn stem(key: &str) -> impl Iterator<Item = char> {
    let first = key.split(KEY_SEPARATORS).find(|part| !part.trim().is_empty());
    fold(first.unwrap_or_default()).filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace())
}

/// In a form, the members of an object with no name pass for those of its parent.
pub(super) fn is_nameless(key: &str) -> bool {
    key.chars().all(|c| KEY_SEPARATORS.contains(&c) || c.is_whitespace())
}

/// Going through both cases also joins `ſ` to `s`, `ẞ` to `ss`, and the Turkish `ı` and `İ` to `i`.
fn fold(text: &str) -> impl Iterator<Item = char> {
    let upper = text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    upper.flat_map(char::to_lowercase).filter(|c| *c != '\u{307}')
}

/// Whether `sent` is `allowed`. Trailing zeros aside, a number must be spelt alike, since an
/// upstream may stop reading `0.5e1` at its first character that is not a digit.
pub(super) fn same(allowed: &Value, sent: &Value) -> bool {
    match (allowed, sent) {
        (Value::Number(allowed), Value::Number(sent)) if !sent.as_str().contains(['e', 'E']) => {
            Decimal::parse(allowed.as_str()) == Decimal::parse(sent.as_str())
        }
        _ => allowed == sent,
    }
}

/// `value`, and what it also is in another type. A form or a command line has only strings.
pub(super) fn conversions(value: &Value) -> Vec<Value> {
    let converted = match value {
        Value::String(text) => text.parse().map(Value::Bool).ok().or_else(|| {
            text.parse::<Number>().ok().filter(|number| number.as_str() == text).map(Value::Number)
        }),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string().into()),
        _ => None,
    };
    [value.clone()].into_iter().chain(converted).collect()
}

/// The values of a `deny` rule.
#[derive(Debug, Default)]
pub(super) struct Denied {
    words: HashSet<String>,
    others: Vec<Value>,
}

impl Denied {
    pub(super) fn new(values: &[Value]) -> Self {
        let mut denied = Self::default();
        for value in values {
            match value {
                Value::Bool(true) => denied.words.extend(TRUE.map(word)),
                Value::Bool(false) => denied.words.extend(FALSE.map(word)),
                Value::Number(number) => denied.words.extend([word(number.as_str())]),
                Value::String(text) => denied.words.extend([word(text)]),
                _ => denied.others.push(value.clone()),
            }
        }
        denied
    }

    /// Whether `value` is a denied one, or holds one in an array, an object or a joined list.
    pub(super) fn occurs_in(&self, value: &Value) -> bool {
        let is_denied = |text: &str| self.words.contains(&word(text));
        match value {
            _ if self.others.contains(value) => true,
            Value::Null => false,
            Value::Bool(flag) => is_denied(if *flag { "true" } else { "false" }),
            Value::Number(number) => is_denied(number.as_str()),
            Value::String(text) => {
                let items = text.split(LIST_SEPARATORS);
                is_denied(text)
                    || items.clone().chain(items.flat_map(str::split_whitespace)).any(is_denied)
            }
            Value::Array(items) => items.iter().any(|item| self.occurs_in(item)),
            Value::Object(members) => members.values().any(|member| self.occurs_in(member)),
        }
    }
}

fn word(text: &str) -> String {
    Decimal::parse(text.trim()).map_or_else(|| fold(text.trim()).collect(), |it| it.to_string())
}
