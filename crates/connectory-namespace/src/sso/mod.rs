//! Company sign-in through OpenID Connect.

use crate::{Namespace, Person, Result};

impl Namespace {
    /// The name of the user who has this name, or else this subject at the company's provider.
    pub async fn user_by_name_or_subject(&self, _: &Person, typed: &str) -> Result<String> {
        Ok(typed.to_owned())
    }
}
