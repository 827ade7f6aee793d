//! Whom a request acts for, and what their roles permit, whichever credential it came with.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Role;
use crate::store::{Db, from_word};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Principal {
    user: Arc<str>,
    admin: bool,
    roles: BTreeMap<String, Role>,
}

impl Principal {
    /// A user who does not exist has no role.
    pub(crate) async fn load(db: &mut Db, user: &str) -> Result<Self> {
        let rows: Vec<(i64, Option<String>, Option<String>)> = sqlx::query_as(
            "SELECT admin, project, role FROM users LEFT JOIN members ON user_name = name
             WHERE name = $1",
        )
        .bind(user)
        .fetch_all(db)
        .await?;
        let admin = rows.first().is_some_and(|(admin, ..)| *admin != 0);
        let memberships = rows.into_iter().filter_map(|(_, project, role)| project.zip(role));
        let roles = memberships.map(|(project, role)| Ok((project, from_word(&role)?)));
        Ok(Self { user: user.into(), admin, roles: roles.collect::<Result<_>>()? })
    }

    /// No user's name begins with `(`.
    pub(super) fn server() -> Self {
        Self { user: "(server)".into(), admin: true, roles: BTreeMap::new() }
    }

    /// An app, which has no role, or one of its end users, who is a member of its project.
    pub(super) fn of_app(user: &str, member_of: Option<&str>) -> Self {
        let roles = member_of.map(|project| (project.to_owned(), Role::Member));
        Self { user: user.into(), admin: false, roles: roles.into_iter().collect() }
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    pub(crate) fn shared_user(&self) -> Arc<str> {
        self.user.clone()
    }

    pub fn is_admin(&self) -> bool {
        self.admin
    }

    pub fn role(&self, project: &str) -> Option<Role> {
        if self.admin { Some(Role::Admin) } else { self.membership(project) }
    }

    /// The role in the project itself, whether or not the user is an admin too.
    pub(crate) fn membership(&self, project: &str) -> Option<Role> {
        self.roles.get(project).copied()
    }

    pub fn has(&self, role: Role, project: &str) -> bool {
        self.role(project) >= Some(role)
    }

    pub(crate) fn manages_any_project(&self) -> bool {
        self.admin || self.roles.values().any(|role| *role >= Role::Manager)
    }

    /// Whether the user still holds every role that they held as `earlier`.
    pub fn has_roles_of(&self, earlier: &Self) -> bool {
        (self.is_admin() || !earlier.is_admin())
            && earlier.roles.iter().all(|(project, role)| self.has(*role, project))
    }

    pub(crate) fn require(&self, role: Role, project: &str) -> Result<()> {
        match self.role(project) {
            Some(held) if held >= role => Ok(()),
            Some(held) => Err(Error::Forbidden(format!(
                "This takes the role {role} in the project `{project}`, and yours is {held}."
            ))),
            // The same answer whether or not the project exists.
            None => Err(Error::NotFound(format!("You are in no project named `{project}`."))),
        }
    }

    pub fn require_admin(&self) -> Result<()> {
        if self.admin { Ok(()) } else { Err(Error::Forbidden("Only an admin may do this.".into())) }
    }

    pub(crate) fn require_self_or_admin(&self, user: &str) -> Result<()> {
        if user == self.user() { Ok(()) } else { self.require_admin() }
    }

    /// Whose things a listing shows. `None` is everyone's, which an admin gets by naming nobody.
    pub(crate) fn whose<'a>(&'a self, named: Option<&'a str>) -> Result<Option<&'a str>> {
        let user = named.or((!self.is_admin()).then(|| self.user()));
        user.map(|user| self.require_self_or_admin(user).map(|()| user)).transpose()
    }
}
