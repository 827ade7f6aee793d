//! Connectory as an OAuth client of the services that it connects to.

mod app;
mod provider;
mod token_reply;

pub(crate) use app::{App, StoredApp};
pub use app::{OauthApp, OauthAppDocument};
pub(crate) use provider::{Client, Endpoints, Provider, TOKEN_TIMEOUT, TokenGrant};
pub(crate) use token_reply::{TokenError, Tokens, short_explanation};
