//! Offline search over connectors and tools.
//!
//! Both indexes are immutable and in memory, and answer with positions in the sequence that they
//! were built from.

mod catalog;
mod chain;
mod chance;
mod glossary;
mod implications;
mod links;
mod outline;
mod relevance;
mod request;
mod tools;
mod vocabulary;
mod words;

pub use catalog::{CatalogIndex, ConnectorText};
pub use tools::{ToolIndex, ToolText};
