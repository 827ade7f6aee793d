//! Foundry's REST flow, translated onto the namespace.

use axum::Router;
use connectory_namespace::Namespace;

pub(crate) fn router() -> Router<Namespace> {
    Router::new()
}
