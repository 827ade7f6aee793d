//! Roles that the rules give, kept apart from those given by hand so that they can be taken back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::SsoRule;
use crate::identity::project_exists;
use crate::store::edit::Edit;
use crate::store::{from_json, to_json};
use crate::{Principal, Result, Role};

/// Stands where a project's name would, for the role `admin`.
const NAMESPACE: &str = "";

/// A role that a rule has put above the one that was given by hand.
#[derive(Serialize, Deserialize)]
pub(super) struct RaisedRole {
    from: Option<Role>,
    to: Role,
}

/// By project.
pub(super) type RaisedRoles = BTreeMap<String, RaisedRole>;

impl Edit<'_> {
    /// Gives a role by hand. It then outlasts the rules, even if they had given the same one.
    pub(crate) async fn give_role(&mut self, project: &str, user: &str, role: Role) -> Result<()> {
        self.set_member(project, user, role).await?;
        self.forget_raise(project, user).await
    }

    /// As [`Self::give_role`].
    pub(crate) async fn give_admin(&mut self, user: &str, admin: bool) -> Result<()> {
        self.set_admin(user, admin).await?;
        self.forget_raise(NAMESPACE, user).await
    }

    async fn forget_raise(&mut self, project: &str, user: &str) -> Result<()> {
        let identities = sqlx::query_as::<_, (String, String)>(
            "SELECT issuer, raised FROM sso_identities WHERE user_name = $1",
        );
        for (issuer, raised) in identities.bind(user).fetch_all(self.db()).await? {
            let mut raises: RaisedRoles = from_json(raised)?;
            raises.remove(project);
            let update = sqlx::query(
                "UPDATE sso_identities SET raised = $3 WHERE user_name = $1 AND issuer = $2",
            );
            update.bind(user).bind(issuer).bind(to_json(&raises)).execute(self.db()).await?;
        }
        Ok(())
    }

    /// Gives the user, in each project, the higher of the rules' role and the one given by hand.
    pub(super) async fn map_roles(
        &mut self,
        user: &str,
        rules: &[&SsoRule],
        earlier: &RaisedRoles,
    ) -> Result<RaisedRoles> {
        let held = Principal::load(self.db(), user).await?;
        let projects =
            rules.iter().map(|rule| scope(rule)).chain(earlier.keys().map(String::as_str));
        let projects: BTreeSet<&str> = projects.collect();
        let mut raises = RaisedRoles::new();
        for project in projects {
            let current = match project {
                NAMESPACE => held.is_admin().then_some(Role::Admin),
                _ if project_exists(self.db(), project).await? => held.membership(project),
                _ => continue,
            };
            let raise = earlier.get(project).filter(|raise| Some(raise.to) == current);
            let by_hand = raise.map_or(current, |raise| raise.from);
            let mapped = rules.iter().filter(|rule| scope(rule) == project).map(|it| it.role).max();
            if let Some(to) = mapped.filter(|_| mapped > by_hand) {
                raises.insert(project.to_owned(), RaisedRole { from: by_hand, to });
            }
            match (project, mapped.max(by_hand)) {
                (_, wanted) if wanted == current => {}
                (NAMESPACE, wanted) => self.set_admin(user, wanted.is_some()).await?,
                (_, Some(role)) => self.set_member(project, user, role).await?,
                (_, None) => self.remove_member(project, user).await?,
            }
        }
        Ok(raises)
    }
}

fn scope(rule: &SsoRule) -> &str {
    if rule.role == Role::Admin { NAMESPACE } else { &rule.project }
}
