//! A connection compiled into all that a call needs. It never changes; a save makes a new one.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use connectory_controls::pins::has_path;
use connectory_controls::shape::Mask;
use connectory_toolkit::Binding;
use connectory_toolkit::{
    AuthKind, BoundConnector, Connector, Credential, DiscoveredProvider, Discovery, Field, Origin,
    unknown,
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::headers::FixedHeaders;
use super::rules::ConnectionRules;
use super::runtime::Runtime;
use super::{ConnectionDocument, GovernedAction, Trust, auth, trust_of};
use crate::catalog::ConnectorSummary;
use crate::file::READ_REPLY;
use crate::oauth_client::{Client, Provider, UnsealedOauthApp};
use crate::threads::on_all_cores;
use crate::{Error, Result};

const USUAL_REPLY_BYTES: usize = 65_536;
const REPLY_BYTES: RangeInclusive<usize> = 64..=64 << 20;
const USUAL_CONCURRENT_CALLS: usize = 10_000;
const CONCURRENT_CALLS: RangeInclusive<usize> = 1..=1_000_000;

pub(crate) struct Snapshot {
    pub(crate) identity: Identity,
    pub(crate) connector: ConnectorSummary,
    pub(crate) description: Option<String>,
    pub(crate) trust: Trust,
    /// The trusted origins, as egress takes them.
    pub(crate) origins: Vec<Origin>,
    /// What a person types to make a grant.
    pub(crate) grant_fields: Vec<Field>,
    pub(crate) provider: Option<Provider>,
    /// For the authorization code flow: the connection's own, or the namespace's app.
    pub(crate) client: Option<Client>,
    /// Connectory registered `client` itself, and so can replace it.
    pub(crate) has_registered_client: bool,
    /// Secrets that go with every grant of an OAuth connection.
    pub(crate) secrets: BTreeMap<String, String>,
    pub(crate) headers: FixedHeaders,
    pub(crate) mask: Mask,
    /// By operation id.
    pub(crate) tools: IndexMap<String, Arc<GovernedAction>>,
    knows_its_actions: bool,
    /// Why no call may be made now.
    pub(crate) stopped: Option<String>,
    pub(crate) second_person: bool,
    pub(crate) max_reply_bytes: usize,
    pub(crate) keeps_replies: bool,
    pub(crate) max_concurrent_calls: usize,
    pub(crate) runtime: Arc<Runtime>,
}

#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) id: String,
    pub(crate) project: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) revision: i64,
    pub(crate) trust_id: Arc<str>,
}

/// A connection's own sealed secrets, as opposed to its grants'.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct OwnSecrets {
    pub(super) client_secret: Option<String>,
    pub(super) secrets: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) header_secrets: BTreeMap<String, String>,
}

/// What follows from a connector and a document alone.
pub(super) struct Compiled {
    pub(super) binding: Binding,
    pub(super) trust: Trust,
    pub(super) tools: IndexMap<String, Arc<GovernedAction>>,
    pub(super) provider: Option<Provider>,
    registered_client_id: Option<String>,
    runtime: Arc<Runtime>,
    knows_its_actions: bool,
}

/// What the namespace has to say about a connection.
pub(super) struct Dependencies {
    pub(super) connector: ConnectorSummary,
    pub(super) is_permitted: bool,
    pub(super) app: Option<UnsealedOauthApp>,
}

impl Snapshot {
    /// Why it has no tools yet, if its service could not be asked for them.
    pub(crate) fn awaited_tools(&self) -> Option<String> {
        let name = &self.identity.name;
        (!self.knows_its_actions)
            .then(|| format!("`{name}` has no tools until someone consents to it."))
    }
}

