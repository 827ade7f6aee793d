//! What an operator can see from outside: metrics, traces and readiness.
//!
//! None of it may slow a call or fail one. So spans are made only when there is a collector, and are
//! dropped when it cannot keep up. The audit, which must be whole, is apart from this.

pub(crate) mod meters;
mod otlp;
mod readiness;
mod request;
mod span;

pub use self::meters::start_counters;
pub use self::otlp::Collector;
pub(crate) use self::otlp::Exporter;
pub use self::request::{RequestScope, continue_trace};
pub use self::span::Span;
