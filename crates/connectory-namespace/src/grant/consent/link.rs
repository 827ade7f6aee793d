//! The links at which people consent.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{ErrorCode, ToolError};

use super::end_user::CONFIRM_WITHIN;
use crate::connection::{ConnectionRef, Snapshot};
use crate::store::clock;
use crate::store::{Db, Store};
use crate::vault::token;
use crate::{Caller, EndUserName, Error, Link, Namespace, Person, Result, Role};

const LIFETIME: Duration = Duration::from_secs(3600);
/// An agent that keeps asking gets the same link, and makes no write, for this long.
const FRESH_FOR: Duration = Duration::from_secs(60);
/// How long an expired link still offers a fresh one.
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// A link that its own user has opened.
pub(super) struct OpenLink {
    pub(super) id: String,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) return_to: String,
    pub(super) has_expired: bool,
}

impl Snapshot {
    pub(crate) fn check_may_consent(&self, caller: &Caller) -> Result<()> {
        if !self.trust.needs_grant() {
            return Err(Error::Conflict(format!("`{}` needs no consent.", self.identity.name)));
        }
        let role = if self.trust.per_user { Role::Member } else { Role::Manager };
        caller.require(role, &self.identity.project)
    }
}

impl Namespace {
    /// A link for `user`, or for `person`. The browser is sent to `return_to` at the end, so it
    /// must be a place that the caller trusts.
    pub async fn consent_link(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        user: Option<&str>,
        return_to: Option<&str>,
    ) -> Result<Link> {
        person.require(Role::Member, project)?;
        let snapshot = self.snapshot(project, name).await?;
        snapshot.check_may_consent(person)?;
        let user = user.unwrap_or(person.user());
        if user != person.user() {
            person.require(Role::Manager, project)?;
            let other = Caller::without_proof(&mut *self.store.reader().await?, user).await?;
            snapshot.check_may_consent(&other).map_err(|_| {
                let role = if snapshot.trust.per_user { Role::Member } else { Role::Manager };
                Error::in_field("user", format!("`{user}` is no {role} of `{project}`."))
            })?;
        }
        self.link_to_consent(&snapshot, user, return_to.unwrap_or_default()).await
    }

    /// A fresh link in place of one that has expired.
    pub async fn renew_consent_link(&self, person: &Person, link: &str) -> Result<Link> {
        let link = self.open_link(person, link).await?;
        self.link_to_consent(&link.snapshot, person.user(), &link.return_to).await
    }

    pub(crate) async fn consent_required(&self, caller: &Caller, snapshot: &Snapshot) -> ToolError {
        let (name, user) = (&snapshot.identity.name, caller.user());
        if snapshot.check_may_consent(caller).is_err() {
            let message = format!(
                "`{name}` has no working shared credential. Ask a manager to supply one with \
                 `connectory connection consent {name}`, then call again."
            );
            return ToolError::new(ErrorCode::ConsentRequired, message);
        }
        match self.link_to_consent(snapshot, user, "").await {
            Ok(Link { url, .. }) => {
                let user = caller.app().map_or(user, |_| "the user");
                let message = format!(
                    "`{name}` needs the consent of {user}. Ask them to open {url} and then call again."
                );
                ToolError::new(ErrorCode::ConsentRequired, message).with_url(url)
            }
            Err(error) => error.into(),
        }
    }

    pub(crate) async fn link_to_consent(
        &self,
        snapshot: &Snapshot,
        user: &str,
        return_to: &str,
    ) -> Result<Link> {
        let open: Option<(String, i64)> = sqlx::query_as(
            "SELECT id, expires_at FROM consent_links
             WHERE user_name = $1 AND connection_id = $2 AND return_to = $3 AND expires_at > $4
             ORDER BY expires_at DESC LIMIT 1",
        )
        .bind(user)
        .bind(&snapshot.identity.id)
        .bind(return_to)
        .bind(clock::now())
        .fetch_optional(self.store.readers())
        .await?;
        let is_end_users = EndUserName::parse(user).is_some();
        let is_stale = |expires_at: i64| expires_at < clock::after(LIFETIME - FRESH_FOR);
        // Anyone who holds an end user's link can use it, so its life is never extended.
        let open = open.filter(|(_, expires_at)| !(is_end_users && is_stale(*expires_at)));
        let (id, mut expires_at) = open.unwrap_or_else(|| (token::new_id(), 0));
        if is_stale(expires_at) {
            expires_at = clock::after(LIFETIME);
            sqlx::query(
                "INSERT INTO consent_links (id, connection_id, user_name, return_to, expires_at)
                 VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET expires_at = $5",
            )
            .bind(&id)
            .bind(&snapshot.identity.id)
            .bind(user)
            .bind(return_to)
            .bind(expires_at)
            .execute(self.store.writers())
            .await?;
        }
        let pages = if is_end_users { "connect" } else { "consent" };
        let url = format!("{}/{pages}/{id}", self.public_url());
        Ok(Link { url, expires_at: clock::timestamp(expires_at) })
    }

