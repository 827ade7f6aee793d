//! A definition as a connector.

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, AuthScheme, Binding, BoundConnector, ConnectionState,
    Connector, ConnectorError, OauthProvider, Origin, ParameterOutline, Probe, StoredConnector,
    Tool, Trigger,
};

use crate::{Bound, Definition};

impl Definition {
    pub const KIND: &str = "definition";
}

impl Connector for Definition {
    fn auth(&self) -> Vec<AuthScheme> {
        self.auth().to_vec()
    }

    fn actions(&self) -> Vec<ActionSummary> {
        self.actions()
    }

    fn lookups(&self) -> Vec<ActionSummary> {
        self.lookups()
    }

    fn triggers(&self) -> Vec<Trigger> {
        self.triggers()
    }

    /// `x-probe` is an operation's id, or a map with `action` and `arguments`.
    fn probe(&self) -> Option<Probe> {
        let declared = &self.source().definition["x-probe"];
        let action = declared.as_str().or_else(|| declared["action"].as_str())?.to_owned();
        Some(Probe {
            action,
            arguments: declared["arguments"].as_object().cloned().unwrap_or_default(),
        })
    }

    fn tool(&self, action: &str) -> Result<Tool, ConnectorError> {
        self.preview(action).map_err(ConnectorError::invalid)
    }

    fn parameters(&self, action: &str) -> Vec<ParameterOutline> {
        self.parameters(action)
    }

    fn fingerprint(&self, action: &str) -> Option<String> {
        self.fingerprint(action)
    }

    fn has_path_arguments(&self) -> bool {
        true
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::with(Self::KIND, self.source())
    }

    fn excerpt(&self, actions: &[&str]) -> StoredConnector {
        StoredConnector::with(Self::KIND, &self.excerpt(actions))
    }

    fn bind(
        &self,
        binding: &Binding,
        _: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        Ok(Box::new(self.bind(binding).map_err(ConnectorError::invalid)?))
    }
}

impl BoundConnector for Bound<'_> {
    fn origins(&self) -> BTreeSet<Origin> {
        self.origins().clone()
    }

    fn oauth(&self) -> Option<&OauthProvider> {
        self.oauth()
    }

    fn scopes_for(&self, actions: &[&str]) -> Option<Vec<String>> {
        self.scopes_for(actions)
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError> {
        Ok(Arc::new(self.compile(name, options).map_err(ConnectorError::invalid)?))
    }
}
