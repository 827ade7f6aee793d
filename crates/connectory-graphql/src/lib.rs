//! Turns a GraphQL schema into tools and requests.
//!
//! Each root field is an action, and so is each fixed operation. The text of an operation is
//! settled when a connection is saved, and a call's arguments travel only as variables. An agent
//! therefore cannot choose what comes back, which gives up GraphQL's freedom so that a manager's
//! pins, `select` and approval mean what they say.
//!
//! 1. `source` and `introspection` read a schema, and `service` lists its actions.
//! 2. `operation` writes one action's text, with `selection` for its fields and `variables` for
//!    its tool's schema.
//! 3. `endpoint` applies a connection's address and credential, `action` sends a call, and `reply`
//!    reads the answer.

mod action;
mod endpoint;
pub mod introspection;
mod operation;
mod reply;
mod selection;
mod service;
mod source;
mod syntax;
mod variables;

pub use service::Service;
pub use source::{FixedOperation, Source};

/// Why a schema or an operation cannot be used. It is fit to show to a manager.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GraphqlError(String);

impl GraphqlError {
    fn new(problem: impl AsRef<str>) -> Self {
        Self(connectory_toolkit::prose::line(problem.as_ref(), 500))
    }
}
