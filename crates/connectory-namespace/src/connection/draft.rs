//! A connection about to be saved. All the checking and compiling happens on a draft, outside any
//! transaction; storing it is then quick, and a failure at any point changes nothing.

use std::sync::Arc;

use connectory_toolkit::{ActionSummary, Connector, DiscoveredTool, Origin};
use serde_json::{Map, Value};

use super::discovery::Inquiry;
use super::headers::{self, HeaderSecrets};
use super::row::{Row, StoredDependencies};
use super::rules::check_rules;
use super::secrets::{own_secrets, shared_grant};
use super::snapshot::{Compiled, Dependencies, OwnSecrets, knows_its_actions, tier_refusal};
use super::{ConnectionDocument, Snapshot, Trust, auth, globs};
use crate::document::names;
use crate::grant::Secrets;
use crate::identity::{check_project, holds_own_key};
use crate::store::{Db, from_json, to_json};
use crate::threads::off_thread;
use crate::vault::Table;
use crate::vault::token;
use crate::{Caller, Error, Namespace, Result, catalog};

/// Which state of the connector an existing connection is saved against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConnectorVersion {
    /// The one that it was made from, so that no tool changes unasked.
    #[default]
    Kept,
    /// The catalog's, or the service's, as it is now.
    Latest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Save,
    /// The draft will be thrown away, so making it must leave no trace anywhere.
    Preview,
}

/// All that a draft needs from the store.
pub(crate) struct Inputs {
    project: String,
    name: String,
    document: ConnectionDocument,
    version: ConnectorVersion,
    previous: Option<Row>,
    dependencies: StoredDependencies,
    digest: String,
    connector: Arc<dyn Connector>,
    /// What globs choose from. It is read only for a document that has some.
    offered: Vec<ActionSummary>,
    /// Stands in for what the service would list.
    discovered_tools: Option<Vec<DiscoveredTool>>,
    purpose: Purpose,
    /// Cutting the excerpt out of a large definition is much of the work of a draft.
    needs_excerpt: bool,
    /// Another connector that the document may mean, from before a built-in one took the name.
    namesake: Option<String>,
    needs_new_client: bool,
}

/// The connection as it stands, where it is of the same connector.
pub(super) struct Previous {
    pub(super) row: Row,
    pub(super) document: ConnectionDocument,
    pub(super) trust: Trust,
    pub(super) sealed: OwnSecrets,
}

pub(crate) struct Draft {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(super) row: Row,
    pub(super) previous: Option<Row>,
    pub(super) is_changed: bool,
    pub(super) shared_grant: Option<Secrets>,
    has_new_secrets: bool,
}

impl Inputs {
    pub(crate) async fn load(
        namespace: &Namespace,
        db: &mut Db,
        (project, name): (&str, &str),
        mut document: ConnectionDocument,
        version: ConnectorVersion,
    ) -> Result<Self> {
        names::check_name("connection", name)?;
        check_project(db, project).await?;
        let previous = Row::find(db, project, name).await?;
        let at_connector = |error| match error {
            Error::NotFound(message) => Error::in_field("connector", message),
            other => other,
        };
        document.connector =
            catalog::resolve(db, project, &document.connector).await.map_err(at_connector)?;
        let dependencies = StoredDependencies::load(db, project, &document.connector)
            .await
            .map_err(at_connector)?;
        let kept = previous.as_ref().filter(|row| row.connector == document.connector);
        let kept = kept.filter(|_| version == ConnectorVersion::Kept);
        let digest = kept.map_or(&dependencies.listed.digest, |row| &row.digest).clone();
        let connector = namespace.definition(db, &digest).await?;
        let wanted = Vec::from_iter(document.actions.iter().map(|entry| entry.name.as_str()));
        Ok(Self {
            namesake: catalog::namesake(db, &document.connector, &wanted).await?,
            project: project.to_owned(),
            name: name.to_owned(),
            offered: offered(db, &digest, &document).await?,
            document,
            version,
            previous,
            dependencies,
            digest,
            connector,
            discovered_tools: None,
            purpose: Purpose::Save,
            needs_excerpt: true,
            needs_new_client: false,
        })
    }

    /// Makes the connection from a stored definition that need not be the catalog's.
    pub(crate) async fn use_definition(
        &mut self,
        namespace: &Namespace,
        db: &mut Db,
        digest: String,
    ) -> Result<()> {
        self.connector = namespace.definition(db, &digest).await?;
        self.offered = offered(db, &digest, &self.document).await?;
        self.digest = digest;
        Ok(())
    }

    /// Spares asking the service, unless the document selects a tool that is not among these.
    pub(crate) fn use_discovered_tools(&mut self, tools: &[DiscoveredTool]) {
        let is_known = |name: &str| tools.iter().any(|tool| tool.name == name);
        if self.document.actions.iter().all(|entry| is_known(&entry.name)) {
            self.discovered_tools = Some(tools.to_vec());
        }
    }

