//! Running a namespace: its keys, its backups, and what can be seen of it from outside.

mod backup;
pub(crate) mod meters;
mod otlp;
mod request;
mod span;

pub(crate) use self::backup::remove_unfinished_copy;
pub use self::otlp::Collector;
pub(crate) use self::otlp::Exporter;
pub use self::request::{RequestScope, continue_trace};
pub use self::span::Span;
pub use crate::vault::{DataKey, Rekeyed, Rotated};
