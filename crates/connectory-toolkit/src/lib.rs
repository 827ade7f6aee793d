//! The vocabulary that Connectory's connectors share.
//!
//! A definition, a native toolkit and a remote MCP server each supply [`Action`]s. Whatever calls
//! them (approval, pinning, audit, shaping, search) is written once, against this crate.

mod action;
mod auth;
mod binding;
mod credential;
mod error;
pub mod lenient;
mod names;
mod nearest;
mod origin;
mod progress;
pub mod prose;
mod question;
mod reply;
pub mod schema;
mod tool;
mod transport;
mod upstream;
mod visible;

pub use action::{Action, Arguments};
pub use auth::{AuthKind, AuthScheme, ClientAuth, Field, OauthEndpoint, OauthProvider};
pub use binding::{ActionOptions, Binding, KeyPlace};
pub use credential::{Credential, CredentialRefresher, CredentialResolver, MASK};
pub use error::{ErrorCode, ToolError};
pub use names::{argument_name, distinct_tool_name, identifier, numbered, tool_name};
pub use nearest::{nearest, unknown};
pub use origin::{Origin, is_loopback};
pub use progress::{Progress, ProgressSink};
pub use question::{Capability, Question, Round};
pub use reply::{Content, Reply};
pub use schema::InputSchema;
pub use tool::{ActionSummary, Effect, Hints, Tool};
pub use transport::{
    Body, Dialer, Received, Request, TcpConnection, TlsTrust, Transport, TransportError,
    UrlSecrets, body, is_write, receive,
};
pub use upstream::{Answer, Exchange, Upstream, retry_after};
pub use visible::{abridged, is_hidden, visible};
