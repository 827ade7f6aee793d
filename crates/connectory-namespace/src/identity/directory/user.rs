//! The namespace's users.

use std::collections::BTreeMap;

use connectory_toolkit::unknown;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::project::{DEFAULT_PROJECT, check_project, default_project};
use crate::document::names;
use crate::grant::SharedGrant;
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::store::{Db, from_word};
use crate::{Error, Namespace, Person, Result, Role, approval};

pub const FIRST_ADMIN: &str = "admin";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub name: String,
    pub admin: bool,
    /// The user's role in each of their projects.
    pub roles: BTreeMap<String, Role>,
    /// The connections, as `project/name`, whose shared grant is this user's and ends with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_grants: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: String,
    #[serde(default)]
    pub role: Role,
    /// Where the role holds, unless it is `admin`.
    #[serde(default = "default_project")]
    pub project: String,
}

impl Namespace {
    /// Gives a new store its first project and its first admin.
    pub(crate) async fn create_defaults(&self) -> Result<()> {
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        let is_new = sqlx::query("INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING")
            .bind(DEFAULT_PROJECT)
            .execute(edit.db())
            .await?
            .rows_affected()
            == 1;
        if is_new {
            edit.insert_user(FIRST_ADMIN).await?;
            edit.set_admin(FIRST_ADMIN, true).await?;
            edit.commit().await?;
        }
        Ok(())
    }

    /// Adds a user, or gives one who exists this role as well.
    pub async fn add_user(&self, person: &Person, new: &NewUser) -> Result<User> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), &new.project).await?;
        edit.insert_user(&new.name).await?;
        sqlx::query(
            "UPDATE users SET expected_by_sso = 1 WHERE name = $1 AND EXISTS (SELECT 1 FROM sso)",
        )
        .bind(&new.name)
        .execute(edit.db())
        .await?;
        match new.role {
            Role::Admin => edit.give_admin(&new.name, true).await?,
            role => edit.give_role(&new.project, &new.name, role).await?,
        }
        edit.commit().await?;
        self.user(person, &new.name).await
    }

    pub async fn set_admin(&self, person: &Person, name: &str, admin: bool) -> Result<User> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        check_user(edit.db(), name).await?;
        edit.give_admin(name, admin).await?;
        edit.commit().await?;
        self.user(person, name).await
    }

    /// Ends the user's sign-ins, keys, tokens, grants and open approvals with them.
    pub async fn remove_user(&self, person: &Person, name: &str) -> Result<()> {
        person.require_admin()?;
        let grants = self.revocable_grants_of(name).await?;
        let mut edit = self.edit(person).await?;
        check_user(edit.db(), name).await?;
        sqlx::query("DELETE FROM users WHERE name = $1").bind(name).execute(edit.db()).await?;
        check_an_admin_remains(edit.db()).await?;
        edit.end_shared_grants_left_by(name).await?;
        approval::void_for_user(edit.db(), name).await?;
        edit.changed(Change::User(name.to_owned()));
        edit.audit("", "user.remove", name).await?;
        let (namespace, name, removed_at) = (self.clone(), name.to_owned(), clock::now());
        edit.commit().await?;
        let disowning = async move { namespace.disown_approvals(&name, removed_at).await };
        let (disowned, ()) =
            tokio::join!(self.detached(disowning), self.revoke_at_providers(person, grants));
        disowned.unwrap_or_else(|error| error.log());
        Ok(())
    }

    pub async fn user(&self, person: &Person, name: &str) -> Result<User> {
        person.require_self_or_admin(name)?;
        let mut db = self.store.reader().await?;
        check_user(&mut db, name).await?;
        let rows = sqlx::query_as(
            "SELECT name, admin, project, role FROM users LEFT JOIN members ON user_name = name
             WHERE name = $1",
        );
        let rows = rows.bind(name).fetch_all(&mut *db).await?;
        let found = assemble(rows, SharedGrant::all(&mut db).await?)?.pop();
        found.ok_or_else(|| Error::NotFound(format!("The user `{name}` has just been removed.")))
    }

    pub async fn users(&self, person: &Person) -> Result<Vec<User>> {
        person.require_admin()?;
        let rows = sqlx::query_as(
            "SELECT name, admin, project, role FROM users LEFT JOIN members ON user_name = name
             WHERE app IS NULL",
        );
        let mut db = self.store.reader().await?;
        assemble(rows.fetch_all(&mut *db).await?, SharedGrant::all(&mut db).await?)
    }
}

