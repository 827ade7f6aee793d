//! A remote server as a connector: whatever was last learnt of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, AddressPrompt, AuthKind, AuthScheme, Binding,
    BoundConnector, Capabilities, ConnectionState, Connector, ConnectorError, DiscoveredProvider,
    DiscoveredTool, Discovery, Findings, KeyPlace, OauthProvider, Origin, ProviderQuery,
    RegisteredClient, StoredConnector, Tool, ToolError, Transport, Upstream, unknown,
};

use crate::{Server, authorization, registration, tool};

#[derive(Default)]
pub struct Remote(Findings);

struct Bound<'a> {
    server: Arc<Server>,
    findings: &'a Findings,
}

impl Remote {
    pub const KIND: &str = "remote";

    pub fn new(findings: Findings) -> Self {
        Self(findings)
    }
}

impl Connector for Remote {
    fn capabilities(&self) -> Capabilities {
        let (title, example) = ("MCP endpoint".into(), "https://example.com/mcp".into());
        let address = Some(AddressPrompt { title, example });
        Capabilities { discovers: true, address, ..Capabilities::default() }
    }

    fn auth(&self) -> Vec<AuthScheme> {
        let mut kinds = AuthKind::ALL;
        if self.0.provider.is_some() {
            kinds.sort_by_key(|kind| *kind != AuthKind::Oauth2);
        }
        kinds.map(AuthScheme::plain).to_vec()
    }

    fn actions(&self) -> Vec<ActionSummary> {
        self.0.tools.iter().flatten().map(summary).collect()
    }

    fn tool(&self, _: &str) -> Result<Tool, ConnectorError> {
        let message = "A remote MCP server's actions are known only to a connection to it.";
        Err(ConnectorError::invalid(message))
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::with(Self::KIND, &self.0)
    }

    fn excerpt(&self, actions: &[&str]) -> StoredConnector {
        let mut findings = self.0.clone();
        if let Some(tools) = &mut findings.tools {
            tools.retain(|tool| actions.contains(&tool.name.as_str()));
        }
        StoredConnector::with(Self::KIND, &findings)
    }

    fn bind(
        &self,
        binding: &Binding,
        state: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        let server = server(binding)?;
        let Binding { base_url, scheme, api_key_place, .. } = binding;
        let settings = format!("{base_url:?} {} {api_key_place:?}", scheme.kind);
        Ok(Box::new(Bound { server: state.get_or_make(&settings, || server), findings: &self.0 }))
    }

    fn discovery(&self) -> Option<&dyn Discovery> {
        Some(self)
    }
}

#[async_trait]
impl Discovery for Remote {
    fn findings(&self) -> &Findings {
        &self.0
    }

    fn with_findings(&self, findings: Findings) -> Arc<dyn Connector> {
        Arc::new(Self(findings))
    }

    async fn find_provider(
        &self,
        query: ProviderQuery<'_>,
        transport: &dyn Transport,
    ) -> Result<Option<DiscoveredProvider>, ConnectorError> {
        let found = authorization::discover(endpoint(query.base_url)?, query, transport);
        found.await.map_err(ConnectorError::upstream)
    }

    async fn register(
        &self,
        provider: &DiscoveredProvider,
        redirect_uri: &str,
        transport: &dyn Transport,
    ) -> Result<RegisteredClient, ConnectorError> {
        let registered = registration::register(provider, redirect_uri, transport);
        registered.await.map_err(ConnectorError::upstream)
    }

    async fn list_tools(
        &self,
        binding: &Binding,
        upstream: &Upstream<'_>,
    ) -> Result<Vec<DiscoveredTool>, ToolError> {
        let server = server(binding).map_err(|error| ToolError::upstream(error.to_string()))?;
        let listed = server.list_tools(upstream).await;
        server.close(upstream).await;
        listed
    }
}

impl BoundConnector for Bound<'_> {
    fn origins(&self) -> BTreeSet<Origin> {
        [self.server.origin().clone()].into()
    }

    fn oauth(&self) -> Option<&OauthProvider> {
        self.findings.provider.as_ref().map(|discovered| &discovered.provider)
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError> {
        let tools = || self.findings.tools.iter().flatten();
        let missing = || unknown("action", name, tools().map(|tool| &tool.name));
        let found = tools().find(|tool| tool.name == name);
        Ok(self
            .server
            .action(found.ok_or_else(|| ConnectorError::invalid(missing()))?, options.trust_hints))
    }
}

fn endpoint(base_url: Option<&str>) -> Result<&str, ConnectorError> {
    base_url
        .ok_or_else(|| ConnectorError::in_field("base_url", "Give the remote MCP server's URL."))
}

fn server(binding: &Binding) -> Result<Server, ConnectorError> {
    if !binding.settings.is_empty() {
        return Err(ConnectorError::in_field("settings", "A remote MCP server has no settings."));
    }
    let header = match &binding.api_key_place {
        Some(KeyPlace::Header(name)) => Some(name.as_str()),
        Some(KeyPlace::Query(_)) => {
            let message = "MCP sends no credential in a query.";
            return Err(ConnectorError::in_field("auth.query", message));
        }
        None => None,
    };
    let endpoint = endpoint(binding.base_url.as_deref())?;
    Server::new(endpoint, binding.scheme.kind, header).map_err(ConnectorError::invalid)
}

fn summary(tool: &DiscoveredTool) -> ActionSummary {
    ActionSummary {
        name: tool.name.clone(),
        title: tool.title.clone().unwrap_or_default(),
        description: tool.description.clone(),
        effect: tool::effect(tool, false),
        runnable: true,
        reason: None,
        method: String::new(),
        path: String::new(),
    }
}
