//! What a request presented. It can only narrow what its principal may do.

use std::sync::Arc;

use crate::app::LoadedApp;
use crate::identity::Rate;
use crate::vault::token::HashedToken;
use crate::{Error, Result, ServerName};

#[derive(Debug)]
pub(crate) enum CallerCredential {
    /// `server` is the only one that the key is for.
    AgentKey {
        id: String,
        server: Option<ServerName>,
    },
    /// An OAuth client's. `id` is that of the user's authorisation, so it outlasts a refresh.
    AccessToken {
        id: String,
        server: ServerName,
    },
    ApiKey {
        id: String,
    },
    /// The app speaks, for itself or for an end user. `id` is its key's, or `browser` at consent.
    AppKey {
        id: String,
        app: Arc<LoadedApp>,
    },
    /// An end user's agent. `rate` is shared with their other tokens.
    AppToken {
        server: ServerName,
        app: Arc<LoadedApp>,
        rate: Arc<Rate>,
    },
    SignIn(HashedToken),
    /// The server's own process, which can read the store anyway.
    Host,
}

impl CallerCredential {
    /// How the audit names it.
    pub(super) fn label(&self) -> &str {
        match self {
            Self::AgentKey { id, .. }
            | Self::AccessToken { id, .. }
            | Self::ApiKey { id }
            | Self::AppKey { id, .. } => id,
            Self::AppToken { .. } => "app",
            Self::SignIn(_) => "browser",
            Self::Host => "server",
        }
    }

    pub(super) fn is_for_agents(&self) -> bool {
        matches!(self, Self::AgentKey { .. } | Self::AccessToken { .. } | Self::AppToken { .. })
    }

    /// The only server that takes it, if it is so limited.
    pub(crate) fn only_server(&self) -> Option<&ServerName> {
        match self {
            Self::AgentKey { server, .. } => server.as_ref(),
            Self::AccessToken { server, .. } | Self::AppToken { server, .. } => Some(server),
            _ => None,
        }
    }
}

pub(super) fn only_for(server: &ServerName) -> Error {
    Error::Unauthenticated(format!("This credential is only for {}.", server.path()))
}

/// The server that a credential's row names by its path.
pub(crate) fn stored_server(path: &str) -> Result<ServerName> {
    ServerName::from_path(path).ok_or_else(|| Error::Corrupt(format!("{path} is no MCP URL")))
}