impl Compiled {
    /// `callback` is the namespace's redirect URI, and `id` the connection's.
    pub(super) fn new(
        connector: &dyn Connector,
        document: &ConnectionDocument,
        callback: &str,
        id: &str,
        runtime: Arc<Runtime>,
    ) -> Result<Self> {
        check_limit("max_reply_bytes", document.max_reply_bytes, &REPLY_BYTES)?;
        check_limit("max_concurrent_calls", document.max_concurrent_calls, &CONCURRENT_CALLS)?;
        let binding = auth::binding(connector, document)?;
        let bound = connector.bind(&binding, &runtime.state)?;
        let mut trust = trust_of(connector, &*bound, document)?;
        let knows_its_actions = knows_its_actions(connector);

        let rules = ConnectionRules::parse(document)?;
        let entries = if knows_its_actions { document.actions.as_slice() } else { &[] };
        let compiled = on_all_cores(entries, |entry| {
            let mut selected = GovernedAction::compile(connector, &*bound, document, entry)
                .map_err(|problem| Error::in_field(format!("actions.{}", entry.name), problem))?;
            selected.rules = rules.fit(entry, &selected)?;
            Ok((entry.name.clone(), Arc::new(selected)))
        });
        let tools = compiled.into_iter().collect::<Result<IndexMap<_, _>>>()?;
        trust.origins.extend(tools.values().flat_map(|selected| selected.action.chosen_origins()));
        check_tool_names(&tools)?;
        if document.keep_replies && tools.values().any(|it| it.tool.name == READ_REPLY) {
            let message =
                format!("This adds `{READ_REPLY}`, so give the action of that name a `tool_name`.");
            return Err(Error::in_field("keep_replies", message));
        }
        check_pins_are_used(document, &tools)?;

        let findings = connector.discovery().map(Discovery::findings);
        let discovered = findings.and_then(|it| it.provider.as_ref());
        let provider = provider(&*bound, discovered, document, &trust, callback, id);
        if document.auth.revocation_url.as_ref().is_some_and(|url| !trust.covers(url)) {
            let message = "Tokens go only to the hosts of the API and of the other OAuth URLs.";
            return Err(Error::in_field("auth.revocation_url", message));
        }
        if document.trust_hints && findings.is_none() {
            let message = "This connector's actions have effects of their own, and no hints.";
            return Err(Error::in_field("trust_hints", message));
        }
        let registered_client_id = findings.and_then(|it| it.client_id.clone());
        Ok(Self {
            binding,
            trust,
            tools,
            provider,
            registered_client_id,
            runtime,
            knows_its_actions,
        })
    }

    pub(super) fn into_snapshot(
        self,
        identity: Identity,
        document: &ConnectionDocument,
        sealed: OwnSecrets,
        dependencies: Dependencies,
    ) -> Result<Snapshot> {
        let Dependencies { connector, is_permitted, app } = dependencies;
        let has_registered_client = self.registered_client_id.is_some();
        let own_id = document.auth.client_id.clone().map(|id| id.0).or(self.registered_client_id);
        let client = match own_id {
            _ if self.trust.kind != AuthKind::Oauth2 => None,
            Some(id) => Some(Client { id, secret: sealed.client_secret }),
            None => app.filter(|app| app.serves(&self.trust)).map(|app| app.client),
        };
        let client_secret = client.as_ref().and_then(|client| client.secret.as_deref());
        let hidden = Credential::default().with("client_secret", client_secret.unwrap_or_default());
        let hidden = hidden.with_all(&sealed.secrets).with_all(&sealed.header_secrets);
        let stopped = if document.disabled {
            Some(format!(
                "The connection `{}` is disabled. A manager can enable it.",
                identity.name
            ))
        } else {
            (!is_permitted).then(|| tier_refusal(&identity.project, &connector))
        };
        Ok(Snapshot {
            headers: FixedHeaders::new(document, &sealed.header_secrets)?,
            has_registered_client,
            identity,
            connector,
            description: document.description.clone(),
            origins: self.trust.origins.iter().cloned().collect(),
            trust: self.trust,
            grant_fields: auth::grant_fields(&self.binding.scheme, document),
            provider: self.provider.map(|it| Provider { secrets: sealed.secrets.clone(), ..it }),
            client,
            secrets: sealed.secrets,
            mask: Mask::new(&hidden),
            tools: self.tools,
            knows_its_actions: self.knows_its_actions,
            stopped,
            second_person: document.second_person,
            max_reply_bytes: document.max_reply_bytes.unwrap_or(USUAL_REPLY_BYTES),
            keeps_replies: document.keep_replies,
            max_concurrent_calls: document.max_concurrent_calls.unwrap_or(USUAL_CONCURRENT_CALLS),
            runtime: self.runtime,
        })
    }
}

