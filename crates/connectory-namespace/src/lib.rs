//! Connectory's logic: catalog, connections, toolboxes, identity, vault, consent, approvals, audit,
//! store, egress and the call pipeline.
//!
//! Everything is a method of [`Namespace`] that checks its caller's role itself, so the REST API,
//! the portal and `apply` cannot differ in what they permit. Start reading at `call`.

mod approval;
mod arguments;
mod audit;
pub mod authorization;
mod cache;
mod call;
mod catalog;
mod changes;
mod clock;
pub mod configuration;
mod connection;
mod connector;
mod consent;
mod diff;
pub mod document;
mod edit;
mod egress;
mod error;
mod grant;
mod identity;
pub mod maintenance;
mod names;
mod namespace;
mod oauth;
pub mod origins;
mod pins;
mod private_file;
mod remote;
mod saving;
mod server;
mod settings;
mod shape;
pub mod source;
pub mod sso;
mod store;
mod token;
mod toolbox;
mod vault;
mod visible;
pub mod waiting;

pub use approval::{
    Approval, ApprovalFilter, ApprovalState, AskedCall, Decision, ShownRequest, Webhook,
    WebhookDocument,
};
pub use audit::{ActivityHour, AuditEntry, AuditFilter, Kind as AuditKind, LARGEST_AUDIT_PAGE};
pub use call::{Attendance, CallError};
pub use catalog::{
    ActionInputs, CatalogFilter, ConnectorDetail, ConnectorOutline, ConnectorSummary, Failure,
    Import, ImportOptions, ImportProgress, ImportReport, Imported, PUBLIC_CATALOG_URL, Updated,
};
pub use connection::{
    ActionEntry, AuthDocument, Connection, ConnectionDetail, ConnectionDocument, ConnectionTest,
    ConnectorUpdate, ConnectorVersion, Deleting, RequireApproval, Status,
};
pub use consent::{Callback, ConsentRequest, ConsentStep, Consented};
pub use diff::{ChangedTool, Difference, ToolDiff};
pub use egress::{EgressConfig, EgressError};
pub use error::{Error, Result};
pub use grant::GrantSummary;
pub use identity::{
    Caller, DEFAULT_PROJECT, FIRST_ADMIN, IssuedKey, Key, KeyKind, Link, Member, NewKey, NewUser,
    Person, Project, ProjectDocument, Role, SIGN_IN_LIFETIME, User,
};
pub use namespace::{Config, Namespace, StartError};
pub use oauth::{OauthApp, OauthAppDocument};
pub use private_file::write_private;
pub use remote::RemoteTool;
pub use saving::Saving;
pub use server::{Server, ServerKind, ServerName, ToolView};
pub use store::Database;
pub use token::PlainToken;
pub use toolbox::{Toolbox, ToolboxDetail, ToolboxDocument, ToolboxEntry, ToolboxVersion};
pub use visible::{abridged, visible};
