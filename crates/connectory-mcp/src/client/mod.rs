//! The client's side: what to send in each revision, and how to read what comes back.
//!
//! A client of its own asks [`Session::stateless`] to [`discover`](Method::Discover) the server,
//! and failing that has [`Session::default`] [`initialize`](Method::Initialize). A relay of
//! someone else's messages needs only [`Relayed`], [`Session::headers_for`],
//! [`Session::observe`] and [`ReplyReader`].

mod incoming;
mod mirror;
mod reader;
mod relayed;
mod session;

pub use incoming::{CallResult, ContentItem, Incoming, RpcError, ToolPage, offers_stateless};
pub use mirror::{MirrorError, Mirrored};
pub use reader::{ReplyError, ReplyReader, Resumption};
pub use relayed::Relayed;
pub use session::{Input, Method, Session};

/// A request whose URI and credential are still to be set.
pub type Outgoing = http::Request<bytes::Bytes>;
