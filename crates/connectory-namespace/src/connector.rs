//! The three kinds of connector, behind the few questions that a connection asks of one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use connectory_azure::Arm;
use connectory_openapi::{Definition, Source};
use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, AuthKind, AuthScheme, Binding, Effect, KeyPlace,
    OauthProvider, Origin, unknown,
};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};
use connectory_remote::{self as remote, Discovered, RemoteTool};

pub(crate) const AZURE: &str = "azure";
pub(crate) const REMOTE: &str = "mcp";
/// The connectors that are code rather than definitions.
pub(crate) const NATIVE: [&str; 2] = [AZURE, REMOTE];

#[derive(Clone)]
pub(crate) enum Connector {
    Definition(Arc<Definition>),
    Azure,
    Remote(Arc<Remote>),
}

/// What has been learnt about a remote MCP server, which agents see in place of its present self.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Remote {
    /// `None` until someone has had a grant to ask the server with.
    pub(crate) tools: Option<Vec<RemoteTool>>,
    pub(crate) discovered: Option<Discovered>,
    /// The OAuth client that Connectory registered for itself.
    pub(crate) client_id: Option<String>,
}

/// A connector as it is stored. A definition stays in its public format, which no release of ours
/// can outdate.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StoredConnector<S = Source> {
    Definition(S),
    Azure,
    Remote(Box<Remote>),
}

/// A connector with a connection's address, settings and way of authenticating filled in.
pub(crate) enum Bound<'a> {
    Definition(Box<connectory_openapi::Bound<'a>>),
    Azure(Box<Arm>),
    Remote(Arc<remote::Server>, &'a Remote),
}

impl Connector {
    pub(crate) fn from_basis(basis: StoredConnector) -> Result<Self> {
        Ok(match basis {
            StoredConnector::Definition(source) => Self::Definition(Arc::new(
                Definition::new(source).map_err(|error| Error::Corrupt(error.to_string()))?,
            )),
            StoredConnector::Azure => Self::Azure,
            StoredConnector::Remote(remote) => Self::Remote(remote.into()),
        })
    }

    pub(crate) fn whole(&self) -> StoredConnector<&Source> {
        match self {
            Self::Definition(definition) => StoredConnector::Definition(definition.source()),
            Self::Azure => StoredConnector::Azure,
            Self::Remote(remote) => StoredConnector::Remote(Remote::clone(remote).into()),
        }
    }

    /// Only what these actions need, so that a connection loads fast and never changes unasked.
    pub(crate) fn excerpt(&self, actions: &[&str]) -> StoredConnector {
        match self {
            Self::Definition(definition) => {
                StoredConnector::Definition(definition.excerpt(actions))
            }
            Self::Azure => StoredConnector::Azure,
            Self::Remote(remote) => {
                let mut remote = Remote::clone(remote);
                if let Some(tools) = &mut remote.tools {
                    tools.retain(|tool| actions.contains(&tool.name.as_str()));
                }
                StoredConnector::Remote(remote.into())
            }
        }
    }

    /// The preferred scheme comes first.
    pub(crate) fn auth(&self) -> Vec<AuthScheme> {
        match self {
            Self::Definition(definition) => definition.auth().to_vec(),
            Self::Azure => connectory_azure::auth(),
            Self::Remote(remote) => {
                let mut kinds = AuthKind::ALL;
                if remote.discovered.is_some() {
                    kinds.sort_by_key(|kind| *kind != AuthKind::Oauth2);
                }
                kinds.map(AuthScheme::plain).to_vec()
            }
        }
    }

    pub(crate) fn actions(&self) -> Vec<ActionSummary> {
        match self {
            Self::Definition(definition) => definition.actions(),
            Self::Azure => Arm::configure(AuthKind::Oauth2, &BTreeMap::new(), None)
                .iter()
                .flat_map(Arm::actions)
                .map(|action| summary(&action.tool().name, &*action))
                .collect(),
            Self::Remote(remote) => remote.tools.iter().flatten().map(remote_summary).collect(),
        }
    }

    pub(crate) fn lookups(&self) -> Vec<ActionSummary> {
        match self {
            Self::Definition(definition) => definition.lookups(),
            Self::Azure | Self::Remote(_) => Vec::new(),
        }
    }

    /// False for a remote server whose tools nobody could list yet.
    pub(crate) fn knows_its_actions(&self) -> bool {
        !matches!(self, Self::Remote(remote) if remote.tools.is_none())
    }

    pub(crate) fn bind(&self, binding: &Binding) -> Result<Bound<'_>> {
        let base_url = binding.base_url.as_deref();
        Ok(match self {
            Self::Definition(definition) => {
                Bound::Definition(Box::new(definition.bind(binding).map_err(invalid)?))
            }
            Self::Azure => Bound::Azure(Box::new(
                Arm::configure(binding.scheme.kind, &binding.settings, base_url)
                    .map_err(invalid)?,
            )),
            Self::Remote(remote) => Bound::Remote(remote_server(binding)?, remote),
        })
    }
}

