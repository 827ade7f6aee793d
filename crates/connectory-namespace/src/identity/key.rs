//! Bearer secrets for Connectory itself.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::authenticate::unknown_credential;
use super::caller::{CallerCredential, stored_server};
use super::directory::{check_user, default_project};
use crate::app::APP_KEY_PREFIX;
use crate::audit::{Kind, Record};
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::from_word;
use crate::vault::token::{self, HashedToken, PlainToken};
use crate::{Caller, Error, Namespace, Person, Result};

const LONGEST_LABEL: usize = 200;
const ENDING_LENGTH: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyKind {
    /// Lists and calls tools, and nothing else.
    #[default]
    Agent,
    /// Manages, within its user's role. MCP URLs refuse it.
    Api,
}

impl KeyKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Api => "api",
        }
    }

    /// Lets people and secret scanners tell what a key is.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Agent => "cty_agent_",
            Self::Api => "cty_api_",
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// Whoever asks, unless an admin names someone else.
    pub user: Option<String>,
    #[serde(default)]
    pub kind: KeyKind,
    #[serde(default)]
    pub label: String,
    /// Limits an agent key to this connection or toolbox of `project`.
    pub server: Option<String>,
    #[serde(default = "default_project")]
    pub project: String,
    /// Seconds. Without it the key lasts until it is revoked.
    pub expires_in: Option<u64>,
}

impl NewKey {
    pub fn new(user: &str, kind: KeyKind, label: &str) -> Self {
        let (user, label) = (Some(user.to_owned()), label.to_owned());
        Self { user, kind, label, server: None, project: default_project(), expires_in: None }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub id: String,
    pub user: String,
    pub kind: KeyKind,
    pub label: String,
    /// The path of the only server that takes this key.
    pub server: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// The key's last characters. A key from before they were kept has none.
    #[serde(default)]
    pub ending: Option<String>,
    /// To within ten minutes.
    #[serde(default)]
    pub used_at: Option<Timestamp>,
}

/// The only time that a key's secret is shown.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct IssuedKey {
    pub key: String,
    #[serde(flatten)]
    pub details: Key,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    user_name: String,
    kind: String,
    label: String,
    server: Option<String>,
    created_at: i64,
    expires_at: Option<i64>,
    ending: Option<String>,
    used_at: Option<i64>,
}

impl Key {
    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| end <= Timestamp::now())
    }
}

impl Row {
    fn into_key(self) -> Result<Key> {
        Ok(Key {
            id: self.id,
            user: self.user_name,
            kind: from_word(&self.kind)?,
            label: self.label,
            server: self.server,
            created_at: clock::timestamp(self.created_at),
            expires_at: self.expires_at.map(clock::timestamp),
            ending: self.ending,
            used_at: self.used_at.map(clock::timestamp),
        })
    }
}

impl Namespace {
    pub(super) async fn load_key(&self, hash: HashedToken) -> Result<Caller> {
        let mut db = self.store.reader().await?;
        let row: Row = sqlx::query_as("SELECT * FROM keys WHERE hash = $1")
            .bind(hash.stored())
            .fetch_optional(&mut *db)
            .await?
            .ok_or_else(unknown_credential)?;
        let credential = match from_word(&row.kind)? {
            KeyKind::Agent => {
                let server = row.server.as_deref().map(stored_server).transpose()?;
                CallerCredential::AgentKey { id: row.id, server }
            }
            KeyKind::Api => CallerCredential::ApiKey { id: row.id },
        };
        Caller::load(&mut db, &row.user_name, credential, row.expires_at).await
    }

    pub async fn create_key(&self, person: &Person, new: &NewKey) -> Result<IssuedKey> {
        let user = new.user.as_deref().unwrap_or(person.user());
        person.require_self_or_admin(user)?;
        if new.label.len() > LONGEST_LABEL || new.label.contains(char::is_control) {
            let message = format!("A label is one line of at most {LONGEST_LABEL} bytes.");
            return Err(Error::in_field("label", message));
        }
        let server = match (&new.server, new.kind) {
            (None, _) => None,
            (Some(server), KeyKind::Agent) => {
                let name = self.find_server(person, &new.project, server).await?;
                Some(self.server(person, &name).await?.name().clone())
            }
            (Some(_), KeyKind::Api) => {
                return Err(Error::in_field("server", "Only an agent key is for one server."));
            }
        };
        let secret = PlainToken::generate(new.kind.prefix());
        let mut edit = self.edit(person).await?;
        check_user(edit.db(), user).await?;
        if let Some(server) = &server {
            edit.check_still_exists(server).await?;
        }
        let row: Row = sqlx::query_as(
            "INSERT INTO keys
               (id, hash, user_name, kind, label, server, created_at, expires_at, ending)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING *",
        )
        .bind(token::new_id())
        .bind(secret.hashed().stored())
        .bind(user)
        .bind(new.kind.as_str())
        .bind(&new.label)
        .bind(server.map(|server| server.path()))
        .bind(clock::now())
        .bind(new.expires_in.map(|seconds| clock::after(Duration::from_secs(seconds))))
        .bind(&secret.expose()[secret.expose().len() - ENDING_LENGTH..])
        .fetch_one(edit.db())
        .await?;
        let details = row.into_key()?;
        let record = Record::new(person, Kind::Change, "", "key.create", &*details.id);
        edit.record(record.with_detail(&details)).await?;
        edit.commit().await?;
        Ok(IssuedKey { key: secret.expose().to_owned(), details })
    }

    /// The keys of `user`. Without one, everyone's for an admin and their own for anyone else.
    pub async fn keys(&self, person: &Person, user: Option<&str>) -> Result<Vec<Key>> {
        let query = match person.whose(user)? {
            Some(user) => {
                sqlx::query_as("SELECT * FROM keys WHERE user_name = $1 ORDER BY created_at")
                    .bind(user)
            }
            None => sqlx::query_as("SELECT * FROM keys ORDER BY created_at"),
        };
        let rows: Vec<Row> = query.fetch_all(self.store.readers()).await?;
        let current =
            |row: Row| Row { used_at: row.used_at.max(self.key_uses.latest(&row.id)), ..row };
        rows.into_iter().map(current).map(Row::into_key).collect()
    }

    pub async fn revoke_key(&self, person: &Person, id: &str) -> Result<()> {
        let mut edit = self.edit(person).await?;
        let owner: Option<String> =
            sqlx::query_scalar("DELETE FROM keys WHERE id = $1 RETURNING user_name")
                .bind(id)
                .fetch_optional(edit.db())
                .await?;
        // The id is not repeated, since people paste the key in its place.
        let owner = owner
            .filter(|owner| person.require_self_or_admin(owner).is_ok())
            .ok_or_else(|| Error::NotFound("You have no key with that id.".into()))?;
        edit.changed(Change::User(owner));
        edit.audit("", "key.revoke", id).await?;
        edit.commit().await
    }
}

/// A connection that held an `api` key or an app's would let its agent approve its own calls, by
/// whatever address it reached us.
pub(crate) fn holds_own_key(text: &str) -> bool {
    text.contains(KeyKind::Api.prefix()) || text.contains(APP_KEY_PREFIX)
}
