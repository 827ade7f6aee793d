//! Toolboxes: a versioned bundle of connections behind one MCP URL.
//!
//! A team wants agents' tools to stay as they were tested, and a manager wants a restriction to
//! hold at once. So a version fixes only what agents see: which tools there are, with their names
//! and schemas. Everything that governs a call is taken from the connection as it is now. The
//! price is that a version does not always behave as it did when it was made, which is why
//! versions are compared by serving both, and never from what was stored.

mod document;
mod naming;
mod row;
mod version;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::document::{ToolboxDocument, ToolboxEntry};
use self::row::VersionRow;
pub(crate) use self::row::{exists, names, using};
use self::version::Part;
pub use self::view::{Toolbox, ToolboxDetail, ToolboxVersion};
use crate::audit::{Kind, Record};
use crate::connection::Snapshot;
use crate::identity::check_project;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, from_json};
use crate::threads::off_thread;
use crate::{
    Error, Namespace, Person, Result, Revision, Role, Saving, Server, ServerName, ToolDiff,
};

/// A version that has been checked, and not yet stored.
pub(crate) struct Draft {
    document: ToolboxDocument,
    parts: Vec<Part>,
}

impl Draft {
    /// `snapshots` are those of the document's connections, in its order.
    pub(crate) async fn new(
        db: &mut Db,
        (project, name): (&str, &str),
        document: ToolboxDocument,
        snapshots: Vec<Arc<Snapshot>>,
    ) -> Result<Self> {
        crate::document::names::check_name("toolbox", name)?;
        check_project(db, project).await?;
        let mut seen = HashSet::new();
        if let Some(twin) = document.connections.iter().find(|entry| !seen.insert(&entry.name)) {
            return Err(Error::in_field(
                "connections",
                format!("`{}` is listed twice.", twin.name),
            ));
        }
        let latest = VersionRow::latest(db, project, name).await?;
        off_thread(move || {
            let previous: Vec<Part> = latest.map_or(Ok(Vec::new()), |row| from_json(row.parts))?;
            Ok(Self { parts: version::fix(&document, &snapshots, &previous)?, document })
        })
        .await
    }

    /// Whether the promoted version is this one, but for connections that have been deleted.
    ///
    /// Serving the same today is not enough: a version's settings outlast its connections'.
    pub(crate) async fn is_promoted(
        &self,
        db: &mut Db,
        (project, name): (&str, &str),
    ) -> Result<bool> {
        let Some(number) = row::find_promoted(db, project, name).await? else { return Ok(false) };
        let promoted = VersionRow::load(db, project, name, number).await?;
        let document: ToolboxDocument = from_json(promoted.document)?;
        let mut parts: Vec<Part> = from_json(promoted.parts)?;
        let living = row::connection_ids(db, project, name).await?;
        parts.retain(|part| living.contains(&part.connection_id));
        Ok(document.description == self.document.description
            && document.tool_search == self.document.tool_search
            && parts == self.parts)
    }

    /// What this version would serve once promoted.
    pub(crate) fn server(&self, name: ServerName, snapshots: &[Arc<Snapshot>]) -> Server {
        version::serve(name, self.document.clone(), self.parts.clone(), None, snapshots)
    }
}

impl Namespace {
    /// Makes a new version. The first is promoted at once; a later one waits to be.
    pub async fn save_toolbox(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        document: ToolboxDocument,
        saving: Saving,
    ) -> Result<ToolboxDetail> {
        person.require(Role::Manager, project)?;
        self.catch_up().await?;
        // Bundling follows connecting, and can use the room that parsed definitions take.
        self.definitions.forget_all();
        let mut snapshots = Vec::new();
        for entry in &document.connections {
            snapshots.push(self.snapshot(project, &entry.name).await.map_err(
                |error| match error {
                    Error::NotFound(message) => Error::in_field("connections", message),
                    other => other,
                },
            )?);
        }
        let mut db = self.store.reader().await?;
        let draft = Draft::new(&mut db, (project, name), document, snapshots).await?;
        drop(db);
        let mut edit = self.edit(person).await?;
        if saving.is_update() {
            row::check_revision(edit.db(), (project, name), saving.seen()).await?;
        }
        saving.check("toolbox", name, exists(edit.db(), project, name).await?)?;
        let version = edit.add_toolbox_version(project, name, &draft).await?;
        edit.commit().await?;
        drop(draft);
        self.toolbox(person, project, name, Some(version)).await
    }

