//! Connectors' names, which depend on what a source and the catalog hold, and never on order.

use std::collections::{HashMap, HashSet};

use deunicode::deunicode;
use serde_json::Value;

use super::{BuiltIn, Found, SourceError, Tier, built_in, tree};
use crate::catalog::native_names;

const LONGEST: usize = 64;
/// For a connector whose title and file name have no letter or digit.
const NAMELESS: &str = "connector";

/// Whether `name` belongs to a connector that every namespace has.
pub fn is_reserved(name: &str) -> bool {
    reserved().any(|reserved| reserved == name)
}

fn reserved() -> impl Iterator<Item = String> {
    let both = |connector: &BuiltIn| [connector.name.to_owned(), connector.second_name()];
    native_names().map(str::to_owned).chain(built_in().iter().flat_map(both))
}

/// Refuses a name that a person chose, unless it is fit for URLs and command lines.
pub fn check_name(name: &str) -> Result<(), SourceError> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_fit = name.len() <= LONGEST
        && name.starts_with(is_plain)
        && name.chars().all(|c| is_plain(c) || c == '-' || c == '_');
    if is_fit { Ok(()) } else { Err(SourceError::Name(name.to_owned())) }
}

/// Letters and digits only, as Power Platform's own names are.
pub(super) fn of_folder(folder: &str) -> String {
    reduced(folder, "").unwrap_or_else(|| NAMELESS.to_owned())
}

/// From the document's title or, failing that, from its file's name.
pub(super) fn of_document(document: Option<&Value>, path: &str) -> String {
    document
        .and_then(|document| reduced(document["info"]["title"].as_str()?, "-"))
        .or_else(|| reduced(tree::stem(path), "-"))
        .unwrap_or_else(|| NAMELESS.to_owned())
}

fn reduced(text: &str, separator: &str) -> Option<String> {
    let ascii = deunicode(text).to_ascii_lowercase();
    let words: Vec<_> =
        ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| with_suffix(&words.join(separator), ""))
}

fn with_suffix(name: &str, suffix: &str) -> String {
    let kept = &name[..name.len().min(LONGEST - suffix.len())];
    format!("{}{suffix}", kept.trim_end_matches('-'))
}

/// Makes the names distinct, and sorts by them. The most trusted claimant keeps a name; the others
/// add their tier to it, and then a number. So does one whose name the catalog has given to another
/// tier, unless it is `custom`: that may be the same connector, brought without its tier's folder.
pub(super) fn settle(found: &mut [Found], catalog: &HashMap<String, Tier>) {
    found.sort_by(|a, b| (a.tier, &a.place).cmp(&(b.tier, &b.place)));
    // A connector that was added before a built-in one took its name keeps the name.
    let mut taken: HashSet<_> = reserved().filter(|name| !catalog.contains_key(name)).collect();
    let mut claim = |name: &str, tier: Tier| {
        let is_anothers = catalog.get(name).is_some_and(|holder| holder.unrefined() != tier);
        (tier == Tier::Custom || !is_anothers) && taken.insert(name.to_owned())
    };
    let displaced: Vec<_> =
        found.iter_mut().filter(|found| !claim(&found.name, found.tier)).collect();
    let mut numbers = HashMap::new();
    for found in displaced {
        let mut name = with_suffix(&found.name, &format!("-{}", found.tier));
        let number = numbers.entry(name.clone()).or_insert(1);
        while !claim(&name, found.tier) {
            *number += 1;
            name = with_suffix(&found.name, &format!("-{}-{number}", found.tier));
        }
        found.name = name;
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
}
