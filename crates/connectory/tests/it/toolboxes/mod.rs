//! Toolboxes and tool search.
