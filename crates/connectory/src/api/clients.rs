//! OAuth clients, and what users have authorised.

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
}
