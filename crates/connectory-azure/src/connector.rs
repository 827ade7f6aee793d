//! The tools as a connector, for a host that enforces approval itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, Arguments, AuthKind, AuthScheme, Binding, BoundConnector,
    ConnectionState, Connector, ConnectorError, OauthProvider, Origin, Probe, StoredConnector,
    Tool, unknown,
};

use crate::Arm;

pub struct Azure;

impl Azure {
    pub const KIND: &str = "azure";

    fn public_cloud() -> Arm {
        Arm::configure(AuthKind::Oauth2, &BTreeMap::new(), None).expect("it needs no settings")
    }
}

impl Connector for Azure {
    fn auth(&self) -> Vec<AuthScheme> {
        crate::auth()
    }

    fn actions(&self) -> Vec<ActionSummary> {
        Self::public_cloud().actions().iter().map(|action| ActionSummary::of(&**action)).collect()
    }

    fn probe(&self) -> Option<Probe> {
        Some(Probe { action: "azure_list_subscriptions".into(), arguments: Arguments::new() })
    }

    fn tool(&self, action: &str) -> Result<Tool, ConnectorError> {
        Ok(Self::public_cloud().action(action, &ActionOptions::default())?.tool().clone())
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::bare(Self::KIND)
    }

    fn bind(
        &self,
        binding: &Binding,
        _: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        let arm =
            Arm::configure(binding.scheme.kind, &binding.settings, binding.base_url.as_deref());
        Ok(Box::new(arm.map_err(ConnectorError::invalid)?))
    }
}

impl BoundConnector for Arm {
    fn origins(&self) -> BTreeSet<Origin> {
        [self.origin().clone()].into()
    }

    fn oauth(&self) -> Option<&OauthProvider> {
        Some(self.oauth())
    }

    fn missing_oauth_setting(&self) -> Option<ConnectorError> {
        let message = "Client credentials need the directory's GUID or domain name.";
        let is_missing = self.oauth().token.url.is_none();
        is_missing.then(|| ConnectorError::in_field("settings.tenant", message))
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError> {
        let actions = self.actions_within(&options.choices);
        let names = actions.iter().map(|action| &action.tool().name);
        let found = actions.iter().find(|action| action.tool().name == name);
        found.cloned().ok_or_else(|| ConnectorError::invalid(unknown("action", name, names)))
    }
}
