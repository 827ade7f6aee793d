//! One project's share of an apply: what agents see there now, and the way to what is wanted.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use connectory_toolkit::unknown;
use indexmap::IndexMap;

use super::sources::{Kept, KeptByConnection, read_source};
use super::{ApplyOptions, Kind, Plan, PlannedChange, ProjectSection, Verb, at};
use crate::catalog::Prepared;
use crate::connection::{self, Draft, Inputs, Snapshot};
use crate::grant::of_connection;
use crate::store::edit::Edit;
use crate::{
    ConnectionDocument, DEFAULT_PROJECT, Deleting, Error, Namespace, OauthAppDocument, Person,
    Project, ProjectDocument, Result, Role, Server, ServerName, ToolDiff, ToolboxDocument, toolbox,
};

/// By name. One that is too broken to serve has no server, and can still be mended or deleted.
type Servers = BTreeMap<String, Option<Arc<Server>>>;

pub(super) struct ProjectWork {
    name: String,
    exists: bool,
    is_listed: bool,
    /// Absent when the project's own row stays as it is.
    document: Option<ProjectDocument>,
    section: ProjectSection,
    sources: Vec<Prepared>,
    early_drafts: Vec<Draft>,
    /// As they were. Each leaves its map when the document turns out to have it.
    connections: Servers,
    toolboxes: Servers,
    /// The connections as they will be.
    snapshots: HashMap<String, Arc<Snapshot>>,
    pub(super) changes: Vec<PlannedChange>,
}

impl ProjectWork {
    /// Checks `person`'s role. `section` is absent for a project that the document lacks.
    pub(super) async fn new(
        namespace: &Namespace,
        person: &Person,
        name: String,
        present: Option<Project>,
        mut section: Option<ProjectSection>,
    ) -> Result<Self> {
        person.require(Role::Manager, &name)?;
        let document = section
            .as_ref()
            .filter(|section| present.as_ref().is_none_or(|it| it.tiers != section.tiers))
            .map(|section| ProjectDocument { tiers: section.tiers.clone() });
        if document.is_some() {
            person.require_admin().map_err(at(&format!("projects.{name}.tiers")))?;
        }
        let mut sources = Vec::new();
        for (index, entry) in section.iter_mut().flat_map(|it| it.catalog.drain(..)).enumerate() {
            let source = read_source(namespace, entry, Some(&name)).await;
            sources.push(source.map_err(at(&format!("projects.{name}.catalog[{index}]")))?);
        }
        let mut db = namespace.store.reader().await?;
        let connection_names = connection::names(&mut db, &name).await?;
        let toolbox_names = toolbox::names(&mut db, &name).await?;
        drop(db);
        let (mut connections, mut toolboxes) = (Servers::new(), Servers::new());
        for connection in connection_names {
            let server = ServerName::connection(&name, &connection);
            connections.insert(connection, namespace.server_if_sound(person, &server).await?);
        }
        for toolbox in toolbox_names {
            let server = ServerName::toolbox(&name, &toolbox, None);
            toolboxes.insert(toolbox, namespace.server_if_sound(person, &server).await?);
        }
        Ok(Self {
            name,
            exists: present.is_some(),
            is_listed: section.is_some(),
            document,
            section: section.unwrap_or_default(),
            sources,
            early_drafts: Vec::new(),
            connections,
            toolboxes,
            snapshots: HashMap::new(),
            changes: Vec::new(),
        })
    }

    pub(super) fn sets_tiers(&self) -> bool {
        self.document.is_some()
    }

    /// Drafting a connection that asks its service takes long, so it cannot wait for the transaction.
    /// What such a draft reads is taken from a short one that is rolled back.
    pub(super) async fn draft_discovering(
        &mut self,
        namespace: &Namespace,
        person: &Person,
        apps: &IndexMap<String, OauthAppDocument>,
        kept: &KeptByConnection,
        options: &ApplyOptions,
    ) -> Result<()> {
        let all = std::mem::take(&mut self.section.connections);
        let (discovering, others): (IndexMap<_, _>, _) =
            all.into_iter().partition(|(_, it)| namespace.kinds.discovers(&it.connector));
        self.section.connections = others;
        if discovering.is_empty() {
            return Ok(());
        }
        let mut edit = namespace.edit(person).await?;
        self.put_project(&mut edit).await?;
        for (connector, app) in apps.iter().filter(|(name, _)| namespace.kinds.discovers(name)) {
            let place = format!("oauth_apps.{connector}");
            edit.put_oauth_app(connector, app).await.map_err(at(&place))?;
        }
        let mut loaded = Vec::new();
        for (name, document) in discovering {
            let place = self.place("connections", &name);
            let inputs = self.inputs(&mut edit, &name, document, kept, options).await;
            loaded.push((inputs.map_err(at(&place))?, place));
        }
        drop(edit);
        for (inputs, place) in loaded {
            self.early_drafts.push(inputs.draft(namespace, person).await.map_err(at(&place))?);
        }
        Ok(())
    }

