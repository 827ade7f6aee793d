//! Reads a definition as its author meant it: keys vary in letter case, and `"true"` is true.

use std::borrow::Cow;

use serde_json::Value;

pub trait Lenient {
    /// The value under `key` in any letter case, or null.
    fn field(&self, key: &str) -> &Value;

    fn present(&self, key: &str) -> Option<&Value> {
        Some(self.field(key)).filter(|value| !value.is_null())
    }

    /// Trimmed text, unless it is empty.
    fn text(&self, key: &str) -> Option<&str> {
        self.field(key).as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn says(&self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    fn flag(&self, key: &str) -> Option<bool> {
        match self.field(key) {
            Value::Bool(flag) => Some(*flag),
            Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
            _ => None,
        }
    }

    fn is(&self, key: &str) -> bool {
        self.flag(key) == Some(true)
    }

    fn list(&self, key: &str) -> &[Value] {
        self.field(key).as_array().map_or(&[], Vec::as_slice)
    }

    /// The strings of a list. A lone string is a list of one.
    fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.list(key).iter().filter_map(Value::as_str).map(str::trim).chain(self.text(key))
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&str, &Value)> {
        let fields = self.field(key).as_object().into_iter().flatten();
        fields.map(|(name, value)| (name.as_str(), value))
    }
}

impl Lenient for Value {
    fn field(&self, key: &str) -> &Value {
        let mut fields = self.as_object().into_iter().flatten();
        fields
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map_or(&Value::Null, |found| found.1)
    }
}

/// A value as it reads in a URL or a header: a string without its quotes, anything else as JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Number(number) => number.as_str().into(),
        other => other.to_string().into(),
    }
}

/// An array's items, or any other value alone.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