/// False for a service whose tools nobody could list yet.
pub(super) fn knows_its_actions(connector: &dyn Connector) -> bool {
    connector.discovery().is_none_or(|it| it.findings().tools.is_some())
}

/// A provider that was discovered has a redirect URI of its own, so that it cannot pass another
/// provider's reply off as its own.
pub(super) fn discovered_callback(callback: &str, id: &str) -> String {
    format!("{callback}/{id}")
}

pub(super) fn tier_refusal(project: &str, connector: &ConnectorSummary) -> String {
    let ConnectorSummary { name, tier, .. } = connector;
    format!(
        "The project `{project}` may not use connectors of the tier `{tier}`, such as `{name}`."
    )
}

fn provider(
    bound: &dyn BoundConnector,
    discovered: Option<&DiscoveredProvider>,
    document: &ConnectionDocument,
    trust: &Trust,
    callback: &str,
    id: &str,
) -> Option<Provider> {
    let auth = &document.auth;
    let mut declared = bound.oauth().cloned().unwrap_or_default();
    let selected = Vec::from_iter(document.actions.iter().map(|entry| entry.name.as_str()));
    let needed = || bound.scopes_for(&selected).filter(|_| !selected.is_empty());
    declared.scopes = auth.scopes.clone().or_else(needed).unwrap_or(declared.scopes);
    declared.refuses_pkce = auth.pkce.map_or(declared.refuses_pkce, |pkce| !pkce);
    declared.revocation_url =
        auth.revocation_url.clone().or(declared.revocation_url).filter(|url| trust.covers(url));
    declared.grant_address.clone_from(&trust.grant_address);
    declared.client_auth = auth.client_auth.unwrap_or(declared.client_auth);
    declared.parameters.retain(|(name, _)| !auth.parameters.contains_key(name));
    declared
        .parameters
        .extend(auth.parameters.iter().map(|(name, it)| (name.clone(), it.0.clone())));
    Some(Provider {
        endpoints: trust.endpoints.clone()?,
        declared,
        redirect_uri: discovered.map_or(callback.to_owned(), |_| discovered_callback(callback, id)),
        issuer: auth.issuer.clone().or_else(|| Some(discovered?.issuer.clone())),
        sends_iss: discovered.is_some_and(|discovered| discovered.sends_iss),
        secrets: BTreeMap::new(),
    })
}

fn check_limit(field: &str, value: Option<usize>, range: &RangeInclusive<usize>) -> Result<()> {
    if value.is_none_or(|value| range.contains(&value)) {
        return Ok(());
    }
    Err(Error::in_field(field, format!("Give a number from {} to {}.", range.start(), range.end())))
}

fn check_tool_names(tools: &IndexMap<String, Arc<GovernedAction>>) -> Result<()> {
    let mut names = HashSet::new();
    match tools.values().find(|selected| !names.insert(&selected.name)) {
        Some(twin) => Err(Error::in_field(
            format!("actions.{}", twin.operation),
            format!("Another tool is named `{}`. Give this one its own `tool_name`.", twin.name),
        )),
        None => Ok(()),
    }
}

/// A misspelt pin would leave the argument open to the agent.
fn check_pins_are_used(
    document: &ConnectionDocument,
    tools: &IndexMap<String, Arc<GovernedAction>>,
) -> Result<()> {
    let schemas = || tools.values().map(|selected| selected.action.tool().input_schema.parse());
    let mut paths = document.pin.keys().filter(|_| !tools.is_empty());
    let Some(unused) = paths.find(|path| !schemas().any(|schema| has_path(&schema, path))) else {
        return Ok(());
    };
    let schemas = Vec::from_iter(schemas());
    let arguments = schemas.iter().filter_map(|schema| schema["properties"].as_object());
    let hint = unknown("argument", unused, arguments.flat_map(|properties| properties.keys()));
    Err(Error::in_field(format!("pin.{unused}"), format!("No selected action has this. {hint}")))
}