    /// For a document that was read from `row`: a save since then is a conflict, and is not undone.
    pub(super) fn replacing(self, row: Row) -> Self {
        Self { previous: Some(row), ..self }
    }

    pub(super) fn with_new_client(self) -> Self {
        Self { needs_new_client: true, ..self }
    }

    pub(crate) fn for_preview(self) -> Self {
        Self { purpose: Purpose::Preview, ..self }
    }

    /// For a draft of which only the snapshot is looked at. It cannot be stored.
    pub(super) fn for_serving_only(self) -> Self {
        Self { needs_excerpt: false, ..self.for_preview() }
    }

    pub(crate) fn exists(&self) -> bool {
        self.previous.is_some()
    }

    /// `author`'s grant is the one that asks a service for its tools.
    pub(crate) async fn draft(self, namespace: &Namespace, author: &Caller) -> Result<Draft> {
        let (connector, namesake) = (self.document.connector.clone(), self.namesake.clone());
        // Boxed, since the future is large and every caller's stack frame would hold a copy.
        match (Box::pin(self.checked(namespace, author)).await, namesake) {
            (Err(Error::Invalid { field, message }), Some(other)) => {
                let message = format!(
                    "{message} `{connector}` is a built-in connector. If you meant the imported \
                     one, which has these actions, write `connector: {other}`."
                );
                Err(Error::Invalid { field, message })
            }
            (outcome, _) => outcome,
        }
    }

    async fn checked(self, namespace: &Namespace, author: &Caller) -> Result<Draft> {
        let Self { project, name, mut document, version, previous, dependencies, digest, .. } =
            self;
        let (mut connector, mut offered) = (self.connector.clone(), self.offered);
        let newer = Some(dependencies.listed.digest.clone()).filter(|listed| *listed != digest);
        let dependencies = dependencies.open(&namespace.vault).await?;
        if !dependencies.is_permitted {
            return Err(Error::Forbidden(tier_refusal(&project, &dependencies.connector)));
        }
        let id = previous.as_ref().map_or_else(token::new_id, |row| row.id.clone());
        let same = previous.clone().filter(|row| row.connector == document.connector);
        let same = Previous::open(same, &*connector, namespace).await?;

        let header_secrets = HeaderSecrets::take_from(&mut document);
        let mut registered_secret = None;
        if let Some(discovery) = self.connector.discovery() {
            let (previous, purpose) = (same.as_ref(), self.purpose);
            let inquiry = Inquiry {
                namespace,
                author,
                discovery,
                id: &id,
                previous,
                version,
                purpose,
                header_secrets: &header_secrets,
                needs_new_client: self.needs_new_client,
            };
            let learnt = inquiry.run(&mut document, self.discovered_tools).await?;
            (connector, registered_secret) = (learnt.connector, learnt.client_secret);
            offered = connector.actions();
        } else {
            auth::settle(&*connector, &mut document, same.as_ref().map(|it| &it.document))?;
        }
        if let Some(app) = &dependencies.app {
            app.lend_defaults(&mut document);
        }
        let (callback, connection_id) = (namespace.redirect_uri(), id.clone());
        let needs_excerpt = self.needs_excerpt;
        let newer = newer.map(|digest| (digest, document.clone()));
        let compiling = off_thread(move || {
            let (document, compiled) =
                compile(&*connector, &offered, document, &callback, &connection_id)?;
            let actions: Vec<&str> = compiled.tools.keys().map(String::as_str).collect();
            let excerpt = needs_excerpt.then(|| to_json(&connector.excerpt(&actions)));
            Ok((document, compiled, excerpt.unwrap_or_default()))
        });
        let (document, compiled, excerpt) = match compiling.await {
            Ok(compiled) => compiled,
            Err(error) => return Err(with_update_hint(error, namespace, newer, id).await?),
        };
        check_safe(namespace, &document, &compiled.trust, &dependencies)?;

        let kept = same.filter(|same| same.trust.carries_over_to(&compiled.trust));
        let kept_secrets = kept.as_ref().map(|kept| &kept.sealed);
        let mut sealed = own_secrets(&document, &compiled, kept_secrets, registered_secret)?;
        sealed.header_secrets =
            header_secrets.over(&document, kept_secrets.map(|it| &it.header_secrets))?;
        let shared_grant = shared_grant(&document, &compiled)?;
        let same_trust = kept.as_ref().filter(|_| !self.needs_new_client);
        let row = Row {
            sealed: namespace.vault.seal(Table::Connections, &id, &sealed).await?,
            id,
            project,
            name,
            revision: previous.as_ref().map_or(1, |row| row.revision + 1),
            connector: document.connector.clone(),
            digest,
            trust_id: same_trust.map_or_else(token::new_id, |it| it.row.trust_id.clone()),
            trust: to_json(&compiled.trust),
            tools: to_json(&Vec::from_iter(compiled.tools.values().map(|it| &it.name))),
            document: to_json(&document),
            excerpt,
        };
        let has_new_secrets = kept_secrets != Some(&sealed);
        let is_changed = kept.is_none_or(|Previous { row: old, sealed: old_secrets, .. }| {
            (&old.trust_id, &old.digest, &old.document, &old.excerpt)
                != (&row.trust_id, &row.digest, &row.document, &row.excerpt)
                || old_secrets != sealed
        });
        let snapshot =
            compiled.into_snapshot(row.identity(), &document, sealed, dependencies)?.into();
        Ok(Draft { snapshot, row, previous, is_changed, shared_grant, has_new_secrets })
    }
}

