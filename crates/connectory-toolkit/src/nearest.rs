//! Suggestions for misspelt names.

/// No name is this long, and comparing costs the product of the lengths.
const LONGEST_NAME: usize = 256;

/// The known name that `typed` most likely meant, if any is close.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (similarity(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(score, _)| *score >= 0.5)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, name)| name)
}

/// A sentence such as ``Unknown action `lst`. Did you mean `list`?``.
pub fn unknown<S: AsRef<str>>(
    what: &str,
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    let shown = &typed[..typed.floor_char_boundary(LONGEST_NAME)];
    match nearest(typed, known) {
        Some(name) => format!("Unknown {what} `{shown}`. Did you mean `{}`?", name.as_ref()),
        None => format!("Unknown {what} `{shown}`."),
    }
}

fn similarity(typed: &str, name: &str) -> f64 {
    let by_edits = strsim::normalized_damerau_levenshtein(typed, name);
    let is_part =
        typed.len().min(name.len()) >= 3 && (name.contains(typed) || typed.contains(name));
    if is_part { 0.5 + by_edits / 2.0 } else { by_edits }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_a_close_name() {
        let known = ["owner", "repo", "repository_id"];
        assert_eq!(nearest("onwer", known), Some("owner"));
        assert_eq!(nearest("REPO", known), Some("repo"));
        assert_eq!(nearest("repository", known), Some("repository_id"));
        assert_eq!(unknown("argument", "colour", known), "Unknown argument `colour`.");
    }
}