impl Edit<'_> {
    /// Leaves a user of exactly this name as they are.
    pub(crate) async fn insert_user(&mut self, name: &str) -> Result<()> {
        names::check_user_name(name)?;
        match user_in_any_case(self.db(), name).await? {
            Some(existing) if existing == name => return Ok(()),
            Some(existing) => {
                return Err(Error::Conflict(format!("There is already a user `{existing}`.")));
            }
            None => {}
        }
        approval::disown_all(self.db(), name).await?;
        sqlx::query("INSERT INTO users (name, admin, created_at) VALUES ($1, 0, $2)")
            .bind(name)
            .bind(clock::now())
            .execute(self.db())
            .await?;
        self.audit("", "user.add", name).await
    }

    pub(crate) async fn set_admin(&mut self, name: &str, admin: bool) -> Result<()> {
        sqlx::query("UPDATE users SET admin = $2 WHERE name = $1")
            .bind(name)
            .bind(i64::from(admin))
            .execute(self.db())
            .await?;
        self.changed(Change::User(name.to_owned()));
        self.audit("", if admin { "admin.add" } else { "admin.remove" }, name).await
    }
}

/// Suggests among all users, so it is for admins and for a user's own name.
pub(crate) async fn check_user(db: &mut Db, name: &str) -> Result<()> {
    if user_exists(db, name).await? {
        return Ok(());
    }
    let known: Vec<String> =
        sqlx::query_scalar("SELECT name FROM users WHERE app IS NULL").fetch_all(db).await?;
    Err(Error::NotFound(unknown("user", name, known)))
}

pub(super) async fn user_exists(db: &mut Db, name: &str) -> Result<bool> {
    let found = sqlx::query("SELECT name FROM users WHERE name = $1 AND app IS NULL").bind(name);
    Ok(found.fetch_optional(db).await?.is_some())
}

/// The user whose name differs from this one only in letter case.
pub(crate) async fn user_in_any_case(db: &mut Db, name: &str) -> Result<Option<String>> {
    // SQLite's `lower` knows only ASCII.
    let candidates = if name.is_ascii() {
        sqlx::query_scalar("SELECT name FROM users WHERE lower(name) = lower($1) AND app IS NULL")
            .bind(name)
    } else {
        sqlx::query_scalar("SELECT name FROM users WHERE app IS NULL")
    };
    Ok(same_in_any_case(name, candidates.fetch_all(db).await?))
}

/// An exact match comes first, since an earlier release let both be.
pub(super) fn same_in_any_case(name: &str, candidates: Vec<String>) -> Option<String> {
    let wanted = name.to_lowercase();
    candidates.into_iter().filter(|it| it.to_lowercase() == wanted).max_by_key(|it| it == name)
}

pub(crate) async fn check_an_admin_remains(db: &mut Db) -> Result<()> {
    let admin = sqlx::query("SELECT name FROM users WHERE app IS NULL AND admin = 1 LIMIT 1");
    let last = || Error::Conflict("This is the last admin. Make another one first.".into());
    admin.fetch_optional(db).await?.map(drop).ok_or_else(last)
}

fn assemble(
    rows: Vec<(String, i64, Option<String>, Option<String>)>,
    shared: Vec<SharedGrant>,
) -> Result<Vec<User>> {
    let mut users = BTreeMap::new();
    for (name, admin, project, role) in rows {
        let blank = || User {
            name: name.clone(),
            admin: admin != 0,
            roles: BTreeMap::new(),
            shared_grants: Vec::new(),
        };
        let user = users.entry(name.clone()).or_insert_with(blank);
        if let Some((project, role)) = project.zip(role) {
            user.roles.insert(project, from_word(&role)?);
        }
    }
    for SharedGrant { given_by, project, connection, .. } in shared {
        users
            .entry(given_by)
            .and_modify(|it| it.shared_grants.push(format!("{project}/{connection}")));
    }
    Ok(users.into_values().collect())
}
