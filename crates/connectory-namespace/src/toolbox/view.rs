//! Toolboxes as people see them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::row;
use super::{ToolboxDocument, version};
use crate::identity::check_project;
use crate::store::from_json;
use crate::{Namespace, Person, Result, Revision, Role, ServerName};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Toolbox {
    pub name: String,
    pub project: String,
    /// The version that this describes: the promoted one, unless another was made or asked for.
    pub version: i64,
    pub promoted_version: i64,
    /// Serves whichever version is promoted.
    pub url: String,
    /// Serves this version always.
    pub version_url: String,
    pub description: Option<String>,
    pub connections: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ToolboxDetail {
    #[serde(flatten)]
    pub toolbox: Toolbox,
    /// The connections that the version was made with, and that have been deleted since.
    pub deleted_connections: Vec<String>,
    /// Those that the version serves now.
    pub tools: Vec<String>,
    /// Where the version has fallen behind its connections, and what to do.
    pub warnings: Vec<String>,
    pub document: ToolboxDocument,
    pub versions: Vec<ToolboxVersion>,
    /// Changes when a version is made or promoted.
    pub revision: Revision,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ToolboxVersion {
    pub version: i64,
    pub created_at: Timestamp,
    pub created_by: String,
    /// When it was made. It serves fewer once actions are deselected.
    pub tool_count: i64,
}

impl Namespace {
    pub async fn toolboxes(&self, person: &Person, project: &str) -> Result<Vec<Toolbox>> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        check_project(&mut db, project).await?;
        let rows: Vec<(String, i64, String)> = sqlx::query_as(
            "SELECT name, promoted, document FROM toolboxes JOIN toolbox_versions USING (project, name)
             WHERE project = $1 AND version = promoted ORDER BY name",
        )
        .bind(project)
        .fetch_all(&mut *db)
        .await?;
        let view = |(name, promoted, document): (String, i64, String)| {
            Ok(self.toolbox_view((project, &name), promoted, promoted, &from_json(document)?))
        };
        rows.into_iter().map(view).collect()
    }

    pub async fn toolbox(
        &self,
        person: &Person,
        project: &str,
        name: &str,
        version: Option<i64>,
    ) -> Result<ToolboxDetail> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        let promoted = row::promoted(&mut db, project, name).await?;
        let version = version.unwrap_or(promoted);
        let document = from_json(row::document(&mut db, project, name, version).await?)?;
        let versions = row::versions(&mut db, project, name).await?;
        drop(db);
        // The plain URL's server is the one most likely to be in memory already.
        let served = (version != promoted).then_some(version);
        let server =
            self.toolbox_server(&ServerName::toolbox(project, name, served), served).await?;
        let toolbox = self.toolbox_view((project, name), version, promoted, &document);
        let is_alive =
            |name: &str| server.connections().iter().any(|it| *it.identity.name == *name);
        let deleted = toolbox.connections.iter().filter(|name| !is_alive(name));
        Ok(ToolboxDetail {
            deleted_connections: deleted.cloned().collect(),
            toolbox,
            tools: server.tools.keys().cloned().collect(),
            warnings: version::warnings(&server, &document),
            revision: row::revision(&versions, promoted),
            document,
            versions,
        })
    }

    fn toolbox_view(
        &self,
        (project, name): (&str, &str),
        version: i64,
        promoted_version: i64,
        document: &ToolboxDocument,
    ) -> Toolbox {
        Toolbox {
            name: name.to_owned(),
            project: project.to_owned(),
            version,
            promoted_version,
            url: self.server_url(&ServerName::toolbox(project, name, None)),
            version_url: self.server_url(&ServerName::toolbox(project, name, Some(version))),
            description: document.description.clone(),
            connections: document.connections.iter().map(|entry| entry.name.clone()).collect(),
        }
    }
}
