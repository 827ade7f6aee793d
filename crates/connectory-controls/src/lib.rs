//! What Connectory checks in a call's arguments, and does to its reply.
//!
//! These controls sit above every kind of connector and are written once. They are pure functions
//! of a schema, a manager's settings and JSON, with no store and no network. The price is that
//! they cannot know how leniently a service reads, so they refuse whatever a lenient one could
//! misread.

pub mod arguments;
mod decimal;
pub mod excerpt;
pub mod offer;
pub mod pins;
mod quote;
pub mod rules;
mod schema;
pub mod shape;
