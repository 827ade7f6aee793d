//! The Azure toolkit over MCP.

mod credentials;
mod estate;
mod on_call;
