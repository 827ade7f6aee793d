//! Turns Swagger, OpenAPI and Power Platform definitions into tools and HTTP requests.
//!
//! Nothing here does I/O. The work goes in stages, each done less often than the next, so that a
//! call only fills in what was worked out before it:
//!
//! 1. `definition` indexes the operations of a document ([`Definition::new`]).
//! 2. `binding` applies a connection's settings, which fixes where credentials may go
//!    ([`Definition::bind`]).
//! 3. `plan` folds one action's parameters, credential and policies into a request with holes, and
//!    `schema` describes the holes to a model ([`Bound::compile`]).
//! 4. `call` fills them with a call's arguments, and reads the reply ([`HttpAction`]).
//!
//! `power_platform` holds what that dialect adds to each stage, and `translate` the extensions that
//! spare a model base64, MIME and rich-text trees.

mod binding;
mod call;
mod connector;
mod definition;
mod error;
mod plan;
mod power_platform;
mod schema;
mod translate;

pub use binding::Bound;
pub use call::action::HttpAction;
pub use definition::location::resolve_servers;
pub use definition::{Definition, Source};
pub use error::{BindError, CompileError, DefinitionError};
