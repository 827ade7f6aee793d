//! Importing and browsing connectors.