    pub(super) async fn apply(
        &mut self,
        edit: &mut Edit<'_>,
        kept: &KeptByConnection,
        options: &ApplyOptions,
    ) -> Result<()> {
        if self.put_project(edit).await? {
            self.changes.push(PlannedChange::new(
                Verb::saving(self.exists),
                Kind::Project,
                &self.name,
            ));
        }
        let mut added = Plan::default();
        let adding = edit.apply_sources(std::mem::take(&mut self.sources), &mut added).await;
        adding.map_err(at(&format!("projects.{}", self.name)))?;
        if let Some(failure) = added.skipped.pop() {
            return Err(Error::in_field(self.place("catalog", &failure.name), failure.reason));
        }
        self.changes.extend(added.changes);
        let ProjectSection { mut connections, toolboxes, apps, .. } =
            std::mem::take(&mut self.section);
        // Only a few parsed definitions are kept in memory at a time.
        connections.sort_by(|_, a, _, b| a.connector.cmp(&b.connector));
        for (name, document) in connections {
            let place = self.place("connections", &name);
            let inputs = self.inputs(edit, &name, document, kept, options).await;
            let draft = inputs.map_err(at(&place))?.draft(edit.namespace, edit.author).await;
            self.put_connection(edit, &draft.map_err(at(&place))?).await?;
        }
        for draft in std::mem::take(&mut self.early_drafts) {
            self.put_connection(edit, &draft).await?;
        }
        self.leave_connections(edit, options).await?;
        for (name, document) in toolboxes {
            let place = self.place("toolboxes", &name);
            self.put_toolbox(edit, &name, document).await.map_err(at(&place))?;
        }
        self.leave_toolboxes(edit, options).await?;
        self.changes.extend(edit.apply_apps(&self.name, apps, options).await?);
        if !self.is_listed && self.name != DEFAULT_PROJECT {
            if options.prune {
                edit.delete_project(&self.name).await?;
            }
            self.changes.push(PlannedChange::new(
                options.fate_of_unlisted(),
                Kind::Project,
                &self.name,
            ));
        }
        Ok(())
    }

    /// Whether anything changed.
    async fn put_project(&self, edit: &mut Edit<'_>) -> Result<bool> {
        let Some(document) = &self.document else { return Ok(false) };
        let place = format!("projects.{}", self.name);
        edit.put_project(&self.name, document).await.map_err(at(&place))?;
        Ok(true)
    }

    async fn inputs(
        &self,
        edit: &mut Edit<'_>,
        name: &str,
        document: ConnectionDocument,
        kept: &KeptByConnection,
        options: &ApplyOptions,
    ) -> Result<Inputs> {
        let (namespace, place) = (edit.namespace, (self.name.as_str(), name));
        let mut inputs =
            Inputs::load(namespace, edit.db(), place, document, options.version()).await?;
        if options.dry_run {
            inputs = inputs.for_preview();
        }
        match kept.get(&format!("{}/{name}", self.name)) {
            Some(Kept::Definition(definition)) => {
                let digest = edit.put_unlisted(definition).await?;
                inputs.use_definition(namespace, edit.db(), digest).await?;
            }
            Some(Kept::Tools(tools)) => inputs.use_discovered_tools(tools),
            None => {}
        }
        Ok(inputs)
    }