    /// Makes the plain URL serve this version. Promoting an older one is the rollback.
    pub async fn promote_toolbox(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        version: i64,
        seen: Option<Revision>,
    ) -> Result<ToolboxDetail> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        row::check_revision(edit.db(), (project, name), seen).await?;
        edit.promote_toolbox(project, name, version).await?;
        edit.commit().await?;
        self.toolbox(person, project, name, None).await
    }

    pub async fn delete_toolbox(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        seen: Option<Revision>,
    ) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        row::check_revision(edit.db(), (project, name), seen).await?;
        edit.delete_toolbox(project, name).await?;
        edit.commit().await
    }

    /// Compares what two versions would serve if they were promoted now. `to` is the latest unless
    /// given. `from` is the promoted one, or the one before `to` if that is `to` itself.
    pub async fn diff_toolbox(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        from: Option<i64>,
        to: Option<i64>,
    ) -> Result<ToolDiff> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        let promoted = row::promoted(&mut db, project, name).await?;
        let to = match to {
            Some(to) => to,
            None => row::versions(&mut db, project, name)
                .await?
                .last()
                .map_or(promoted, |it| it.version),
        };
        let from = from.unwrap_or(if promoted == to { (to - 1).max(1) } else { promoted });
        let before = VersionRow::load(&mut db, project, name, from).await?;
        let after = VersionRow::load(&mut db, project, name, to).await?;
        drop(db);
        self.catch_up().await?;
        let snapshots = self.snapshots_of(project, &[&before, &after]).await?;
        let name = ServerName::toolbox(project, name, None);
        off_thread(move || {
            let before = before.serve(name.clone(), None, &snapshots)?;
            Ok(ToolDiff::between(Some(&before), Some(&after.serve(name, None, &snapshots)?)))
        })
        .await
    }

    pub(crate) async fn toolbox_server(
        &self,
        name: &ServerName,
        version: Option<i64>,
    ) -> Result<Arc<Server>> {
        self.toolboxes.get_or_load(name, || self.load_toolbox(name.clone(), version)).await
    }

    async fn load_toolbox(&self, name: ServerName, version: Option<i64>) -> Result<Arc<Server>> {
        let mut db = self.store.reader().await?;
        let number = row::promoted(&mut db, &name.project, &name.name).await?;
        let promoted = VersionRow::load(&mut db, &name.project, &name.name, number).await?;
        let (row, promoted) = match version.filter(|version| *version != number) {
            Some(version) => (
                VersionRow::load(&mut db, &name.project, &name.name, version).await?,
                Some(promoted),
            ),
            None => (promoted, None),
        };
        drop(db);

        let snapshots = self.snapshots_of(&name.project, &[&row]).await?;
        off_thread(move || {
            let server = row.serve(name, promoted, &snapshots)?;
            // Here, so that no search builds it on a thread that serves.
            if let Some(search) = &server.search {
                search.index(&server);
            }
            Ok(Arc::new(server))
        })
        .await
    }

    /// The connections that these versions name.
    async fn snapshots_of(
        &self,
        project: &str,
        versions: &[&VersionRow],
    ) -> Result<Vec<Arc<Snapshot>>> {
        let mut names = HashSet::new();
        for row in versions {
            let document: ToolboxDocument = from_json(&row.document)?;
            names.extend(document.connections.into_iter().map(|entry| entry.name));
        }
        let mut snapshots = Vec::new();
        for name in names {
            match self.snapshot(project, &name).await {
                Ok(snapshot) => snapshots.push(snapshot),
                Err(error @ Error::Database(_)) => return Err(error),
                // One connection that is gone or broken does not take the others with it.
                Err(error) => error.log(),
            }
        }
        Ok(snapshots)
    }
}

impl VersionRow {
    /// `promoted` is the promoted version, unless this one is served as that.
    fn serve(
        self,
        name: ServerName,
        promoted: Option<Self>,
        snapshots: &[Arc<Snapshot>],
    ) -> Result<Server> {
        let (document, parts) = (from_json(self.document)?, from_json(self.parts)?);
        let promoted: Option<Vec<Part>> = promoted.map(|row| from_json(row.parts)).transpose()?;
        Ok(version::serve(name, document, parts, promoted.as_deref(), snapshots))
    }
}

/// What a toolbox's plain URL would serve with these connections.
pub(crate) async fn server_with(
    db: &mut Db,
    (project, name): (&str, &str),
    snapshots: &[Arc<Snapshot>],
) -> Result<Server> {
    let promoted = row::promoted(db, project, name).await?;
    let row = VersionRow::load(db, project, name, promoted).await?;
    row.serve(ServerName::toolbox(project, name, None), None, snapshots)
}

impl Edit<'_> {
    pub(crate) async fn add_toolbox_version(
        &mut self,
        project: &str,
        name: &str,
        draft: &Draft,
    ) -> Result<i64> {
        let author = self.author.user();
        let version = row::insert(self.db(), (project, name), author, draft).await?;
        let action = if version == 1 { "toolbox.create" } else { "toolbox.update" };
        self.toolbox_changed(project, name, action, version).await?;
        Ok(version)
    }

    pub(crate) async fn promote_toolbox(
        &mut self,
        project: &str,
        name: &str,
        version: i64,
    ) -> Result<()> {
        row::promoted(self.db(), project, name).await?;
        VersionRow::load(self.db(), project, name, version).await?;
        sqlx::query("UPDATE toolboxes SET promoted = $3 WHERE project = $1 AND name = $2")
            .bind(project)
            .bind(name)
            .bind(version)
            .execute(self.db())
            .await?;
        self.toolbox_changed(project, name, "toolbox.promote", version).await
    }

    pub(crate) async fn delete_toolbox(&mut self, project: &str, name: &str) -> Result<()> {
        let promoted = row::promoted(self.db(), project, name).await?;
        let deleted = sqlx::query("DELETE FROM toolboxes WHERE project = $1 AND name = $2");
        deleted.bind(project).bind(name).execute(self.db()).await?;
        self.end_access_to(&ServerName::toolbox(project, name, None)).await?;
        self.toolbox_changed(project, name, "toolbox.delete", promoted).await
    }

    async fn toolbox_changed(
        &mut self,
        project: &str,
        name: &str,
        action: &str,
        version: i64,
    ) -> Result<()> {
        self.changed(Change::Toolbox { project: project.to_owned(), name: name.to_owned() });
        let record = Record::new(self.author, Kind::Change, project, action, name);
        self.record(record.with_detail(&serde_json::json!({ "version": version }))).await
    }
}
