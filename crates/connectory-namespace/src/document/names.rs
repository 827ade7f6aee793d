//! Which names people may give to things.

use connectory_toolkit::is_hidden;

use crate::{Error, Result};

const LONGEST_NAME: usize = 79;
const LONGEST_USER_NAME: usize = 254;

/// Projects, connectors, connections and toolboxes have names that stand in a URL as they are.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let fits = (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.()-".contains(&byte))
        && !is_dots(name);
    if fits {
        return Ok(());
    }
    Err(Error::in_field(
        "name",
        format!("A {what}'s name is 1 to {LONGEST_NAME} letters, digits or `_.()-`."),
    ))
}

/// Users have whatever names their company gave them, as long as people can see all of it.
pub(crate) fn check_user_name(name: &str) -> Result<()> {
    let fits = (1..=LONGEST_USER_NAME).contains(&name.len())
        && name.trim() == name
        && !name.chars().any(is_hidden)
        && !name.starts_with('(')
        && !is_dots(name);
    if fits {
        return Ok(());
    }
    Err(Error::in_field(
        "name",
        format!(
            "A user's name is 1 to {LONGEST_USER_NAME} bytes of visible text that does not start \
             with `(` or start or end with a space."
        ),
    ))
}

/// URL libraries collapse such a path segment.
pub(crate) fn is_dots(name: &str) -> bool {
    matches!(name, "." | "..")
}
