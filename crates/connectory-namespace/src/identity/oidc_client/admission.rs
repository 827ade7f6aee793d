//! From an issuer and a subject to a user, with the roles that the rules give today.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::roles::{RaisedRoles, highest_roles};
use super::rules::Claims;
use super::{Sso, SsoRule};
use crate::identity::directory::user_in_any_case;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
use crate::vault::token::PlainToken;
use crate::{Error, Namespace, Person, Result, Role};

/// Someone whom the provider has signed in.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SsoIdentity {
    pub issuer: String,
    pub subject: String,
    /// The name of the user whom they are, or were.
    pub user: String,
    /// Their user was removed, and they stay out until this identity is forgotten.
    pub removed: bool,
    pub signed_in_at: Timestamp,
}

impl Namespace {
    pub(super) async fn admit_by_sso(&self, sso: &Sso, mut claims: Claims) -> Result<PlainToken> {
        let rules = claims.matching(sso);
        let is_complete = match claims.gap.take() {
            Some(failure) if rules.is_empty() => return Err(failure),
            gap => gap.is_none(),
        };
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        let known: Option<(Option<String>, String)> = sqlx::query_as(
            "SELECT user_name, raised FROM sso_identities WHERE subject = $1 AND issuer = $2",
        )
        .bind(&claims.subject)
        .bind(&sso.issuer)
        .fetch_optional(edit.db())
        .await?;
        let (user, raised) = match known {
            // Half of the claims are no ground for taking a role away.
            Some((Some(user), _)) if !is_complete => (user, None),
            Some((Some(user), raised)) => (user, Some(from_json(raised)?)),
            _ if rules.is_empty() => return Err(unlisted(sso, &claims)),
            removed => {
                let user = edit.link_user(sso, &claims, &rules, removed.is_some()).await?;
                (user, Some(RaisedRoles::new()))
            }
        };
        if let Some(raised) = raised {
            let raised = edit.map_roles(&user, &rules, &raised).await?;
            sqlx::query(
                "INSERT INTO sso_identities
                   (subject, issuer, user_name, known_as, raised, rule_roles, signed_in_at)
                 VALUES ($1, $2, $3, $3, $4, $5, $6)
                 ON CONFLICT (subject, issuer) DO UPDATE
                 SET user_name = $3, known_as = $3, raised = $4, rule_roles = $5, signed_in_at = $6",
            )
            .bind(&claims.subject)
            .bind(&sso.issuer)
            .bind(&user)
            .bind(to_json(&raised))
            .bind(to_json(&highest_roles(&rules)))
            .bind(clock::now())
            .execute(edit.db())
            .await?;
        }
        // Someone who is no longer listed still loses what the rules gave them.
        if rules.is_empty() {
            edit.commit().await?;
            return Err(unlisted(sso, &claims));
        }
        let secret = PlainToken::generate("");
        edit.start_sign_in(&user, &secret).await?;
        edit.commit().await?;
        Ok(secret)
    }

    pub async fn sso_identities(&self, person: &Person) -> Result<Vec<SsoIdentity>> {
        person.require_admin()?;
        let rows: Vec<(String, String, String, Option<String>, i64)> = sqlx::query_as(
            "SELECT issuer, subject, known_as, user_name, signed_in_at FROM sso_identities
             ORDER BY known_as",
        )
        .fetch_all(self.store.readers())
        .await?;
        let identities = rows.into_iter().map(|(issuer, subject, user, living, at)| {
            let (removed, signed_in_at) = (living.is_none(), clock::timestamp(at));
            SsoIdentity { issuer, subject, user, removed, signed_in_at }
        });
        Ok(identities.collect())
    }

    /// The subject's next sign-in is then judged as a first one. Their user, if any, stays.
    pub async fn forget_sso_identity(&self, person: &Person, subject: &str) -> Result<()> {
        let issuer = self.sso(person).await?.issuer;
        let mut edit = self.edit(person).await?;
        let (user, raised): (Option<String>, String) = sqlx::query_as(
            "DELETE FROM sso_identities WHERE subject = $1 AND issuer = $2
             RETURNING user_name, raised",
        )
        .bind(subject)
        .bind(issuer)
        .fetch_optional(edit.db())
        .await?
        .ok_or_else(|| Error::NotFound(format!("Nobody has signed in as subject `{subject}`.")))?;
        if let Some(user) = user {
            edit.map_roles(&user, &[], &from_json(raised)?).await?;
        }
        edit.audit("", "sso.forget", subject).await?;
        edit.commit().await
    }

