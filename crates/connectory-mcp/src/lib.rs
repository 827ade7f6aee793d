//! MCP messages and the differences between the protocol's revisions.
//!
//! A call should cost little more than copying its bytes, so messages are read in place and written
//! without a tree. The price is that only tools over Streamable HTTP are covered, where an SDK has
//! the whole protocol. The crate does no I/O and keeps no state per client:
//! [`server::serve`] answers one POST, and [`client`] makes requests and reads their replies.

pub mod client;
pub mod header;
mod json;
mod message;
mod revision;
pub mod server;

pub use message::code;
pub use revision::Revision;

/// How a client or a server names itself.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Implementation<'a> {
    pub name: &'a str,
    pub version: &'a str,
}
