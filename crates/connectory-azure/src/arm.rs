//! One Azure Resource Manager endpoint, and the tools that share it.

use std::collections::BTreeMap;
use std::sync::Arc;

use connectory_toolkit::{Action, AuthKind, OauthProvider, Origin};
use serde_json::Value;

use crate::activity::ListActivityLog;
use crate::api_version::Versions;
use crate::cloud::{ConfigError, endpoints};
use crate::confinement::Confinement;
use crate::inventory::{ListResourceGroups, ListResources, ListSubscriptions};
use crate::logs::QueryLogs;
use crate::metrics::GetMetrics;
use crate::operation::bind;
use crate::resource::GetResource;
use crate::restart::RestartResource;
use crate::tag::TagResource;

/// An ARM endpoint. Its clones and its actions share one cache of api-versions.
#[derive(Clone, Debug)]
pub struct Arm(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    base: String,
    origin: Origin,
    oauth: OauthProvider,
    versions: Versions,
}

impl Arm {
    /// The settings are `tenant` and `cloud`. `base_url` replaces the cloud's ARM endpoint, but
    /// not its scope. Client credentials without a tenant leave the token URL to the caller.
    pub fn configure(
        kind: AuthKind,
        settings: &BTreeMap<String, String>,
        base_url: Option<&str>,
    ) -> Result<Self, ConfigError> {
        let (base, oauth) = endpoints(kind, settings, base_url)?;
        let origin = Origin::of(&base).ok_or(ConfigError::BaseUrl)?;
        Ok(Self(Arc::new(Shared { base, origin, oauth, versions: Versions::default() })))
    }

    /// The only place that a token is sent.
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// Where tokens for this endpoint come from.
    pub fn oauth(&self) -> &OauthProvider {
        &self.0.oauth
    }

    /// The seven reads, then the two writes.
    pub fn actions(&self) -> Vec<Arc<dyn Action>> {
        self.actions_within(&BTreeMap::new())
    }

    /// For a host that permits only these values for some arguments. Those of `subscriptionId`
    /// and `resourceGroup` then also confine every `resourceId` and `workspaceId`.
    pub(crate) fn actions_within(
        &self,
        permitted: &BTreeMap<String, Vec<Value>>,
    ) -> Vec<Arc<dyn Action>> {
        let within = &Confinement(permitted.clone());
        vec![
            bind::<ListSubscriptions>(self, within),
            bind::<ListResourceGroups>(self, within),
            bind::<ListResources>(self, within),
            bind::<GetResource>(self, within),
            bind::<QueryLogs>(self, within),
            bind::<GetMetrics>(self, within),
            bind::<ListActivityLog>(self, within),
            bind::<TagResource>(self, within),
            bind::<RestartResource>(self, within),
        ]
    }

    pub(crate) fn base(&self) -> &str {
        &self.0.base
    }

    pub(crate) fn versions(&self) -> &Versions {
        &self.0.versions
    }
}
