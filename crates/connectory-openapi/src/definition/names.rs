//! Names that a definition lacks, and comparing those that it has.

use connectory_toolkit::identifier;

/// A name for an operation without an id: `get_users_by_id`.
pub(crate) fn derived(method: &str, path: &str) -> String {
    let words = format!("{} {}", method.to_ascii_lowercase(), path.replace('{', " by "));
    identifier(&words)
}

/// For comparing names that differ only in case and punctuation: `API Key` and `api_key`.
pub(crate) fn folded(name: &str) -> String {
    let mut folded = name.to_ascii_lowercase();
    folded.retain(|c| c.is_ascii_alphanumeric());
    folded
}

/// In any letter case.
pub(crate) fn is_among(names: &[impl AsRef<str>], name: &str) -> bool {
    names.iter().any(|known| known.as_ref().eq_ignore_ascii_case(name))
}
