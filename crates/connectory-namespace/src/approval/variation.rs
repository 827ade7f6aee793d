//! Which arguments a standing approval may let vary, and whether two calls differ in no others.

use std::collections::BTreeSet;

use connectory_controls::arguments::canonical;
use connectory_toolkit::unknown;
use serde_json::Value;

use super::{AskedCall, ShownRequest, file};
use crate::vault::token;
use crate::{Error, Result};

/// More than a person would choose among.
const MOST_OFFERED: usize = 100;

/// A call's arguments, with what its request says of them.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    arguments: &'a Value,
    statement: Option<&'a str>,
}

impl AskedCall {
    /// The dotted names of the arguments that a standing approval could let vary.
    pub fn variable_arguments(&self) -> Vec<String> {
        let sample = self.sample();
        let (mut names, mut objects) = (Vec::new(), vec![(String::new(), &self.arguments)]);
        while let Some((prefix, object)) = objects.pop() {
            for (key, value) in object.as_object().into_iter().flatten().take(MOST_OFFERED) {
                match value {
                    _ if names.len() == MOST_OFFERED => return names,
                    Value::Object(_) => objects.push((format!("{prefix}{key}."), value)),
                    _ => names.extend(Some(prefix.clone() + key).filter(|it| sample.may_vary(it))),
                }
            }
        }
        names
    }

    pub(super) fn sample(&self) -> Sample<'_> {
        let statement = match &self.request {
            ShownRequest::Statement { statement, .. } => Some(statement.as_str()),
            _ => None,
        };
        Sample { arguments: &self.arguments, statement }
    }

    pub(super) fn check_variable(&self, vary: &BTreeSet<String>) -> Result<()> {
        let sample = self.sample();
        let Some(name) = vary.iter().find(|name| !sample.may_vary(name)) else { return Ok(()) };
        let message = match find(&self.arguments, name) {
            Some(_) => format!(
                "`{name}` cannot vary. Only a single text, number or flag can, and never a \
                 statement or a file."
            ),
            None => unknown("argument", name, self.variable_arguments()),
        };
        Err(Error::in_field("vary", message))
    }
}

impl<'a> Sample<'a> {
    pub(super) fn new(arguments: &'a Value, statement: Option<&'a str>) -> Self {
        Self { arguments, statement }
    }

    /// The same for any two calls that differ only in `vary`. `None` if one of those is missing
    /// here, or holds what may not vary.
    pub(super) fn pattern(self, vary: &BTreeSet<String>) -> Option<String> {
        if !vary.iter().all(|name| self.may_vary(name)) {
            return None;
        }
        let mut fixed = self.arguments.clone();
        vary.iter().for_each(|name| blank(&mut fixed, name));
        Some(token::digest(&[&canonical(&fixed), self.statement.unwrap_or_default()]))
    }

    fn may_vary(self, name: &str) -> bool {
        match find(self.arguments, name) {
            Some((parent, _)) if file::is_file_object(parent) => false,
            Some((_, Value::String(text))) => {
                let is_statement = self.statement.is_some_and(|it| it.trim() == text.trim());
                !is_statement && !file::is_bare_file(text)
            }
            Some((_, value)) => value.is_number() || value.is_boolean(),
            None => false,
        }
    }
}

/// The value at a dotted path, and the object that holds it. A key may itself hold dots, and a
/// path that can then be read in two ways leads nowhere.
fn find<'a>(parent: &'a Value, path: &str) -> Option<(&'a Value, &'a Value)> {
    let mut ways = parent.as_object()?.iter().filter_map(|(key, it)| Some((below(path, key)?, it)));
    match (ways.next()?, ways.next()) {
        ((None, value), None) => Some((parent, value)),
        ((Some(rest), value), None) => find(value, rest),
        _ => None,
    }
}

/// If `path` starts with `key`, what follows it, which may be nothing.
fn below<'a>(path: &'a str, key: &str) -> Option<Option<&'a str>> {
    match path.strip_prefix(key)? {
        "" => Some(None),
        rest => rest.strip_prefix('.').map(Some),
    }
}

fn blank(parent: &mut Value, path: &str) {
    for (key, value) in parent.as_object_mut().into_iter().flatten() {
        match below(path, key) {
            Some(None) => *value = Value::Null,
            Some(Some(rest)) => blank(value, rest),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pattern(arguments: &Value, vary: &[&str]) -> Option<String> {
        let statement = arguments["sql"].as_str();
        Sample::new(arguments, statement).pattern(&vary.iter().map(|it| it.to_string()).collect())
    }

    #[test]
    fn calls_fit_a_pattern_only_if_they_differ_in_the_named_scalars() {
        let of = |arguments| pattern(&arguments, &["n", "body.title"]);
        let approved = of(json!({"n": 1, "body": {"title": "a", "to": ["x"]}}));
        assert!(approved.is_some());
        assert_eq!(of(json!({"body": {"to": ["x"], "title": 7}, "n": 2})), approved);
        for other in [
            json!({"n": 1, "body": {"title": "a", "to": ["y"]}}),
            json!({"n": 1, "body": {"title": "a", "to": ["x"], "Title": "b"}}),
            json!({"n": 1, "body": {"title": "a", "to": ["x"]}, "body.title": "b"}),
            json!({"n": [1, 2], "body": {"title": "a", "to": ["x"]}}),
            json!({"n": null, "body": {"title": "a", "to": ["x"]}}),
            json!({"body": {"title": "a", "to": ["x"]}}),
            json!({"n": 1, "body": {"title": "QUJD".repeat(300), "to": ["x"]}}),
        ] {
            assert_ne!(of(other), approved);
        }
    }

    #[test]
    fn a_statement_and_a_file_never_vary() {
        let arguments = json!({"sql": "DELETE FROM t", "file": {"filename": "a", "text": "b"}});
        for name in ["sql", "file", "file.text", "file.filename"] {
            assert_eq!(pattern(&arguments, &[name]), None, "{name}");
        }
    }
}
