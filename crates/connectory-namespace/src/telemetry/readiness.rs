//! Whether this replica can do its work, which includes recording a write.

use crate::Namespace;
use crate::store::failure::Failure;

impl Namespace {
    /// The error says what is wrong, in words that anyone may read.
    pub async fn check_ready(&self) -> Result<(), &'static str> {
        let failure = match self.store.check_reachable() {
            Ok(()) => self.audit.probe().await,
            Err(_) => Some(Failure::Away),
        };
        failure.map(Failure::describe).map_or(Ok(()), Err)
    }
}
