//! Connectors whose service describes itself: its actions, and how to be authorised for them.
//!
//! A connector only asks. What is kept, and when to ask again, is for its host to decide, so that
//! no service can change a tool that agents already see.

use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Binding, ClientAuth, Connector, ConnectorError, OauthProvider, ToolError, Transport, Upstream,
};

#[async_trait]
pub trait Discovery: Send + Sync {
    /// These are also the content of the connector's [`StoredConnector`](crate::StoredConnector).
    fn findings(&self) -> &Findings;

    /// The same kind of connector, knowing `findings` in place of its own.
    fn with_findings(&self, findings: Findings) -> Arc<dyn Connector>;

    /// `None` when the service needs no authorisation.
    async fn find_provider(
        &self,
        query: ProviderQuery<'_>,
        transport: &dyn Transport,
    ) -> Result<Option<DiscoveredProvider>, ConnectorError>;

    /// For a provider that has a `registration_url`.
    async fn register(
        &self,
        provider: &DiscoveredProvider,
        redirect_uri: &str,
        transport: &dyn Transport,
    ) -> Result<RegisteredClient, ConnectorError>;

    async fn list_tools(
        &self,
        binding: &Binding,
        upstream: &Upstream<'_>,
    ) -> Result<Vec<DiscoveredTool>, ToolError>;
}

/// What a connection already says about its service's provider.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProviderQuery<'a> {
    pub base_url: Option<&'a str>,
    /// It is to use OAuth, even if the service lets a stranger in as far as its list of tools.
    pub is_expected: bool,
    /// The issuer to accept, where the provider's metadata gives another name than the service does.
    pub issuer: Option<&'a str>,
}

/// What has been learnt about a service, which agents see in place of its present self.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// `None` until someone has had a grant to ask the service with.
    pub tools: Option<Vec<DiscoveredTool>>,
    #[serde(rename = "discovered")]
    pub provider: Option<DiscoveredProvider>,
    /// The OAuth client that Connectory registered for itself.
    pub client_id: Option<String>,
    /// The names in the listing that a manager last accepted, selected or not. A glob takes no other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
}

/// A tool as its service described it: what is saved, and later compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DiscoveredTool {
    /// The service's own name, which need not be a valid tool name.
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub input_schema: Value,
    /// The service's claim, for a manager to weigh. It counts only with `trust_hints`.
    pub read_only_hint: bool,
    /// Whether the service says outright that the tool destroys.
    #[serde(default)]
    pub destructive_hint: bool,
    /// Its name, once cleaned, is also another tool's, so agents see it with a hash at its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_namesake: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiscoveredProvider {
    /// As the authorization server spells it, and so as `iss` will.
    pub issuer: String,
    pub provider: OauthProvider,
    pub registration_url: Option<String>,
    /// Whether a callback without `iss` must be refused (RFC 9207).
    pub sends_iss: bool,
}

#[derive(Debug)]
pub struct RegisteredClient {
    pub client_id: String,
    /// Absent for a public client.
    pub client_secret: Option<SecretString>,
    pub client_auth: ClientAuth,
}
