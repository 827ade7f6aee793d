//! Finding and removing an app's end users.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::{IntoParams, ToSchema};

use super::name::full_name;
use super::{AppAccess, EndUserName, LoadedApp};
use crate::connection::ConnectionRef;
use crate::store::changes::Change;
use crate::store::{Db, clock, placeholders};
use crate::vault::token::HashedToken;
use crate::{Error, Namespace, Result, approval};

const PAGE: u16 = 100;
const LARGEST_PAGE: u16 = 1000;
/// Past this many tokens, it is cheaper for each replica to look through all that it remembers.
const MOST_TOKENS_NAMED: usize = 200;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EndUser {
    /// The app's own id for them.
    pub user: String,
    pub created_at: Timestamp,
    pub grants: Vec<EndUserGrant>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EndUserGrant {
    pub connection: String,
    pub state: GrantState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GrantState {
    Connected,
    /// Someone has consented at their link, and the app has yet to say that it was them.
    Unconfirmed,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EndUserPage {
    /// The `next` of the page before.
    pub after: Option<String>,
    /// At most 1,000. The default is 100.
    pub limit: Option<u16>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct EndUsers {
    pub users: Vec<EndUser>,
    /// Absent on the last page.
    pub next: Option<String>,
}

impl Namespace {
    pub async fn end_users(&self, access: &AppAccess, page: &EndUserPage) -> Result<EndUsers> {
        let limit = page.limit.unwrap_or(PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(Error::in_field("limit", format!("Give 1 to {LARGEST_PAGE}.")));
        }
        let mut db = self.store.reader().await?;
        let mut rows: Vec<(String, i64)> = sqlx::query_as(
            "SELECT name, created_at FROM users WHERE app = $1 AND name > $2 ORDER BY name LIMIT $3",
        )
        .bind(&access.app.id)
        .bind(full_name(&access.app.id, page.after.as_deref().unwrap_or_default()))
        .bind(i64::from(limit) + 1)
        .fetch_all(&mut *db)
        .await?;
        let has_more = rows.len() > limit.into();
        rows.truncate(limit.into());
        let users = EndUser::with_grants(&mut db, rows).await?;
        let next = users.last().filter(|_| has_more).map(|last| last.user.clone());
        Ok(EndUsers { users, next })
    }

    pub async fn end_user(&self, access: &AppAccess, id: &str) -> Result<EndUser> {
        let (name, mut db) = (access.app.name_of(id)?, self.store.reader().await?);
        let found = sqlx::query_scalar("SELECT created_at FROM users WHERE name = $1").bind(&name);
        let created_at = found.fetch_optional(&mut *db).await?.ok_or_else(no_such_end_user)?;
        EndUser::with_grants(&mut db, vec![(name, created_at)])
            .await?
            .pop()
            .ok_or_else(no_such_end_user)
    }

    /// Their tokens, grants, links and files go with their row.
    pub async fn remove_end_user(&self, access: &AppAccess, id: &str) -> Result<()> {
        let name = access.app.name_of(id)?;
        let revocable = self.revocable_grants_of(&name).await?;
        let mut edit = self.edit(&access.caller).await?;
        // A token that is being made holds this row too, so none is missed below.
        let held = sqlx::query("UPDATE users SET admin = 0 WHERE name = $1").bind(&name);
        if held.execute(edit.db()).await?.rows_affected() == 0 {
            return Err(no_such_end_user());
        }
        let tokens =
            sqlx::query_scalar("DELETE FROM app_tokens WHERE user_name = $1 RETURNING hash");
        let tokens: Vec<String> = tokens.bind(&name).fetch_all(edit.db()).await?;
        if tokens.len() > MOST_TOKENS_NAMED {
            edit.changed(Change::User(name.clone()));
        } else {
            let hashes = tokens.iter().filter_map(|hash| HashedToken::from_stored(hash));
            hashes.for_each(|hash| edit.changed(Change::Token(hash)));
        }
        edit.announce_grants_of(&name).await?;
        sqlx::query("DELETE FROM users WHERE name = $1").bind(&name).execute(edit.db()).await?;
        approval::forget_end_user(edit.db(), &name).await?;
        edit.audit(access.app.project(), "end_user.remove", &name).await?;
        edit.commit().await?;
        self.revoke_at_providers(&access.caller, revocable).await;
        Ok(())
    }

    pub async fn revoke_end_user_grant(
        &self,
        access: &AppAccess,
        id: &str,
        connection: &str,
    ) -> Result<()> {
        let name = access.app.name_of(id)?;
        let snapshot = self.snapshot(access.app.project(), connection).await?;
        // With the links go the consents that wait to be confirmed, which would bring it back.
        let was_asked = self.end_consents(&snapshot, &name).await?;
        match self.revoke_grant_of(&access.caller, snapshot, Some(&name)).await {
            Err(Error::NotFound(_)) if was_asked => Ok(()),
            outcome => outcome,
        }
    }
}

impl EndUser {
    /// From each one's full name and time of creation.
    async fn with_grants(db: &mut Db, users: Vec<(String, i64)>) -> Result<Vec<Self>> {
        if users.is_empty() {
            return Ok(Vec::new());
        }
        let (names, now) = (placeholders(users.len()), users.len() + 1);
        let query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT user_name, trust_id, CAST(1 AS BIGINT) FROM grants WHERE user_name IN ({names})
             UNION ALL SELECT user_name, trust_id, 0 FROM consent_links link
             JOIN unconfirmed_grants waiting ON link_id = link.id
             WHERE user_name IN ({names}) AND waiting.expires_at > ${now} ORDER BY 3"
        )));
        let query = users.iter().fold(query, |query, (name, _)| query.bind(name));
        let rows: Vec<(String, String, i64)> = query.bind(clock::now()).fetch_all(&mut *db).await?;
        let trusts = BTreeSet::from_iter(rows.iter().map(|(_, trust_id, _)| trust_id.as_str()));
        let connections = ConnectionRef::by_trust(db, trusts).await?;

        // A grant that is usable comes later, and so hides one that waits to replace it.
        let mut states = HashMap::<_, BTreeMap<_, _>>::new();
        for (name, trust_id, is_usable) in rows {
            let Some(connection) = connections.get(&trust_id) else { continue };
            let state =
                if is_usable == 1 { GrantState::Connected } else { GrantState::Unconfirmed };
            states.entry(name).or_default().insert(connection.name.clone(), state);
        }
        let end_user = |(name, created_at): (String, i64)| {
            let states = states.remove(&name).into_iter().flatten();
            Self {
                user: EndUserName::parse(&name).map_or(&*name, |it| it.id).to_owned(),
                created_at: clock::timestamp(created_at),
                grants: states
                    .map(|(connection, state)| EndUserGrant { connection, state })
                    .collect(),
            }
        };
        Ok(users.into_iter().map(end_user).collect())
    }
}

/// Makes the end user if they are new, and holds their row until the transaction ends.
pub(crate) async fn enrol(db: &mut Db, app: &LoadedApp, name: &str) -> Result<()> {
    sqlx::query(
        "INSERT INTO users (name, admin, created_at, app) VALUES ($1, 0, $2, $3)
         ON CONFLICT (name) DO UPDATE SET admin = 0",
    )
    .bind(name)
    .bind(clock::now())
    .bind(&app.id)
    .execute(db)
    .await?;
    Ok(())
}

fn no_such_end_user() -> Error {
    Error::NotFound("This app has no such end user.".into())
}
