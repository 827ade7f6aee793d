//! Configuration as code.

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
}
