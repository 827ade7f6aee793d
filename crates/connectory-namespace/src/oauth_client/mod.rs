//! Connectory as an OAuth client of the services that it connects to.
//!
//! Providers depart from the standard in many small ways. Each departure is a field that a connector
//! declares, not a branch for one vendor, so that a new service needs no code here.

mod address;
mod app;
mod provider;
mod revocation;
mod token_reply;

pub(crate) use address::permitted_origins;
pub use app::{OauthApp, OauthAppDocument};
pub(crate) use app::{StoredOauthApp, UnsealedOauthApp};
pub(crate) use provider::{Client, Endpoints, Provider, TOKEN_TIMEOUT, TokenGrant};
pub(crate) use token_reply::{TokenError, Tokens, short_explanation};
