//! Names that every model API accepts, made from a service's own.

use sha2::{Digest, Sha256};

const LONGEST_TOOL: usize = 48;
const LONGEST_ARGUMENT: usize = 64;
const MARK_BYTES: usize = 3;

/// The operation id itself if it is a valid tool name. Any other is cleaned and shortened.
pub fn tool_name(operation_id: &str) -> String {
    cleaned(operation_id, &['_', '-'], LONGEST_TOOL, "action")
}

/// For an operation whose [`tool_name`] is another's.
pub fn distinct_tool_name(operation_id: &str) -> String {
    marked(&tool_name(operation_id), operation_id, LONGEST_TOOL)
}

/// The declared name itself if every model API accepts it. Any other is cleaned and shortened.
pub fn argument_name(declared: &str) -> String {
    cleaned(declared, &['_'], LONGEST_ARGUMENT, "argument")
}

/// `name`, or else the first of `name_2`, `name_3`, … that is free, counting on from `number`.
pub fn numbered(name: &str, number: &mut usize, taken: impl Fn(&str) -> bool) -> String {
    let mut candidate = name.to_owned();
    while taken(&candidate) {
        *number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}

/// Words joined by underscores, however many.
pub fn identifier(words: &str) -> String {
    cleaned(words, &['_'], usize::MAX, "action")
}

fn cleaned(name: &str, punctuation: &[char], limit: usize, fallback: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(&c);
    if (1..=limit).contains(&name.len()) && name.chars().all(is_safe) {
        return name.to_owned();
    }
    let ascii = deunicode::deunicode(name);
    let words: Vec<_> =
        ascii.split(|c| !is_safe(c) || c == '_').filter(|w| !w.is_empty()).collect();
    match words.join("_") {
        clean if clean.is_empty() => marked(fallback, name, limit),
        clean if clean.len() > limit => marked(&clean, name, limit),
        clean => clean,
    }
}

/// The start of `clean`, and a digest that tells `original` from others that start alike.
fn marked(clean: &str, original: &str, limit: usize) -> String {
    let start = &clean[..clean.len().min(limit - 2 * MARK_BYTES - 1)];
    let mark = hex::encode(&Sha256::digest(original)[..MARK_BYTES]);
    format!("{}_{mark}", start.trim_end_matches(['_', '-']))
}
