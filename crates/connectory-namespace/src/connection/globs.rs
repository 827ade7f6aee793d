//! From a document's list of names and globs to one entry per selected action.

use std::collections::HashSet;

use connectory_toolkit::ActionSummary;
use globset::Glob;

use super::ActionEntry;
use crate::{Error, Result};

/// Names are left for the connector to judge, since it knows why one cannot be selected.
/// An entry that names an action wins over any glob that matches it, and an earlier glob over a
/// later one.
pub(super) fn expand(
    entries: &[ActionEntry],
    offered: &[ActionSummary],
) -> Result<Vec<ActionEntry>> {
    let known: HashSet<&str> = offered.iter().map(|action| action.name.as_str()).collect();
    let is_glob = |name: &str| !known.contains(name) && name.contains(['*', '?', '[', '{']);
    let mut taken = HashSet::new();
    for name in entries.iter().map(|entry| entry.name.as_str()).filter(|name| !is_glob(name)) {
        if !taken.insert(name) {
            return Err(Error::in_field("actions", format!("`{name}` is selected twice.")));
        }
    }

    let mut expanded = Vec::new();
    for entry in entries {
        if !is_glob(&entry.name) {
            expanded.push(entry.clone());
            continue;
        }
        let glob = Glob::new(&entry.name).map_err(|error| Error::in_field("actions", error))?;
        let glob = glob.compile_matcher();
        let mut matches =
            offered.iter().filter(|it| it.runnable && glob.is_match(&it.name)).peekable();
        if matches.peek().is_none() {
            let message = format!("`{}` matches no action that can run.", entry.name);
            return Err(Error::in_field("actions", message));
        }
        let fresh = matches.filter(|action| taken.insert(&action.name));
        expanded.extend(fresh.map(|it| ActionEntry { name: it.name.clone(), ..entry.clone() }));
    }
    Ok(expanded)
}
