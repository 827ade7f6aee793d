//! The Azure toolkit over MCP.
