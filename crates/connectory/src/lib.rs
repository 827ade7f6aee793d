//! Turns an API definition into a managed MCP server.
