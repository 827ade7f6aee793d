//! Learning what a service needs and offers, as its connection is saved.
//!
//! What was learnt before is kept unless a manager asks for the latest, so that the service cannot
//! change a tool that agents already see, or slip a new one in under a glob.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use connectory_controls::shape::{Mask, mask_error};
use connectory_toolkit::{
    ActionSummary, AuthKind, Connector, Credential, CredentialResolver, DiscoveredTool, Discovery,
    Effect, Findings, ProviderQuery, StoredConnector, ToolError, Transport, Upstream,
};
use secrecy::ExposeSecret;

use super::draft::{Previous, Purpose};
use super::headers::{FixedHeaders, HeaderSecrets};
use super::secrets::shared_grant;
use super::snapshot::{Compiled, discovered_callback};
use super::{ActionEntry, Amendments, ConnectionDocument, ConnectorVersion, Snapshot, auth, globs};
use crate::grant::GrantId;
use crate::store::{from_json, to_json};
use crate::{Caller, Error, Namespace, Result};

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_LISTING: usize = 32 << 20;

/// One save's questions to a service.
pub(super) struct Inquiry<'a> {
    pub(super) namespace: &'a Namespace,
    /// Whose grant asks for the tools.
    pub(super) author: &'a Caller,
    pub(super) discovery: &'a dyn Discovery,
    /// The connection's.
    pub(super) id: &'a str,
    pub(super) previous: Option<&'a Previous>,
    pub(super) version: ConnectorVersion,
    pub(super) purpose: Purpose,
    pub(super) header_secrets: &'a HeaderSecrets,
    pub(super) needs_new_client: bool,
}

pub(super) struct Learnt {
    pub(super) connector: Arc<dyn Connector>,
    /// From a registration that was made just now.
    pub(super) client_secret: Option<String>,
}

impl Inquiry<'_> {
    /// `given` stands in for what the service would list.
    pub(super) async fn run(
        &self,
        document: &mut ConnectionDocument,
        given: Option<Vec<DiscoveredTool>>,
    ) -> Result<Learnt> {
        let same = self.previous.filter(|it| it.document.base_url == document.base_url);
        let mut findings = match same {
            Some(same) => from_json::<StoredConnector>(&same.row.excerpt)?.read()?,
            None => Findings::default(),
        };
        findings.client_id.take_if(|_| self.needs_new_client);
        self.find_provider(document, &mut findings, same.is_none()).await?;
        auth::settle(&*self.connector(&findings), document, same.map(|it| &it.document))?;
        let client_secret = self.register(document, &mut findings).await?;
        match given {
            Some(tools) => findings.tools = Some(tools),
            None => self.find_tools(document, &mut findings, same).await?,
        }
        Ok(Learnt { connector: self.discovery.with_findings(findings), client_secret })
    }

    async fn find_provider(
        &self,
        document: &ConnectionDocument,
        findings: &mut Findings,
        is_new: bool,
    ) -> Result<()> {
        let auth = &document.auth;
        let is_open_question = match auth.kind {
            Some(kind) => kind.is_oauth() && findings.provider.is_none(),
            None => is_new && document.secrets.is_empty(),
        };
        if is_open_question && auth.token_url.is_none() {
            let query = ProviderQuery {
                base_url: document.base_url.as_deref(),
                is_expected: auth.kind.is_some(),
                issuer: auth.issuer.as_deref(),
            };
            let transport = self.namespace.egress.open(DISCOVERY_TIMEOUT);
            findings.provider = self.discovery.find_provider(query, &transport).await?;
        }
        Ok(())
    }

    async fn register(
        &self,
        document: &ConnectionDocument,
        findings: &mut Findings,
    ) -> Result<Option<String>> {
        if document.auth_kind() != AuthKind::Oauth2 || document.auth.client_id.is_some() {
            findings.client_id = None;
            return Ok(None);
        }
        // Without a way to register, the connection is saved all the same: only then has it a
        // redirect URI to register by hand.
        let Some(provider) = findings.provider.as_mut().filter(|it| it.registration_url.is_some())
        else {
            return Ok(None);
        };
        if findings.client_id.is_some() || self.purpose == Purpose::Preview {
            return Ok(None);
        }
        let redirect_uri = discovered_callback(&self.namespace.redirect_uri(), self.id);
        let transport = self.namespace.egress.open(DISCOVERY_TIMEOUT);
        let registered = self.discovery.register(provider, &redirect_uri, &transport).await?;
        provider.provider.client_auth = registered.client_auth;
        findings.client_id = Some(registered.client_id);
        Ok(registered.client_secret.map(|secret| secret.expose_secret().to_owned()))
    }

    async fn find_tools(
        &self,
        document: &ConnectionDocument,
        findings: &mut Findings,
        same: Option<&Previous>,
    ) -> Result<()> {
        let mut saved = findings.tools.take().unwrap_or_default();
        if self.version == ConnectorVersion::Latest {
            saved.clear();
            findings.accepted.clear();
        }
        if are_all_among(&document.actions, &saved) {
            findings.tools = Some(saved);
            return Ok(());
        }
        let can_do_without = || {
            let selected =
                globs::expand(&document.actions, &summaries(self.discovery, saved.clone()));
            selected.is_ok_and(|all| are_all_among(&all, &saved))
        };
        findings.tools = match self.ask_for_tools(document, findings).await {
            Ok(Some(listed)) => Some(admit(saved, listed, &mut findings.accepted, document)),
            // A service that cannot be asked must not keep a manager from restricting it.
            Ok(None) | Err(Error::Upstream(_)) if can_do_without() => {
                tracing::warn!(
                    id = self.id,
                    "a service cannot be asked, so globs match saved tools"
                );
                Some(saved)
            }
            // The selection waits for the first grant.
            Ok(None) if same.is_none_or(|same| same.row.tools == "[]") => None,
            Ok(None) => return Err(needs_grant()),
            Err(error) => return Err(error),
        };
        Ok(())
    }

    /// With the credential in the document if there is one, and otherwise with a stored grant.
    async fn ask_for_tools(
        &self,
        document: &ConnectionDocument,
        findings: &Findings,
    ) -> Result<Option<Vec<DiscoveredTool>>> {
        let Self { namespace, author, discovery, id, .. } = *self;
        let (connector, callback) = (self.connector(findings), namespace.redirect_uri());
        let unselected = Compiled::new(&*connector, document, &callback, id, Arc::default())?;
        let kept = self.previous.filter(|it| it.trust.carries_over_to(&unselected.trust));
        let secrets =
            self.header_secrets.over(document, kept.map(|it| &it.sealed.header_secrets))?;
        let headers = &FixedHeaders::new(document, &secrets)?;
        let credential = match shared_grant(document, &unselected)? {
            Some(mut secrets) => {
                namespace.fetch_first_token(unselected.provider.as_ref(), &mut secrets).await?;
                secrets.credential()
            }
            None if !unselected.trust.needs_grant() => Credential::default(),
            None => {
                let Some(Previous { row, .. }) = kept else { return Ok(None) };
                let snapshot = namespace.snapshot(&row.project, &row.name).await?;
                return namespace
                    .offered_tools(author, discovery, &snapshot, document, headers)
                    .await;
            }
        };
        let hidden = credential.clone().with_all(&secrets);
        let (mask, origins) = (Mask::new(&hidden), Vec::from_iter(unselected.trust.origins));
        let (transport, credential) = (namespace.egress.to(&origins), Arc::new(credential));
        let amending = Amendments { headers, address: None }.over(&transport);
        let upstream = listing(amending.transport(), &credential);
        masked(discovery.list_tools(&unselected.binding, &upstream).await, &[&mask]).map(Some)
    }

    fn connector(&self, findings: &Findings) -> Arc<dyn Connector> {
        self.discovery.with_findings(findings.clone())
    }
}

