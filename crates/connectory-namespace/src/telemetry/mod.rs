//! What can be seen of a running namespace from outside: its readiness, metrics and traces.
//!
//! None of it may slow a call down or show a secret. So labels are words of our own, spans exist
//! only when there is a collector, and whatever cannot be delivered is dropped and counted.

pub(crate) mod meters;
mod otlp;
mod readiness;
mod request;
mod span;

pub use self::otlp::Collector;
pub(crate) use self::otlp::Exporter;
pub use self::request::{RequestScope, continue_trace};
pub use self::span::Span;
