//! Offline search over connectors and tools.
