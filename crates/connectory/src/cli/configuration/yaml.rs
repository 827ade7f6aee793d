//! JSON values as YAML. By hand, because serde's YAML writers pass a number through a float and
//! lose its digits.

use connectory_toolkit::visible;
use serde_json::Value;

/// What some version of YAML reads as other than text, in any letter case.
const WORDS: [&str; 12] =
    ["null", "true", "false", "yes", "no", "on", "off", "y", "n", "inf", "infinity", "nan"];
/// YAML looks 1,024 characters ahead for the colon of a key that no `?` announces.
const LONGEST_BARE_KEY: usize = 1000;

pub(super) fn write(value: &Value) -> String {
    let mut yaml = String::new();
    block(&mut yaml, value, 0);
    yaml
}

/// Continues the present line, which is already indented.
fn block(yaml: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(members) if has_lines(value) => {
            for (index, (key, member)) in members.iter().enumerate() {
                if index > 0 {
                    new_line(yaml, indent);
                }
                let key = scalar(key);
                if key.len() > LONGEST_BARE_KEY {
                    yaml.extend(["? ", &key]);
                    new_line(yaml, indent);
                } else {
                    yaml.push_str(&key);
                }
                yaml.push(':');
                if has_lines(member) {
                    new_line(yaml, indent + 2);
                } else {
                    yaml.push(' ');
                }
                block(yaml, member, indent + 2);
            }
        }
        Value::Array(items) if has_lines(value) => {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    new_line(yaml, indent);
                }
                yaml.push_str("- ");
                block(yaml, item, indent + 2);
            }
        }
        Value::String(text) => yaml.push_str(&scalar(text)),
        other => yaml.push_str(&other.to_string()),
    }
}

fn has_lines(value: &Value) -> bool {
    value.as_object().is_some_and(|it| !it.is_empty())
        || value.as_array().is_some_and(|it| !it.is_empty())
}

fn new_line(yaml: &mut String, indent: usize) {
    yaml.push('\n');
    yaml.extend(std::iter::repeat_n(' ', indent));
}

/// Bare only where that can mean nothing else.
fn scalar(text: &str) -> String {
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic() || "$/".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _-./:,()${}'".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_bare {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            _ if is_printable(character) => quoted.push(character),
            _ => quoted.extend([format!("\\U{:08x}", u32::from(character))]),
        }
    }
    quoted + "\""
}

fn is_printable(character: char) -> bool {
    match character {
        ' '..='~' => true,
        '\u{fffe}' | '\u{ffff}' => false,
        _ => visible(character.encode_utf8(&mut [0; 4])).starts_with(character),
    }
}