    /// The name of the user who has this name, or else this subject at the company's provider.
    /// What names nobody whom `person` manages comes back as it is, to fail as any unknown name.
    pub async fn user_by_name_or_subject(&self, person: &Person, typed: &str) -> Result<String> {
        let issuer = match self.stored_sso().await {
            Err(Error::NotFound(_)) => return Ok(typed.to_owned()),
            stored => stored?.sso.issuer,
        };
        let rows: Vec<(String, Option<String>)> = sqlx::query_as(
            "SELECT name, project FROM sso_identities JOIN users ON name = sso_identities.user_name
             LEFT JOIN members ON members.user_name = name
             WHERE subject = $1 AND issuer = $2 AND NOT EXISTS (SELECT 1 FROM users WHERE name = $1)",
        )
        .bind(typed)
        .bind(issuer)
        .fetch_all(self.store.readers())
        .await?;
        let known = rows.into_iter().find(|(user, project)| {
            person.require_self_or_admin(user).is_ok()
                || project.as_ref().is_some_and(|project| person.has(Role::Manager, project))
        });
        Ok(known.map_or_else(|| typed.to_owned(), |(user, _)| user))
    }
}

impl Edit<'_> {
    /// The user whom a subject without one becomes.
    async fn link_user(
        &mut self,
        sso: &Sso,
        claims: &Claims,
        rules: &[&SsoRule],
        was_removed: bool,
    ) -> Result<String> {
        let named = rules.iter().find_map(|rule| rule.user.as_deref());
        let address = claims.verified_email().filter(|_| named.is_none());
        let expected = expected_user(self.db(), named.or(address).unwrap_or_default()).await?;
        let user = match expected {
            Some(user) => user,
            None if was_removed => {
                return Err(refusal(sso, claims, "and an admin has removed your user."));
            }
            None => {
                let user = named.map_or_else(|| claims.name(sso), str::to_owned);
                let is_free = match named {
                    Some(_) => !has_identity(self.db(), &user, &sso.issuer).await?,
                    None => user_in_any_case(self.db(), &user).await?.is_none(),
                };
                if !is_free {
                    let why = format!(
                        "but the user `{user}` is not known to be you. An admin can add a rule \
                         with your `subject` and the `user` that you are."
                    );
                    return Err(refusal(sso, claims, &why));
                }
                self.insert_user(&user).await?;
                user
            }
        };
        self.audit("", "sso.link", &user).await?;
        Ok(user)
    }
}

fn refusal(sso: &Sso, claims: &Claims, why: &str) -> Error {
    let (name, subject) = (claims.name(sso), &claims.subject);
    Error::Forbidden(format!("You are {name} (subject {subject}) at the provider, {why}"))
}

fn unlisted(sso: &Sso, claims: &Claims) -> Error {
    let advice = claims.likely_obstacle(sso).unwrap_or("Ask an admin to list you.");
    refusal(sso, claims, &format!("and no rule lets you in. {advice}"))
}

/// A user whom an admin has added ahead of their first company sign-in.
async fn expected_user(db: &mut Db, name: &str) -> Result<Option<String>> {
    let expected = sqlx::query_scalar(
        "SELECT name FROM users WHERE lower(name) = lower($1) AND app IS NULL AND expected_by_sso = 1
         AND NOT EXISTS (SELECT 1 FROM sso_identities WHERE user_name = name)",
    );
    Ok(expected.bind(name).fetch_optional(db).await?)
}

/// An address can pass to another person, who must not inherit its user.
async fn has_identity(db: &mut Db, user: &str, issuer: &str) -> Result<bool> {
    let found =
        sqlx::query("SELECT subject FROM sso_identities WHERE user_name = $1 AND issuer = $2");
    Ok(found.bind(user).bind(issuer).fetch_optional(db).await?.is_some())
}