impl Bound<'_> {
    /// Where any of the connector's actions may send a credential, selected or not.
    pub(crate) fn origins(&self) -> BTreeSet<Origin> {
        match self {
            Self::Definition(bound) => bound.origins().clone(),
            Self::Azure(arm) => [arm.origin().clone()].into(),
            Self::Remote(server, _) => [server.origin().clone()].into(),
        }
    }

    pub(crate) fn oauth(&self) -> Option<&OauthProvider> {
        match self {
            Self::Definition(bound) => bound.oauth(),
            Self::Azure(arm) => Some(arm.oauth()),
            Self::Remote(..) => self.discovered().map(|discovered| &discovered.provider),
        }
    }

    pub(crate) fn discovered(&self) -> Option<&Discovered> {
        match self {
            Self::Remote(_, remote) => remote.discovered.as_ref(),
            Self::Definition(_) | Self::Azure(_) => None,
        }
    }

    /// The action, and any further origins that the manager's pins choose for it.
    pub(crate) fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<(Arc<dyn Action>, BTreeSet<Origin>), String> {
        let found = match self {
            Self::Definition(bound) => {
                let action = bound.compile(name, options).map_err(|error| error.to_string())?;
                let origins = action.origins().clone();
                return Ok((Arc::new(action), origins));
            }
            _ if !options.slashes.is_empty() => {
                return Err(format!("`{name}` has no path arguments, so `slashes` means nothing."));
            }
            Self::Azure(arm) => {
                let actions = arm.actions_within(&options.choices);
                let names = actions.iter().map(|action| &action.tool().name);
                let found = actions.iter().find(|action| action.tool().name == name);
                found.cloned().ok_or_else(|| unknown("action", name, names))?
            }
            Self::Remote(server, remote) => {
                let tools = || remote.tools.iter().flatten();
                let found = tools().find(|tool| tool.name == name);
                let names = tools().map(|tool| &tool.name);
                server.action(found.ok_or_else(|| unknown("action", name, names))?)
            }
        };
        Ok((found, BTreeSet::new()))
    }
}

pub(crate) fn remote_endpoint(base_url: Option<&str>) -> Result<&str> {
    base_url.ok_or_else(|| Error::in_field("base_url", "Give the remote MCP server's URL."))
}

pub(crate) fn remote_server(binding: &Binding) -> Result<Arc<remote::Server>> {
    if !binding.settings.is_empty() {
        return Err(Error::in_field("settings", "A remote MCP server has no settings."));
    }
    let header = match &binding.api_key_place {
        Some(KeyPlace::Header(name)) => Some(name.as_str()),
        Some(KeyPlace::Query(_)) => {
            return Err(Error::in_field("auth.query", "MCP sends no credential in a query."));
        }
        None => None,
    };
    let endpoint = remote_endpoint(binding.base_url.as_deref())?;
    remote::Server::new(endpoint, binding.scheme.kind, header).map_err(invalid)
}

fn summary(name: &str, action: &dyn Action) -> ActionSummary {
    let (tool, hints) = (action.tool(), action.hints());
    ActionSummary {
        name: name.to_owned(),
        title: tool.title.clone(),
        description: tool.description.clone(),
        effect: tool.effect,
        runnable: true,
        reason: None,
        method: hints.method.clone(),
        path: hints.path.clone(),
    }
}

fn remote_summary(tool: &RemoteTool) -> ActionSummary {
    ActionSummary {
        name: tool.name.clone(),
        title: tool.title.clone().unwrap_or_default(),
        description: tool.description.clone(),
        effect: if tool.destructive_hint { Effect::Destructive } else { Effect::Write },
        runnable: true,
        reason: None,
        method: String::new(),
        path: String::new(),
    }
}

fn invalid(error: impl std::fmt::Display) -> Error {
    Error::invalid(error.to_string())
}
