//! Remote MCP servers.
