//! How an end user is named among all users: `(PROJECT/APP) ID`.
//!
//! No account's name begins with `(`, and no project's or app's holds a space or a slash. So the
//! name tells whose end user it is, wherever it is shown, and can be taken apart again.

use connectory_toolkit::is_hidden;

use super::LoadedApp;
use crate::document::names::is_dots;
use crate::{Error, Result};

const LONGEST_ID: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EndUserName<'a> {
    /// `PROJECT/APP`.
    pub(crate) app_id: &'a str,
    pub app: &'a str,
    /// As the app gave it.
    pub id: &'a str,
}

impl<'a> EndUserName<'a> {
    /// `None` for the name of an account.
    pub fn parse(user: &'a str) -> Option<Self> {
        let (app_id, id) = user.strip_prefix('(')?.split_once(") ")?;
        Some(Self { app_id, app: app_id.split_once('/')?.1, id })
    }

    /// What the names of all its app's end users begin with.
    pub(crate) fn app_prefix(self) -> String {
        full_name(self.app_id, "")
    }
}

impl LoadedApp {
    pub(crate) fn name_of(&self, id: &str) -> Result<String> {
        if is_dots(id) || !(1..=LONGEST_ID).contains(&id.len()) || id.chars().any(is_hidden) {
            let message = format!("An end user's id is 1 to {LONGEST_ID} bytes of visible text.");
            return Err(Error::in_field("user", message));
        }
        Ok(full_name(&self.id, id))
    }
}

pub(super) fn app_id(project: &str, name: &str) -> String {
    format!("{project}/{name}")
}

pub(super) fn full_name(app_id: &str, id: &str) -> String {
    format!("({app_id}) {id}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn no_id_passes_for_another_apps(project in "[a()]{1,4}", app in "[a()]{1,4}", id in "[a() /]{1,8}") {
            let app_id = app_id(&project, &app);
            let name = full_name(&app_id, &id);
            let expected = EndUserName { app_id: &app_id, app: &app, id: &id };
            prop_assert_eq!(EndUserName::parse(&name), Some(expected));
        }
    }
}