impl Namespace {
    /// The tools that a saved connection's service offers now.
    pub(super) async fn offered_tools(
        &self,
        caller: &Caller,
        discovery: &dyn Discovery,
        snapshot: &Arc<Snapshot>,
        document: &ConnectionDocument,
        headers: &FixedHeaders,
    ) -> Result<Option<Vec<DiscoveredTool>>> {
        let id = GrantId::new(snapshot, Some(caller));
        if snapshot.trust.needs_grant() && self.find_grant(&id).await?.is_none() {
            return Ok(None);
        }
        let binding = auth::binding(&*discovery.with_findings(Findings::default()), document)?;
        let access = self.access(caller, snapshot).await.map_err(listing_failed)?;
        let transport = self.egress.to(&snapshot.origins);
        let amending = Amendments { headers, address: None }.over(&transport);
        let upstream =
            Upstream { refresher: Some(&access), ..listing(amending.transport(), &access) };
        let listed = discovery.list_tools(&binding, &upstream).await;
        access.with_masks(|masks| masked(listed, masks)).map(Some)
    }
}

pub(super) fn needs_grant() -> Error {
    Error::Conflict(
        "The server lists its tools only to those who have consented. Consent first.".into(),
    )
}

pub(super) fn summaries(
    discovery: &dyn Discovery,
    tools: Vec<DiscoveredTool>,
) -> Vec<ActionSummary> {
    discovery.with_findings(Findings { tools: Some(tools), ..Findings::default() }).actions()
}

/// The tools to select from: the saved ones as they were, then those of `listed` that the document
/// names outright or that were there at the listing which a manager last accepted.
fn admit(
    saved: Vec<DiscoveredTool>,
    mut listed: Vec<DiscoveredTool>,
    accepted: &mut Vec<String>,
    document: &ConnectionDocument,
) -> Vec<DiscoveredTool> {
    if saved.is_empty() && accepted.is_empty() {
        accepted.extend(listed.iter().map(|tool| tool.name.clone()));
    }
    let named = document.actions.iter().map(|entry| &entry.name);
    let mut admitted: HashSet<_> = accepted.iter().chain(named).collect();
    for tool in &saved {
        admitted.remove(&tool.name);
    }
    listed.retain(|tool| admitted.contains(&tool.name));
    [saved, listed].concat()
}

fn are_all_among(entries: &[ActionEntry], tools: &[DiscoveredTool]) -> bool {
    let names: HashSet<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    entries.iter().all(|entry| names.contains(entry.name.as_str()))
}

fn listing<'a>(transport: &'a dyn Transport, resolver: &'a dyn CredentialResolver) -> Upstream<'a> {
    Upstream {
        transport,
        resolver,
        refresher: None,
        effect: Effect::Read,
        max_reply_bytes: LARGEST_LISTING,
        max_read_bytes: LARGEST_LISTING,
    }
}

/// What is listed with one person's grant is shown to everyone's agents.
fn masked(
    listed: Result<Vec<DiscoveredTool>, ToolError>,
    masks: &[&Mask],
) -> Result<Vec<DiscoveredTool>> {
    let mut tools = to_json(&listed.map_err(|error| listing_failed(mask_error(error, masks)))?);
    masks.iter().for_each(|mask| mask.apply(&mut tools));
    from_json(tools)
}

fn listing_failed(ToolError { message, .. }: ToolError) -> Error {
    Error::Upstream(format!("The server did not list its tools. {message}"))
}