    /// Says whether the user had any link to this connection that was still open.
    pub(crate) async fn end_consents(&self, snapshot: &Snapshot, user: &str) -> Result<bool> {
        let ended = sqlx::query_scalar(
            "DELETE FROM consent_links WHERE user_name = $1 AND connection_id = $2
             RETURNING expires_at",
        );
        let ended = ended.bind(user).bind(&snapshot.identity.id);
        let expiries: Vec<i64> = ended.fetch_all(self.store.writers()).await?;
        Ok(expiries.into_iter().any(|expiry| expiry > clock::now()))
    }

    pub(crate) async fn is_consent_awaited(&self, link: &str) -> Result<bool> {
        let open = sqlx::query("SELECT id FROM consent_links WHERE id = $1 AND expires_at > $2");
        Ok(open.bind(link).bind(clock::now()).fetch_optional(self.store.readers()).await?.is_some())
    }

    pub(super) async fn open_link(&self, person: &Person, id: &str) -> Result<OpenLink> {
        let unknown =
            || Error::NotFound("This consent link is unknown. Ask your agent again.".into());
        let mut db = self.store.reader().await?;
        let (user, connection_id, return_to, expires_at): (String, String, String, i64) =
            sqlx::query_as(
                "SELECT user_name, connection_id, return_to, expires_at FROM consent_links
                 WHERE id = $1",
            )
            .bind(id)
            .fetch_optional(&mut *db)
            .await?
            .ok_or_else(unknown)?;
        let mut found = ConnectionRef::by_id(&mut db, [connection_id.as_str()].into()).await?;
        drop(db);
        let ConnectionRef { project, name, .. } =
            found.remove(&connection_id).ok_or_else(unknown)?;
        if user != person.user() {
            return Err(someone_elses(person));
        }
        // The link may be for a state of the connection that this replica has yet to hear of.
        self.catch_up().await?;
        let snapshot = self.snapshot(&project, &name).await?;
        snapshot.check_may_consent(person)?;
        Ok(OpenLink {
            id: id.to_owned(),
            snapshot,
            return_to,
            has_expired: expires_at <= clock::now(),
        })
    }
}

pub(super) fn someone_elses(person: &Person) -> Error {
    Error::Forbidden(format!(
        "This consent was started for someone else, or in another browser. You are signed in as \
         {}; ask your own agent for your own link.",
        person.user()
    ))
}

/// A grant answers every link that asked for it, however it came. So a link that someone else has
/// seen is of no use to them once its user has connected. `user` is `None` for a shared grant.
pub(in crate::grant) async fn use_up_links(
    db: &mut Db,
    connection_id: &str,
    user: Option<&str>,
) -> Result<()> {
    let Some(user) = user else {
        let all = sqlx::query(
            "UPDATE consent_links SET expires_at = $2 WHERE connection_id = $1 AND expires_at > $2",
        );
        all.bind(connection_id).bind(clock::now()).execute(db).await?;
        return Ok(());
    };
    let unconfirmed = sqlx::query(
        "DELETE FROM unconfirmed_grants WHERE link_id IN
           (SELECT id FROM consent_links WHERE connection_id = $1 AND user_name = $2)",
    );
    unconfirmed.bind(connection_id).bind(user).execute(&mut *db).await?;
    let own = sqlx::query(
        "UPDATE consent_links SET expires_at = $3
         WHERE connection_id = $1 AND user_name = $2 AND expires_at > $3",
    );
    own.bind(connection_id).bind(user).bind(clock::now()).execute(db).await?;
    Ok(())
}

pub(in crate::grant) async fn sweep(store: &Store) -> Result<()> {
    for (table, expired, since) in [
        ("consent_attempts", "expires_at < $1", Duration::ZERO),
        ("unconfirmed_grants", "expires_at < $1", Duration::ZERO),
        // An end user's offers no fresh one, and an agent that keeps asking makes one a minute.
        ("consent_links", "expires_at < $1 AND user_name LIKE '(%'", CONFIRM_WITHIN),
        ("consent_links", "expires_at < $1", REMEMBERED_FOR),
    ] {
        store.sweep(table, expired, clock::before(since)).await?;
    }
    Ok(())
}
