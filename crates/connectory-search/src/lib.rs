//! Offline search over connectors and tools.
//!
//! Tool search aims to return every tool that a request needs, and not only its best match. It goes
//! by words, a few tables of English and the ids that tools pass to each other. So it needs no model
//! and no download, and in return it misses an outcome that shares no word with its tools.
//!
//! Both indexes are immutable and in memory, and answer with positions in the sequence that they
//! were built from.

mod catalog;
mod chain;
mod chance;
mod focus;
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
