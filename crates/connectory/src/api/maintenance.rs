//! Backups and key rotation.

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
}
