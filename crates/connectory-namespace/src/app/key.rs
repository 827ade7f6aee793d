//! The key that an app's backend holds, and its replacement.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::manage::stored;
use super::name::app_id;
use crate::identity::unknown_credential;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, clock};
use crate::vault::token::{self, HashedToken, PlainToken};
use crate::{Caller, Error, Namespace, Person, Result, Role, Saving};

pub(crate) const APP_KEY_PREFIX: &str = "cty_app_";
const OVERLAP: Duration = Duration::from_secs(24 * 3600);
const LONGEST_OVERLAP: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AppKey {
    pub id: String,
    pub created_at: Timestamp,
    /// For a key that has been replaced.
    pub expires_at: Option<Timestamp>,
}

/// The only time that the key is shown.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct IssuedAppKey {
    pub id: String,
    pub key: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRotation {
    /// Seconds for which earlier keys still work. The default is a day. Zero also ends every token.
    pub overlap: Option<u64>,
}

impl AppKey {
    pub(super) async fn of(db: &mut Db, app: &str) -> Result<Vec<Self>> {
        let rows: Vec<(String, i64, Option<i64>)> = sqlx::query_as(
            "SELECT id, created_at, expires_at FROM app_keys
             WHERE app = $1 AND (expires_at IS NULL OR expires_at > $2) ORDER BY created_at DESC",
        )
        .bind(app)
        .bind(clock::now())
        .fetch_all(db)
        .await?;
        let key = |(id, created_at, expires_at): (_, _, Option<i64>)| Self {
            id,
            created_at: clock::timestamp(created_at),
            expires_at: expires_at.map(clock::timestamp),
        };
        Ok(rows.into_iter().map(key).collect())
    }
}

impl Namespace {
    pub async fn rotate_app_key(
        &self,
        person: &Person,
        place @ (project, name): (&str, &str),
        rotation: &KeyRotation,
    ) -> Result<IssuedAppKey> {
        person.require(Role::Manager, project)?;
        let overlap = rotation.overlap.map_or(OVERLAP, Duration::from_secs);
        if overlap > LONGEST_OVERLAP {
            return Err(Error::in_field("overlap", "The limit is 30 days."));
        }
        let mut edit = self.edit(person).await?;
        Saving::Update.check("app", name, stored(edit.db(), place).await?.is_some())?;
        let id = app_id(project, name);
        let retire = if overlap.is_zero() {
            sqlx::query("DELETE FROM app_keys WHERE app = $1").bind(&id)
        } else {
            let shorten = "UPDATE app_keys SET expires_at = $2
                           WHERE app = $1 AND (expires_at IS NULL OR expires_at > $2)";
            sqlx::query(shorten).bind(&id).bind(clock::after(overlap))
        };
        retire.execute(edit.db()).await?;
        let issued = edit.add_app_key(place).await?;
        edit.changed(Change::App(id));
        edit.commit().await?;
        Ok(issued)
    }

    pub(crate) async fn load_app_key(&self, hash: HashedToken) -> Result<Caller> {
        let row = sqlx::query_as("SELECT id, app, expires_at FROM app_keys WHERE hash = $1");
        let row = row.bind(hash.stored()).fetch_optional(self.store.readers()).await?;
        let (id, app, expires_at): (String, String, _) = row.ok_or_else(unknown_credential)?;
        Ok(Caller::backend(self.load_app(&app).await?, id, expires_at))
    }
}

impl Edit<'_> {
    pub(super) async fn add_app_key(
        &mut self,
        (project, name): (&str, &str),
    ) -> Result<IssuedAppKey> {
        let (id, secret) = (token::new_id(), PlainToken::generate(APP_KEY_PREFIX));
        sqlx::query("INSERT INTO app_keys (id, hash, app, created_at) VALUES ($1, $2, $3, $4)")
            .bind(&id)
            .bind(secret.hashed().stored())
            .bind(app_id(project, name))
            .bind(clock::now())
            .execute(self.db())
            .await?;
        self.audit(project, "app.key", name).await?;
        Ok(IssuedAppKey { id, key: secret.expose().to_owned() })
    }
}
