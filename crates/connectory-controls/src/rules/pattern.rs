//! `allow` and `deny` lists compare whole values, so a pattern in one would protect nothing.

use serde_json::{Value, json};

use super::Ruling;

/// Refuses a value of the list `allow` or `deny` that is plainly a glob or a regular expression,
/// with the rule to write in its place.
pub fn refuse_pattern(list: Ruling, path: &str, value: &Value) -> Result<(), String> {
    let Some(text) = value.as_str().filter(|it| it.contains(char::is_alphanumeric)) else {
        return Ok(());
    };
    let expression = if text.starts_with('^') && text.ends_with('$') {
        text.to_owned()
    } else if text.contains(".*") && !text.contains("*.") && !text.ends_with(".*") {
        format!("^{text}$")
    } else if text.contains('*') {
        format!("^{}$", Vec::from_iter(text.split('*').map(regex::escape)).join(".*"))
    } else {
        return Ok(());
    };
    let (argument, presence) = accessors(path);
    let matches = format!("{argument}.matches({})", json!(expression));
    let when = match list {
        Ruling::Allow => format!("{presence} && !{matches}"),
        Ruling::Ask | Ruling::Deny => format!("{presence} && {matches}"),
    };
    Err(format!(
        "{value} is a pattern, and this list compares whole values. Write a rule in its place, \
         under `rules`: {{when: '{}', then: deny}}",
        when.replace('\'', "''")
    ))
}

/// How a condition reads the argument at `path`, and how it tests for it.
fn accessors(path: &str) -> (String, String) {
    let is_name = |key: &str| {
        !key.starts_with(char::is_numeric)
            && key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    path.split('.').fold(("args".into(), String::new()), |(parent, _), key| {
        if is_name(key) {
            (format!("{parent}.{key}"), format!("has({parent}.{key})"))
        } else {
            (format!("{parent}[{}]", json!(key)), format!("{} in {parent}", json!(key)))
        }
    })
}
