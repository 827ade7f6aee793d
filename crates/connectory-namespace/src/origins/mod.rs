//! The origins that an admin trusts: for browser-based clients, and as places to return to.

use connectory_toolkit::Origin;

use crate::{Namespace, Result, settings};

const SETTING: &str = "origins";

impl Namespace {
    /// Whether an admin has listed the origin of `url`.
    pub async fn lists_origin(&self, url: &str) -> Result<bool> {
        let listed =
            settings::read::<Vec<Origin>>(&mut *self.store.reader().await?, SETTING).await?;
        Ok(Origin::of(url).is_some_and(|origin| listed.unwrap_or_default().contains(&origin)))
    }
}
