//! MCP messages and the differences between the protocol's revisions.
//!
//! The crate does no I/O and keeps no state per client. It covers tools over Streamable HTTP:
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
