//! Learning what a remote MCP server needs and offers, as its connection is saved.
//!
//! What was learnt before is kept unless a manager asks for the latest, so that the server cannot
//! change a tool that agents already see.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{AuthKind, Credential, CredentialResolver, Effect, ToolError, Upstream};
use secrecy::ExposeSecret;

use super::draft::{Previous, Purpose};
use super::secrets::shared_grant;
use super::snapshot::{Compiled, discovered_callback};
use super::{ActionEntry, ConnectionDocument, ConnectorVersion, Snapshot, auth, globs};
use crate::connector::{Connector, Remote, StoredConnector, remote_endpoint, remote_server};
use crate::grant::GrantId;
use crate::store::{from_json, to_json};
use crate::{Caller, Error, Namespace, Result};
use connectory_controls::shape::{Mask, mask_error};
use connectory_remote::{self as remote, RemoteTool};

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_LISTING: usize = 32 << 20;

pub(super) struct Survey {
    pub(super) connector: Connector,
    /// From a registration that was made just now.
    pub(super) client_secret: Option<String>,
}

impl Namespace {
    pub(super) async fn survey(
        &self,
        author: &Caller,
        id: &str,
        document: &mut ConnectionDocument,
        previous: Option<&Previous>,
        version: ConnectorVersion,
        purpose: Purpose,
    ) -> Result<Survey> {
        let same = previous.filter(|previous| previous.document.base_url == document.base_url);
        let known =
            match same.map(|same| from_json::<StoredConnector>(&same.row.basis)).transpose()? {
                Some(StoredConnector::Remote(remote)) => Some(*remote),
                _ => None,
            };
        let is_new = known.is_none();
        let mut remote = known.unwrap_or_default();
        self.discover(document, &mut remote, is_new).await?;
        auth::settle(&connector(&remote), document, same.map(|it| &it.document))?;
        let client_secret = self.register(id, document, &mut remote, purpose).await?;

        let saved = remote.tools.take().filter(|_| version == ConnectorVersion::Kept);
        let saved = saved.unwrap_or_default();
        if are_all_among(&document.actions, &saved) {
            remote.tools = Some(saved);
            return Ok(Survey { connector: connector(&remote), client_secret });
        }

        let unselected = Compiled::new(&connector(&remote), document, &self.redirect_uri(), id)?;
        remote.tools = match self.ask_for_tools(author, document, &unselected, previous).await {
            Ok(Some(mut offered)) => {
                let kept: HashSet<&str> = saved.iter().map(|tool| tool.name.as_str()).collect();
                offered.retain(|tool| !kept.contains(tool.name.as_str()));
                Some([saved, offered].concat())
            }
            // A server that cannot be asked must not keep a manager from restricting it.
            Ok(None) | Err(Error::Upstream(_)) if can_select_from(&saved, document) => {
                tracing::warn!(id, "a remote server cannot be asked, so globs match saved tools");
                Some(saved)
            }
            // The selection waits for the first grant.
            Ok(None) if same.is_none_or(|same| same.row.tools == "[]") => None,
            Ok(None) => return Err(needs_grant()),
            Err(error) => return Err(error),
        };
        Ok(Survey { connector: connector(&remote), client_secret })
    }

    /// The tools that a saved connection's server offers now.
    pub(super) async fn offered_tools(
        &self,
        caller: &Caller,
        snapshot: &Arc<Snapshot>,
        document: &ConnectionDocument,
    ) -> Result<Option<Vec<RemoteTool>>> {
        let id = GrantId::new(snapshot, Some(caller));
        if snapshot.trust.needs_grant() && self.find_grant(&id).await?.is_none() {
            return Ok(None);
        }
        let server = remote_server(&auth::binding(&connector(&Remote::default()), document)?)?;
        let access = self.access(caller, snapshot).await.map_err(listing_failed)?;
        let transport = self.egress.to(&snapshot.origins);
        let upstream = Upstream { refresher: Some(&access), ..listing(&transport, &access) };
        let listed = server.list_tools(&upstream).await;
        access.with_masks(|masks| masked(listed, masks)).map(Some)
    }

