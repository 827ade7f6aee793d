//! Running a namespace: its keys, its backups, and what can be seen of it from outside.

pub(crate) mod meters;
mod otlp;
mod readiness;
mod request;
mod span;

pub use self::otlp::Collector;
pub(crate) use self::otlp::Exporter;
pub use self::request::{RequestScope, continue_trace};
pub use self::span::Span;
