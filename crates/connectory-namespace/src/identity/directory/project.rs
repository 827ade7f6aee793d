//! Projects and their members.

use connectory_toolkit::unknown;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::user::user_exists;
use crate::audit::{Kind, Record};
use crate::catalog::source::Tier;
use crate::document::names;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, from_json, from_word, to_json};
use crate::{Error, Namespace, Person, Result, Role, Saving, approval};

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

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user: String,
    pub role: Role,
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
        if saving == Saving::Update {
            check_project(edit.db(), name).await?;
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

    pub async fn members(&self, person: &Person, project: &str) -> Result<Vec<Member>> {
        person.require(Role::Manager, project)?;
        let mut db = self.store.reader().await?;
        check_project(&mut db, project).await?;
        let rows: Vec<(String, String)> = sqlx::query_as(
            "SELECT user_name, role FROM members WHERE project = $1 ORDER BY user_name",
        )
        .bind(project)
        .fetch_all(&mut *db)
        .await?;
        rows.into_iter().map(|(user, role)| Ok(Member { user, role: from_word(&role)? })).collect()
    }

    pub async fn set_member(&self, person: &Person, project: &str, member: &Member) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), project).await?;
        edit.give_role(project, &member.user, member.role).await?;
        edit.commit().await
    }

    /// The user's grants for the project's connections go with the membership.
    pub async fn remove_member(&self, person: &Person, project: &str, user: &str) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        edit.remove_member(project, user).await?;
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
            Error::Conflict(_) => {
                Error::Conflict(format!("Delete the connections and toolboxes of `{name}` first."))
            }
            other => other,
        })?;
        approval::forget_project(self.db(), name).await?;
        self.changed(Change::Everything);
        self.audit(name, "project.delete", name).await
    }

    pub(crate) async fn set_member(&mut self, project: &str, user: &str, role: Role) -> Result<()> {
        if role == Role::Admin {
            let message = "`admin` is a role in the namespace, not in a project.";
            return Err(Error::in_field("role", message));
        }
        if !user_exists(self.db(), user).await? {
            return Err(Error::NotFound(format!(
                "There is no user `{user}`. An admin adds users."
            )));
        }
        sqlx::query(
            "INSERT INTO members (project, user_name, role) VALUES ($1, $2, $3)
             ON CONFLICT (project, user_name) DO UPDATE SET role = $3",
        )
        .bind(project)
        .bind(user)
        .bind(role.as_str())
        .execute(self.db())
        .await?;
        self.changed(Change::User(user.to_owned()));
        let record = Record::new(self.author, Kind::Change, project, "member.set", user);
        self.record(record.with_detail(&serde_json::json!({ "role": role }))).await
    }

    pub(crate) async fn remove_member(&mut self, project: &str, user: &str) -> Result<()> {
        let removed = sqlx::query("DELETE FROM members WHERE project = $1 AND user_name = $2");
        if removed.bind(project).bind(user).execute(self.db()).await?.rows_affected() == 0 {
            return Err(Error::NotFound(format!("`{user}` is not a member of `{project}`.")));
        }
        self.drop_grants_in_project(project, user).await?;
        self.changed(Change::User(user.to_owned()));
        self.audit(project, "member.remove", user).await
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
