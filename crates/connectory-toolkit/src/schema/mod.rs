//! Input schemas that every model API accepts, made from whatever a service declares.
//!
//! A [`Shape`] reads a declared schema, and a [`Builder`] writes it out without references and
//! within a size budget. Only well-known keywords are copied, and only when they are well formed.
//! Whatever is left out makes the schema looser than the service, never stricter. That schema is
//! the one that calls are checked against. Agents get a plainer one, [`InputSchema::listed`].

mod builder;
mod discriminator;
mod input;
mod listed;
pub mod reference;
mod shape;

pub use builder::{
    Builder, Detail, Dialect, MAX_SCHEMA_BYTES, OverBudget, Position, file, portable_schema,
};
pub use discriminator::Discriminator;
pub use input::InputSchema;
pub use shape::Shape;
