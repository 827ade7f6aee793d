//! Connectors' names, which depend on what a source and the catalog hold, and never on order.

use std::collections::{HashMap, HashSet};

use deunicode::deunicode;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{BuiltIn, Found, SourceError, Tier, built_in, formats, tree};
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
        .and_then(|document| reduced(formats::title(document)?, "-"))
        .or_else(|| reduced(tree::stem(path), "-"))
        .unwrap_or_else(|| NAMELESS.to_owned())
}

/// The id that APIs.guru's directory gives a definition, such as `googleapis-com-drive`. Titles
/// there repeat by the hundred, and ids never do.
pub(super) fn in_directory(document: &Value) -> Option<String> {
    let part = |key| document["info"][key].as_str();
    let id = format!("{} {}", part("x-providerName")?, part("x-serviceName").unwrap_or_default());
    let name = reduced(&id, "-")?;
    let is_cut = name.len() >= LONGEST - 1;
    Some(if is_cut { with_suffix(&name, &format!("-{}", mark(&id))) } else { name })
}

fn mark(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..3])
}

/// Documents that share a title each add the words of their own path that the others lack.
pub(super) fn tell_apart(documents: &mut [Found]) {
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    for found in documents {
        namesakes.entry((found.tier, found.name.clone())).or_default().push(found);
    }
    let words = |found: &Found| {
        let path = found.place.rsplit_once('.').map_or(&*found.place, |(before, _)| before);
        Vec::from_iter(path.split('/').map(str::to_owned))
    };
    for group in namesakes.into_values().filter(|group| group.len() > 1) {
        let paths = Vec::from_iter(group.iter().map(|found| words(found)));
        let mut shared = HashSet::<_>::from_iter(&paths[0]);
        paths.iter().for_each(|path| shared.retain(|word| path.contains(word)));
        for (found, path) in group.into_iter().zip(&paths) {
            let own = Vec::from_iter(path.iter().filter(|word| !shared.contains(word)).cloned());
            if let Some(own) = reduced(&own.join(" "), "-") {
                let end = own[own.len().saturating_sub(LONGEST / 2)..].trim_start_matches('-');
                found.name = with_suffix(&found.name, &format!("-{end}"));
            }
        }
    }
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
