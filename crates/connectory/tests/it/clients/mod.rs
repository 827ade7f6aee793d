//! MCP clients: revisions, SDKs, elicitation and stdio.
