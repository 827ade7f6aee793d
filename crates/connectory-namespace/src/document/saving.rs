//! Whether a save may make something, replace something, or do either.

use crate::{Error, Result, Revision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saving {
    Create,
    Update,
    /// An update that is refused unless this is still the revision.
    UpdateFrom(Revision),
    CreateOrUpdate,
}

impl Saving {
    pub fn update(seen: Option<Revision>) -> Self {
        seen.map_or(Self::Update, Self::UpdateFrom)
    }

    pub(crate) fn is_update(self) -> bool {
        matches!(self, Self::Update | Self::UpdateFrom(_))
    }

    pub(crate) fn seen(self) -> Option<Revision> {
        match self {
            Self::UpdateFrom(revision) => Some(revision),
            _ => None,
        }
    }

    pub(crate) fn check(self, what: &str, name: &str, exists: bool) -> Result<()> {
        match (self, exists) {
            (Self::Create, true) => Err(Error::Conflict(format!(
                "The {what} `{name}` already exists. Update it, or choose another name."
            ))),
            (Self::Update | Self::UpdateFrom(_), false) => {
                Err(Error::NotFound(format!("Unknown {what} `{name}`.")))
            }
            _ => Ok(()),
        }
    }
}
