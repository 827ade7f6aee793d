//! Connections: a connector, its settings and its selected actions, as one managed MCP server.
//!
//! Saving does the slow and fallible work once: a `draft` checks the document against its connector
//! and compiles an immutable `snapshot`, which is all that a call reads. The connection keeps its own
//! excerpt of the definition, so no change to the catalog or at a service alters a tool. The price is
//! that a manager must accept each update.

mod auth;
mod dependencies;
mod differences;
mod discovery;
mod document;
mod draft;
mod globs;
mod governed_action;
mod headers;
mod inspect;
mod lookup;
mod outbound;
mod probe;
mod resave;
mod revision;
mod row;
mod rules;
mod runtime;
mod save;
mod secrets;
mod snapshot;
mod trust;
mod update;
mod view;

use std::sync::Arc;

pub(crate) use auth::{CLIENT_ID, CLIENT_SECRET, binding, field_for};
pub use connectory_controls::rules::{RuleDocument, Ruling};
pub(crate) use dependencies::{DependencyState, OauthAppUse, dependency_states};
pub use document::{
    ActionEntry, AuthDocument, ConnectionDocument, HeaderDocument, RequireApproval,
};
pub use draft::ConnectorVersion;
pub(crate) use draft::{Draft, Inputs};
pub(crate) use governed_action::GovernedAction;
pub(crate) use lookup::{ConnectionRef, definitions_in_use, exists, made_from};
pub(crate) use outbound::{Address, Amendments};
pub use probe::ConnectionTest;
pub(crate) use resave::clear_failure;
pub(crate) use row::{Saved, Stored, names, saved};
pub(crate) use runtime::{CallSlot, Runtimes};
pub(crate) use snapshot::Snapshot;
pub(crate) use trust::{Trust, trust_of};
pub(crate) use update::outdated;
pub use update::{ConnectorUpdate, MissingAction};
pub use view::{Connection, ConnectionDetail, Status};

use self::row::Row;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::{Error, Namespace, Person, Result, Revision, Role, Saving, Server, ServerName};
use crate::{approval, catalog, toolbox};

/// Whether to delete a connection that a toolbox uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deleting {
    IfUnused,
    Force,
}

impl Namespace {
    /// With the latest connector, the revision in `saving` may be that of a previewed update.
    pub async fn save_connection(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        document: ConnectionDocument,
        saving: Saving,
        version: ConnectorVersion,
    ) -> Result<ConnectionDetail> {
        person.require(Role::Manager, project)?;
        let mut db = self.store.reader().await?;
        let mut row = None;
        if saving.is_update() {
            row = Some(Row::load(&mut db, project, name).await?);
        }
        if let Some(row) = row.as_ref().filter(|_| version == ConnectorVersion::Kept) {
            row.check_revision(&mut db, saving.seen()).await?;
        }
        let mut inputs = Inputs::load(self, &mut db, (project, name), document, version).await?;
        drop(db);
        saving.check("connection", name, inputs.exists())?;
        if let Some(row) = row {
            inputs = inputs.replacing(row);
        }
        let draft = inputs.draft(self, person).await?;
        let mut edit = self.edit(person).await?;
        if let Some(seen) = saving.seen() {
            let is_previewed =
                version == ConnectorVersion::Latest && draft.update_revision() == Some(seen);
            let based_on = draft.previous.as_ref().filter(|_| is_previewed).map(Row::tag);
            let current = Row::load(edit.db(), project, name).await?;
            current.check_revision(edit.db(), based_on.or(Some(seen))).await?;
        }
        edit.put_connection(&draft).await?;
        edit.commit().await?;
        drop(draft);
        self.connection(person, project, name).await
    }

    pub async fn delete_connection(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        deleting: Deleting,
        seen: Option<Revision>,
    ) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        Row::load(edit.db(), project, name).await?.check_revision(edit.db(), seen).await?;
        edit.delete_connection(project, name, deleting).await?;
        edit.commit().await
    }

    pub(crate) async fn connection_server(&self, name: &ServerName) -> Result<Arc<Server>> {
        let load = || async {
            let stored =
                Stored::load(&mut *self.store.reader().await?, &name.project, &name.name).await?;
            Ok(Arc::new(Server::of_connection(stored.compile(self).await?)))
        };
        self.connections.get_or_load(name, load).await
    }

    pub(crate) async fn snapshot(&self, project: &str, name: &str) -> Result<Arc<Snapshot>> {
        let server = self.connection_server(&ServerName::connection(project, name)).await?;
        Ok(server.connections()[0].clone())
    }
}

impl Edit<'_> {
    pub(crate) async fn delete_connection(
        &mut self,
        project: &str,
        name: &str,
        deleting: Deleting,
    ) -> Result<()> {
        let row = Row::load(self.db(), project, name).await?;
        let toolboxes = toolbox::using(self.db(), &row.id).await?;
        if deleting == Deleting::IfUnused && !toolboxes.is_empty() {
            return Err(Error::Conflict(format!(
                "`{name}` is used by the toolbox `{}`. Use --force to delete it, and its tools \
                 from every version.",
                toolboxes.join("`, `")
            )));
        }
        self.end_trust(&row.id, &row.trust_id).await?;
        sqlx::query("DELETE FROM connections WHERE id = $1")
            .bind(&row.id)
            .execute(self.db())
            .await?;
        approval::void_for_connection(self.db(), &row.id).await?;
        catalog::drop_unused_definitions(self.db()).await?;
        self.end_access_to(&ServerName::connection(project, name)).await?;
        self.changed(Change::Connection { project: row.project, name: row.name });
        self.changed(Change::ConnectionDeleted(row.id));
        self.audit(project, "connection.delete", name).await
    }
}