impl Previous {
    async fn open(
        row: Option<Row>,
        connector: &dyn Connector,
        namespace: &Namespace,
    ) -> Result<Option<Self>> {
        let Some(row) = row else { return Ok(None) };
        let sealed = row.open(&namespace.vault).await?;
        let document = row.document()?;
        let trust = Trust::restore(&row.trust, connector, &document)?;
        Ok(Some(Self { row, document, trust, sealed }))
    }
}

impl Draft {
    /// The `trust_id` whose grants storing this draft would drop.
    pub(crate) fn outdated_trust(&self) -> Option<&str> {
        let previous = self.previous.as_ref()?.trust_id.as_str();
        (previous != self.row.trust_id).then_some(previous)
    }

    /// Whether calls would go elsewhere, or with other secrets, so that past failures say nothing.
    pub(super) fn is_readdressed(&self) -> Result<bool> {
        let is_address =
            |field: &String| ["base_url", "settings", "auth"].contains(&field.as_str());
        Ok(self.has_new_secrets
            || self.previous.as_ref().is_none_or(|previous| previous.digest != self.row.digest)
            || self.changed_fields()?.iter().any(is_address))
    }

    /// The fields of the document that differ from the stored one's. Secrets are in neither.
    pub(crate) fn changed_fields(&self) -> Result<Vec<String>> {
        let Some(previous) = &self.previous else { return Ok(Vec::new()) };
        let before: Map<String, Value> = from_json(&previous.document)?;
        let after: Map<String, Value> = from_json(&self.row.document)?;
        let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
        Ok(names.filter(|name| before.get(*name) != after.get(*name)).cloned().collect())
    }
}

async fn offered(
    db: &mut Db,
    digest: &str,
    document: &ConnectionDocument,
) -> Result<Vec<ActionSummary>> {
    if document.actions.iter().all(|entry| globset::escape(&entry.name) == entry.name) {
        return Ok(Vec::new());
    }
    catalog::actions(db, digest).await
}

/// Gives the document with its globs expanded, and what it compiles to.
fn compile(
    connector: &dyn Connector,
    offered: &[ActionSummary],
    mut document: ConnectionDocument,
    callback: &str,
    id: &str,
) -> Result<(ConnectionDocument, Compiled)> {
    if knows_its_actions(connector) {
        document.actions = globs::expand(&document.actions, offered)?;
    }
    let compiled = Compiled::new(connector, &document, callback, id, Arc::default())?;
    check_rules(&document, &compiled.tools)?;
    headers::check_fit(&document, &compiled)?;
    Ok((document, compiled))
}

/// Points to the catalog's `newer` definition, if the document would fit that one.
async fn with_update_hint(
    error: Error,
    namespace: &Namespace,
    newer: Option<(String, ConnectionDocument)>,
    id: String,
) -> Result<Error> {
    let (Error::Invalid { field, message }, Some((digest, document))) = (&error, newer) else {
        return Ok(error);
    };
    let mut db = namespace.store.reader().await?;
    let connector = namespace.definition(&mut db, &digest).await?;
    let offered = offered(&mut db, &digest, &document).await?;
    drop(db);
    let callback = namespace.redirect_uri();
    if off_thread(move || compile(&*connector, &offered, document, &callback, &id).is_err()).await {
        return Ok(error);
    }
    let hint = "The catalog has a newer definition, which is used once the update is accepted.";
    Ok(Error::Invalid { field: field.clone(), message: format!("{message} {hint}") })
}

fn check_safe(
    namespace: &Namespace,
    document: &ConnectionDocument,
    trust: &Trust,
    dependencies: &Dependencies,
) -> Result<()> {
    let is_own_origin =
        Origin::of(namespace.public_url()).is_some_and(|it| trust.origins.contains(&it));
    if is_own_origin || holds_own_key(&to_json(document)) {
        let message = "A connection cannot lead to Connectory itself, or hold one of its api keys: \
                       its agents could approve their own calls.";
        return Err(Error::in_field("base_url", message));
    }
    if document.needs_oauth_app() && dependencies.app.as_ref().is_some_and(|app| !app.serves(trust))
    {
        let message = format!(
            "The namespace's OAuth app for `{}` serves other hosts than this connection's. Give \
             the connection a client of its own.",
            document.connector
        );
        return Err(Error::in_field("auth.client_id", message));
    }
    Ok(())
}