    async fn discover(
        &self,
        document: &ConnectionDocument,
        remote: &mut Remote,
        is_new: bool,
    ) -> Result<()> {
        let auth = &document.auth;
        let is_open_question = match auth.kind {
            Some(kind) => kind.is_oauth() && remote.discovered.is_none(),
            None => is_new && document.secrets.is_empty(),
        };
        if is_open_question && auth.token_url.is_none() {
            let endpoint = remote_endpoint(document.base_url.as_deref())?;
            let found = remote::discover(endpoint, &self.egress.open(DISCOVERY_TIMEOUT)).await;
            remote.discovered = found.map_err(|error| Error::Upstream(error.to_string()))?;
        }
        Ok(())
    }

    async fn register(
        &self,
        id: &str,
        document: &ConnectionDocument,
        remote: &mut Remote,
        purpose: Purpose,
    ) -> Result<Option<String>> {
        if document.auth_kind() != AuthKind::Oauth2 || document.auth.client_id.is_some() {
            remote.client_id = None;
            return Ok(None);
        }
        let Some(discovered) = remote.discovered.as_mut().filter(|_| remote.client_id.is_none())
        else {
            return Ok(None);
        };
        let redirect_uri = discovered_callback(&self.redirect_uri(), id);
        if discovered.registration_url.is_none() {
            // The connection is saved, since only then has it a redirect URI to register by hand.
            return Ok(None);
        }
        if purpose == Purpose::Preview {
            return Ok(None);
        }
        let transport = self.egress.open(DISCOVERY_TIMEOUT);
        let registered = remote::register(discovered, &redirect_uri, &transport).await;
        let registered = registered.map_err(|error| Error::Upstream(error.to_string()))?;
        discovered.provider.client_auth = registered.client_auth;
        remote.client_id = Some(registered.client_id);
        Ok(registered.client_secret.map(|secret| secret.expose_secret().to_owned()))
    }

    /// With the credential in the document if there is one, and otherwise with a stored grant.
    async fn ask_for_tools(
        &self,
        author: &Caller,
        document: &ConnectionDocument,
        unselected: &Compiled,
        previous: Option<&Previous>,
    ) -> Result<Option<Vec<RemoteTool>>> {
        let credential = match shared_grant(document, unselected)? {
            Some(mut secrets) => {
                self.fetch_first_token(unselected.provider.as_ref(), &mut secrets).await?;
                secrets.credential()
            }
            None if !unselected.trust.needs_grant() => Credential::default(),
            None => {
                let kept = previous.filter(|it| it.trust.carries_over_to(&unselected.trust));
                let Some(Previous { row, .. }) = kept else { return Ok(None) };
                let snapshot = self.snapshot(&row.project, &row.name).await?;
                return self.offered_tools(author, &snapshot, document).await;
            }
        };
        let server = remote_server(&unselected.binding)?;
        let (mask, origins) = (Mask::new(&credential), [server.origin().clone()]);
        let (transport, credential) = (self.egress.to(&origins), Arc::new(credential));
        masked(server.list_tools(&listing(&transport, &credential)).await, &[&mask]).map(Some)
    }
}

pub(super) fn needs_grant() -> Error {
    Error::Conflict(
        "The remote server lists its tools only to those who have consented. Consent first.".into(),
    )
}

fn are_all_among(entries: &[ActionEntry], tools: &[RemoteTool]) -> bool {
    let names: HashSet<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    entries.iter().all(|entry| names.contains(entry.name.as_str()))
}

/// Whether `saved` has something for each of the document's names and globs.
fn can_select_from(saved: &[RemoteTool], document: &ConnectionDocument) -> bool {
    let offered = connector(&Remote { tools: Some(saved.to_vec()), ..Remote::default() }).actions();
    globs::expand(&document.actions, &offered).is_ok_and(|all| are_all_among(&all, saved))
}

fn connector(remote: &Remote) -> Connector {
    Connector::Remote(Arc::new(remote.clone()))
}

fn listing<'a>(
    transport: &'a dyn connectory_toolkit::Transport,
    resolver: &'a dyn CredentialResolver,
) -> Upstream<'a> {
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
fn masked(listed: Result<Vec<RemoteTool>, ToolError>, masks: &[&Mask]) -> Result<Vec<RemoteTool>> {
    let mut tools = to_json(&listed.map_err(|error| listing_failed(mask_error(error, masks)))?);
    masks.iter().for_each(|mask| mask.apply(&mut tools));
    from_json(tools)
}

fn listing_failed(ToolError { message, .. }: ToolError) -> Error {
    Error::Upstream(format!("The remote server did not list its tools. {message}"))
}
