//! Company sign-in.

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
}
