//! MCP messages and the differences between the protocol's revisions.
