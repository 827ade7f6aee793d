//! Offline search over connectors and tools.
//!
//! Both indexes are immutable and in memory, and answer with positions in the sequence that they
//! were built from.

mod catalog;
mod tools;
mod words;

pub use catalog::{CatalogIndex, ConnectorText};
pub use tools::{ToolIndex, ToolText};
