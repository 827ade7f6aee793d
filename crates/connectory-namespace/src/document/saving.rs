//! Whether a save may make something, replace something, or do either.

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saving {
    Create,
    Update,
    CreateOrUpdate,
}

impl Saving {
    pub(crate) fn check(self, what: &str, name: &str, exists: bool) -> Result<()> {
        match (self, exists) {
            (Self::Create, true) => Err(Error::Conflict(format!(
                "The {what} `{name}` already exists. Update it, or choose another name."
            ))),
            (Self::Update, false) => Err(Error::NotFound(format!("Unknown {what} `{name}`."))),
            _ => Ok(()),
        }
    }
}
