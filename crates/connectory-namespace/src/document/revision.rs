//! The name of one state of something that can be edited.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::vault::token;
use crate::{Error, Result};

/// Names what an editor saw. An edit that gives it is refused if that has changed since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(from = "String", into = "String")]
#[schema(value_type = String)]
pub struct Revision(u64);

impl Revision {
    /// What an editor saw of something that did not exist.
    pub const ABSENT: Self = Self(1);

    /// `parts` must differ between any two states that an editor would tell apart.
    pub(crate) fn of(parts: &[&str]) -> Self {
        token::digest(parts)[..16].to_owned().into()
    }

    /// For something that keeps no history, and so can only say what it is now.
    pub(crate) fn check(self, seen: Option<Self>, subject: &str, now: &str) -> Result<()> {
        if seen.is_some_and(|seen| seen != self) {
            return Err(Error::stale(subject, now));
        }
        Ok(())
    }
}

/// Text that was never a revision is one that nothing has.
impl From<String> for Revision {
    fn from(text: String) -> Self {
        Self(u64::from_str_radix(&text, 16).unwrap_or_default())
    }
}

impl From<Revision> for String {
    fn from(revision: Revision) -> Self {
        revision.to_string()
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
