//! The vocabulary that Connectory's connectors share.
//!
//! Each kind of connector implements [`Connector`], and through it supplies [`Action`]s. Whatever
//! governs them (pins, approval, audit, shaping, search) is written once, against this crate. A
//! connector gets no store and no network of its own, only an [`Upstream`] for the length of a
//! call. That costs it some freedom, and means that it cannot go round the host's checks.

mod about;
mod action;
mod auth;
mod binding;
mod connector;
mod credential;
mod credential_header;
mod discovery;
mod error;
mod file;
pub mod lenient;
mod names;
mod nearest;
mod origin;
mod outline;
mod progress;
pub mod prose;
mod protection;
mod question;
mod reply;
pub mod schema;
mod state;
mod tool;
mod transport;
mod upstream;
mod visible;

pub use about::About;
pub use action::{Action, Arguments, Preview};
pub use auth::{
    AuthKind, AuthScheme, ClientAuth, Field, GrantAddress, OauthEndpoint, OauthProvider,
};
pub use binding::{ActionOptions, Binding, KeyPlace, Statement};
pub use connector::{
    AddressPrompt, BoundConnector, Capabilities, Connector, ConnectorError, Probe, StoredConnector,
};
pub use credential::{Credential, CredentialRefresher, CredentialResolver, MASK};
pub use credential_header::CredentialHeader;
pub use discovery::{
    DiscoveredProvider, DiscoveredTool, Discovery, Findings, ProviderQuery, RegisteredClient,
};
pub use error::{ErrorCode, ToolError};
pub use file::{HANDLE_PREFIX, Original, StreamedBody};
pub use names::{argument_name, distinct_tool_name, identifier, numbered, tool_name};
pub use nearest::{nearest, unknown};
pub use origin::{Origin, http_url, is_loopback};
pub use outline::{ParameterOutline, Trigger};
pub use progress::{Progress, ProgressSink};
pub use protection::Protection;
pub use question::{Capability, Question, Round};
pub use reply::{Content, Reply};
pub use schema::InputSchema;
pub use state::ConnectionState;
pub use tool::{ActionSummary, Effect, Hints, Tool};
pub use transport::{
    Body, Dialer, Meter, Received, Request, TcpConnection, TlsTrust, Transport, TransportError,
    UrlSecrets, body, is_write, receive,
};
pub use upstream::{Answer, Exchange, Upstream, asked_wait, failure_code, refusal, retry_after};
pub use visible::{abridged, is_hidden, visible};