    async fn put_connection(&mut self, edit: &mut Edit<'_>, draft: &Draft) -> Result<()> {
        let name = &*draft.snapshot.identity.name;
        let before = self.connections.remove(name);
        self.snapshots.insert(name.to_owned(), draft.snapshot.clone());
        let mut dropped_grants = Vec::new();
        if draft.outdated_trust().is_some() {
            dropped_grants = of_connection::holders(edit.db(), &self.name, name).await?;
        }
        if !edit.put_connection(draft).await? {
            return Ok(());
        }
        if !dropped_grants.is_empty() {
            // A shared grant that the document supplies anew is no loss.
            let left = of_connection::holders(edit.db(), &self.name, name).await?;
            dropped_grants.retain(|holder| !left.contains(holder));
        }
        let verb = Verb::saving(before.is_some());
        let after = Server::of_connection(draft.snapshot.clone());
        let change =
            self.change(verb, Kind::Connection, name, before.flatten().as_deref(), Some(&after));
        self.changes.push(PlannedChange {
            fields: draft.changed_fields()?,
            dropped_grants,
            ..change
        });
        Ok(())
    }

    async fn leave_connections(
        &mut self,
        edit: &mut Edit<'_>,
        options: &ApplyOptions,
    ) -> Result<()> {
        for (name, server) in std::mem::take(&mut self.connections) {
            if options.prune {
                let dropped_grants = of_connection::holders(edit.db(), &self.name, &name).await?;
                edit.delete_connection(&self.name, &name, Deleting::Force).await?;
                let change =
                    self.change(Verb::Delete, Kind::Connection, &name, server.as_deref(), None);
                self.changes.push(PlannedChange { dropped_grants, ..change });
            } else {
                self.changes.push(self.change(Verb::Keep, Kind::Connection, &name, None, None));
                self.snapshots.extend(server.map(|it| (name, it.connections()[0].clone())));
            }
        }
        Ok(())
    }

    /// Makes and promotes a version, unless the promoted one is the same.
    async fn put_toolbox(
        &mut self,
        edit: &mut Edit<'_>,
        name: &str,
        document: ToolboxDocument,
    ) -> Result<()> {
        let mut snapshots = Vec::new();
        for entry in &document.connections {
            let missing = || unknown("connection", &entry.name, self.snapshots.keys());
            let found = self.snapshots.get(&entry.name).cloned();
            snapshots.push(found.ok_or_else(|| Error::in_field("connections", missing()))?);
        }
        let place = (self.name.as_str(), name);
        let draft = toolbox::Draft::new(edit.db(), place, document, snapshots.clone()).await?;
        let before = self.toolboxes.remove(name).flatten();
        let mut had = before.iter().flat_map(|server| server.connections());
        let loses_connection = had.any(|it| !self.snapshots.contains_key(&*it.identity.name));
        if !loses_connection && draft.is_promoted(edit.db(), place).await? {
            return Ok(());
        }
        let version = edit.add_toolbox_version(&self.name, name, &draft).await?;
        if version > 1 {
            edit.promote_toolbox(&self.name, name, version).await?;
        }
        let after = draft.server(ServerName::toolbox(&self.name, name, None), &snapshots);
        let verb = Verb::saving(version > 1);
        self.changes.push(self.change(verb, Kind::Toolbox, name, before.as_deref(), Some(&after)));
        Ok(())
    }

    async fn leave_toolboxes(&mut self, edit: &mut Edit<'_>, options: &ApplyOptions) -> Result<()> {
        let snapshots = Vec::from_iter(self.snapshots.values().cloned());
        for (name, before) in std::mem::take(&mut self.toolboxes) {
            let mut after = None;
            if options.prune {
                edit.delete_toolbox(&self.name, &name).await?;
            } else if before.is_some() {
                after =
                    Some(toolbox::server_with(edit.db(), (&self.name, &name), &snapshots).await?);
            }
            let verb = options.fate_of_unlisted();
            self.changes.push(self.change(
                verb,
                Kind::Toolbox,
                &name,
                before.as_deref(),
                after.as_ref(),
            ));
        }
        Ok(())
    }

    fn change(
        &self,
        verb: Verb,
        kind: Kind,
        name: &str,
        before: Option<&Server>,
        after: Option<&Server>,
    ) -> PlannedChange {
        let (project, tools) = (Some(self.name.clone()), ToolDiff::between(before, after));
        PlannedChange { project, tools, ..PlannedChange::new(verb, kind, name) }
    }

    fn place(&self, part: &str, name: &str) -> String {
        format!("projects.{}.{part}.{name}", self.name)
    }
}
