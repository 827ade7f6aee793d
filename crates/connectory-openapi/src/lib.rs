//! Turns Swagger, OpenAPI and Power Platform definitions into tools and HTTP requests.
//!
//! Nothing here does I/O. The work goes in four steps, each done less often than the next:
//!
//! 1. [`document::read`] and [`Definition::new`] index a definition's operations.
//! 2. [`Definition::bind`] applies a connection's settings, which fixes where credentials may go.
//! 3. [`Bound::compile`] makes one action's tool, and folds its parameters, credential and policies
//!    into a plan.
//! 4. [`HttpAction`] fills that plan with a call's arguments, and reads the reply.

mod about;
mod action;
mod binding;
mod body;
mod charset;
mod connection_parameters;
mod definition;
pub mod document;
mod effect;
mod error;
mod excerpt;
mod expression;
mod hidden;
mod identity_provider;
mod input;
mod json;
mod lenient;
mod media;
mod multipart;
mod names;
mod operation;
mod outline;
mod parameter;
mod payload;
mod plan;
mod policy;
mod prose;
mod reference;
mod reply;
mod request;
mod responses;
mod schema;
mod security;
mod server;
mod settings;
mod shape;
mod style;
mod template;
mod yaml;

pub use about::About;
pub use action::HttpAction;
pub use binding::Bound;
pub use definition::{Definition, Source};
pub use document::DocumentError;
pub use error::{BindError, CompileError, DefinitionError};
pub use outline::{ParameterOutline, Trigger};
pub use schema::{MAX_SCHEMA_BYTES, portable_schema};
