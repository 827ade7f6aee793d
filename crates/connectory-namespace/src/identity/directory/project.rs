//! Projects, and the tiers of connector that each may use.

use connectory_toolkit::unknown;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::user::same_in_any_case;
use crate::audit::{Kind, Record, forget_activity};
use crate::catalog::source::Tier;
use crate::document::names;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
use crate::{Error, Namespace, Person, Result, Revision, Role, Saving, approval, catalog};

pub const DEFAULT_PROJECT: &str = "default";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectDocument {
    /// The tiers whose connectors the project may use. Absent means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tiers: Option<Vec<Tier>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Project {
    pub name: String,
    /// The role of whoever asked.
    pub role: Role,
    pub tiers: Option<Vec<Tier>>,
}

impl Project {
    pub fn revision(&self) -> Revision {
        revision_of(self.tiers.as_deref().unwrap_or(&Tier::ALL))
    }
}

fn revision_of(tiers: &[Tier]) -> Revision {
    Revision::of(&[&to_json(&tiers)])
}

impl Namespace {
    /// The projects that `person` is in.
    pub async fn projects(&self, person: &Person) -> Result<Vec<Project>> {
        let rows: Vec<(String, Option<String>)> =
            sqlx::query_as("SELECT name, tiers FROM projects ORDER BY name")
                .fetch_all(self.store.readers())
                .await?;
        let visible = rows.into_iter().filter_map(|(name, tiers)| {
            let role = person.role(&name)?;
            Some(tiers.map(from_json).transpose().map(|tiers| Project { name, role, tiers }))
        });
        visible.collect()
    }

    pub async fn project(&self, person: &Person, name: &str) -> Result<Project> {
        let projects = self.projects(person).await?;
        let known = projects.iter().map(|project| &project.name);
        let found = projects.iter().find(|project| project.name == name).cloned();
        found.ok_or_else(|| Error::NotFound(unknown("project", name, known)))
    }

    pub async fn save_project(
        &self,
        person: &Person,
        name: &str,
        document: &ProjectDocument,
        saving: Saving,
    ) -> Result<Project> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        if saving.is_update() {
            check_project(edit.db(), name).await?;
            let tiers = permitted_tiers(edit.db(), name).await?;
            let titles = Vec::from_iter(tiers.iter().map(|tier| tier.title())).join(", ");
            let now = format!("It may now use these tiers: {titles}.");
            revision_of(&tiers).check(saving.seen(), name, &now)?;
        }
        saving.check("project", name, project_exists(edit.db(), name).await?)?;
        edit.put_project(name, document).await?;
        edit.commit().await?;
        self.project(person, name).await
    }

    pub async fn delete_project(&self, person: &Person, name: &str) -> Result<()> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        edit.delete_project(name).await?;
        edit.commit().await
    }
}

impl Edit<'_> {
    pub(crate) async fn put_project(
        &mut self,
        name: &str,
        document: &ProjectDocument,
    ) -> Result<()> {
        names::check_name("project", name)?;
        let known = sqlx::query_scalar("SELECT name FROM projects").fetch_all(self.db()).await?;
        if let Some(existing) = same_in_any_case(name, known).filter(|it| it != name) {
            return Err(Error::Conflict(format!("There is already a project `{existing}`.")));
        }
        sqlx::query(
            "INSERT INTO projects (name, tiers) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET tiers = $2",
        )
        .bind(name)
        .bind(document.tiers.as_ref().map(to_json))
        .execute(self.db())
        .await?;
        // A tier that is no longer permitted stops its connections at once.
        self.changed(Change::Everything);
        let record = Record::new(self.author, Kind::Change, name, "project.save", name);
        self.record(record.with_detail(document)).await
    }

    pub(crate) async fn delete_project(&mut self, name: &str) -> Result<()> {
        check_project(self.db(), name).await?;
        if name == DEFAULT_PROJECT {
            return Err(Error::Conflict(format!("The project `{name}` always exists.")));
        }
        let deleted = sqlx::query("DELETE FROM projects WHERE name = $1").bind(name);
        // The foreign keys of whatever it still holds refuse this.
        deleted.execute(self.db()).await.map_err(|error| match error.into() {
            Error::Conflict(_) => Error::Conflict(format!(
                "Delete the connections, toolboxes and apps of `{name}` first."
            )),
            other => other,
        })?;
        approval::forget_project(self.db(), name).await?;
        forget_activity(self.db(), name).await?;
        catalog::drop_unused_definitions(self.db()).await?;
        self.changed(Change::Everything);
        self.audit(name, "project.delete", name).await
    }
}

pub(crate) fn default_project() -> String {
    DEFAULT_PROJECT.to_owned()
}

/// Suggests among all projects, so the caller's role must have been checked first.
pub(crate) async fn check_project(db: &mut Db, name: &str) -> Result<()> {
    if project_exists(db, name).await? {
        return Ok(());
    }
    let known: Vec<String> = sqlx::query_scalar("SELECT name FROM projects").fetch_all(db).await?;
    Err(Error::NotFound(unknown("project", name, known)))
}

pub(crate) async fn project_exists(db: &mut Db, name: &str) -> Result<bool> {
    let found = sqlx::query("SELECT name FROM projects WHERE name = $1").bind(name);
    Ok(found.fetch_optional(db).await?.is_some())
}

pub(crate) async fn permitted_tiers(db: &mut Db, project: &str) -> Result<Vec<Tier>> {
    let tiers: Option<String> = sqlx::query_scalar("SELECT tiers FROM projects WHERE name = $1")
        .bind(project)
        .fetch_one(db)
        .await?;
    tiers.map_or(Ok(Tier::ALL.to_vec()), from_json)
}
