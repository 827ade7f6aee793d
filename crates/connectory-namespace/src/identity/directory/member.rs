//! Who is in a project, and with which role.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::project::check_project;
use super::user::{user_exists, user_in_any_case};
use crate::audit::{Kind, Record};
use crate::grant::SharedGrant;
use crate::identity::oidc_client::roles_by_rule;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::from_word;
use crate::{Error, Namespace, Person, Principal, Result, Role};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user: String,
    pub role: Role,
    /// What company sign-in's rules give. The user gets it back at their next sign-in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role_by_rule: Option<Role>,
    /// The connections whose shared grant is this user's, and ends if they leave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_grants: Vec<String>,
}

/// What whoever sets a role takes the user's present one to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PresentRole {
    Any,
    NoMember,
    Is(Role),
}

impl Namespace {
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
        let mut by_rule = roles_by_rule(&mut db, project).await?;
        let shared = SharedGrant::all(&mut db).await?;
        let member = |(user, role): (String, String)| {
            let given = shared.iter().filter(|it| it.project == project && it.given_by == user);
            let shared_grants = given.map(|grant| grant.connection.clone()).collect();
            Ok(Member {
                role: from_word(&role)?,
                role_by_rule: by_rule.remove(&user),
                shared_grants,
                user,
            })
        };
        rows.into_iter().map(member).collect()
    }

    /// `user` may be typed in any letter case.
    pub async fn set_member(
        &self,
        person: &Person,
        (project, user): (&str, &str),
        role: Role,
        expected: PresentRole,
    ) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), project).await?;
        let user = user_in_any_case(edit.db(), user).await?.unwrap_or_else(|| user.to_owned());
        expected.check(&user, Principal::load(edit.db(), &user).await?.membership(project))?;
        edit.give_role(project, &user, role).await?;
        edit.commit().await
    }

    /// The user's grants, clients and keys for the project's servers go with the membership.
    pub async fn remove_member(&self, person: &Person, project: &str, user: &str) -> Result<()> {
        person.require(Role::Manager, project)?;
        let grants = self.revocable_grants_of(user).await?;
        let mut edit = self.edit(person).await?;
        edit.remove_member(project, user).await?;
        edit.commit().await?;
        self.revoke_at_providers(person, grants).await;
        Ok(())
    }
}

impl PresentRole {
    fn check(self, user: &str, held: Option<Role>) -> Result<()> {
        let message = match (self, held) {
            (Self::NoMember, Some(held)) => {
                format!("`{user}` is already a member, with the role {held}.")
            }
            (Self::Is(seen), Some(held)) if seen != held => {
                format!("Someone has just given `{user}` the role {held}, so nothing was changed.")
            }
            (Self::Is(_), None) => {
                format!("Someone has just removed `{user}`, so nothing was changed.")
            }
            _ => return Ok(()),
        };
        Err(Error::Conflict(message))
    }
}

impl Edit<'_> {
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
        self.end_shared_grants_left_by(user).await?;
        // An admin stays in every project.
        if !Principal::load(self.db(), user).await?.is_admin() {
            self.end_access_in_project(project, user).await?;
        }
        self.changed(Change::User(user.to_owned()));
        self.audit(project, "member.remove", user).await
    }
}
