//! Roles that the rules give, kept apart from those given by hand so that they can be taken back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::SsoRule;
use crate::identity::directory::{check_an_admin_remains, project_exists};
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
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
        check_an_admin_remains(self.db()).await?;
        self.end_shared_grants_left_by(user).await?;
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
        let highest = highest_roles(rules);
        let projects = highest.keys().copied().chain(earlier.keys().map(String::as_str));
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
            let mapped = highest.get(project).copied();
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
        if held.is_admin() {
            self.end_shared_grants_left_by(user).await?;
        }
        Ok(raises)
    }
}

/// By project.
pub(super) fn highest_roles<'a>(rules: &[&'a SsoRule]) -> BTreeMap<&'a str, Role> {
    let mut highest = BTreeMap::new();
    for rule in rules {
        let role = highest.entry(scope(rule)).or_insert(rule.role);
        *role = rule.role.max(*role);
    }
    highest
}

/// The role in a project that the rules gave each user at their last sign-in, and would again.
pub(crate) async fn roles_by_rule(db: &mut Db, project: &str) -> Result<BTreeMap<String, Role>> {
    let rows: Vec<(String, String, Option<String>)> = sqlx::query_as(
        "SELECT user_name, raised, rule_roles FROM sso_identities JOIN members USING (user_name)
         WHERE project = $1 AND EXISTS (SELECT 1 FROM sso)",
    )
    .bind(project)
    .fetch_all(db)
    .await?;
    let mut roles = BTreeMap::new();
    for (user, raised, by_rule) in rows {
        let role = match by_rule {
            Some(by_rule) => from_json::<BTreeMap<String, Role>>(by_rule)?.remove(project),
            None => from_json::<RaisedRoles>(raised)?.remove(project).map(|raised| raised.to),
        };
        roles.extend(role.map(|role| (user, role)));
    }
    Ok(roles)
}

fn scope(rule: &SsoRule) -> &str {
    if rule.role == Role::Admin { NAMESPACE } else { &rule.project }
}
