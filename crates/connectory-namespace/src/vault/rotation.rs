//! Replacing the data key and the master key while calls go on.
//!
//! A rotation keeps no state of its own: it is unfinished for as long as there is more than one
//! data key, and any replica finishes it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use super::Table;
use super::data_key::{self, WrappedKey, opens_all};
use crate::store::changes::{self, Change};
use crate::store::clock;
use crate::{Error, Namespace, Person, Result, StartError};

/// Few enough that an edit that waits behind them does not notice.
const BATCH: i64 = 200;
/// By then replicas seal with the new key, and what they sealed before is stored.
const NEWS_SPREADS_IN: Duration = Duration::from_secs(1);
const MOST_PASSES: usize = 5;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DataKey {
    pub version: i64,
    pub created_at: Timestamp,
    /// How many stored secrets it seals.
    pub secrets: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Rotated {
    /// The data key that now seals every secret. Those before it are destroyed.
    pub version: i64,
    pub resealed: u64,
}

/// Paths on the server that made the change.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Rekeyed {
    pub master_key_file: String,
    /// The key that earlier backups need.
    pub old_key_file: String,
}

impl Namespace {
    /// Oldest first. There is more than one only during a rotation.
    pub async fn data_keys(&self, person: &Person) -> Result<Vec<DataKey>> {
        person.require_admin()?;
        let mut db = self.store.reader().await?;
        let mut listed = Vec::new();
        for WrappedKey { version, created_at, .. } in WrappedKey::all(&mut db).await? {
            let mut secrets = 0;
            for table in Table::ALL {
                let count = format!("SELECT COUNT(*) FROM {} WHERE data_key = $1", table.name());
                let count = sqlx::query_scalar::<_, i64>(AssertSqlSafe(count));
                secrets +=
                    count.bind(data_key::prefix(version).to_vec()).fetch_one(&mut *db).await?;
            }
            listed.push(DataKey { version, created_at: clock::timestamp(created_at), secrets });
        }
        Ok(listed)
    }

    /// Seals every secret under a new data key, and destroys the old ones.
    pub async fn rotate_data_key(&self, person: &Person) -> Result<Rotated> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        let keys = WrappedKey::all(edit.db()).await?;
        let master = self.vault.master(&keys).map_err(refusal)?;
        let version = keys.last().map_or(1, |key| key.version + 1);
        WrappedKey::add(edit.db(), &master, version).await?;
        edit.changed(Change::Keys);
        edit.audit("", "vault.rotate", &version.to_string()).await?;
        edit.commit().await?;
        let finished = self.draining.run_until_cancelled(self.move_secrets_to(version)).await;
        let stopped = "The server is stopping. The rotation will finish by itself once one runs.";
        finished.unwrap_or_else(|| Err(Error::Conflict(stopped.into())))
    }

    /// Finishes a rotation that a crash, a stop or a lost client interrupted.
    pub(crate) async fn resume_rotation(&self) -> Result<()> {
        let keys = WrappedKey::all(&mut *self.store.reader().await?).await?;
        if let [_, .., newest] = &keys[..] {
            let Rotated { version, resealed } = self.move_secrets_to(newest.version).await?;
            tracing::info!(version, resealed, "finished a rotation of the data key");
        }
        Ok(())
    }

    /// Wraps the data keys with the key in `FILE.new`, which is made unless it has been supplied.
    pub async fn replace_master_key(&self, person: &Person) -> Result<Rekeyed> {
        person.require_admin()?;
        let file = &self.vault.file;
        let mut edit = self.edit(person).await?;
        let keys = WrappedKey::all(edit.db()).await?;
        let old = self.vault.master(&keys).map_err(refusal)?;
        file.settle(&keys);
        let new = file.read_or_create_next().map_err(|error| match error {
            StartError::MasterKeyFile { path, cause } => Error::Conflict(format!(
                "The server cannot keep a new master key in {} ({cause}). Put one there, such as \
                 the output of `openssl rand -hex 32`, and try again.",
                path.display()
            )),
            other => refusal(other),
        })?;
        if opens_all(&new, &keys) {
            let (next, path) = (file.next.display(), file.path.display());
            return Err(Error::Conflict(format!(
                "{next} holds the present master key. Move it to {path}, and try again."
            )));
        }
        for key in &keys {
            key.rewrap(edit.db(), &old, &new).await?;
        }
        edit.audit("", "vault.rekey", "").await?;
        edit.commit().await?;

        let mut edit = self.edit(person).await?;
        let (now, before) = match file.settle(&WrappedKey::all(edit.db()).await?) {
            Some(retired) => (&file.path, retired),
            None => (&file.next, file.path.clone()),
        };
        Ok(Rekeyed {
            master_key_file: now.display().to_string(),
            old_key_file: before.display().to_string(),
        })
    }

    async fn move_secrets_to(&self, version: i64) -> Result<Rotated> {
        tokio::time::sleep(NEWS_SPREADS_IN).await;
        self.vault.load_keys().await?;
        let mut pass = Pass { version, resealed: 0, unreadable: None };
        for _ in 0..MOST_PASSES {
            for table in Table::ALL {
                let mut after = Some(String::new());
                while let Some(id) = after {
                    after = self.reseal_batch(table, id, &mut pass).await?;
                }
            }
            if let Some(row) = pass.unreadable {
                return Err(Error::Conflict(format!(
                    "The secret in {row} is damaged, so the old data key is kept. Delete or \
                     replace what it belongs to, and the rotation will finish by itself."
                )));
            }
            match self.retire_keys_before(version).await {
                // A replica that was behind has used an old key since.
                Err(Error::Conflict(_)) => {}
                retired => return retired.map(|()| Rotated { version, resealed: pass.resealed }),
            }
        }
        let message = "A replica still seals with the old data key, so that is kept. The rotation \
                       will finish by itself.";
        Err(Error::Conflict(message.into()))
    }

    /// Gives the id to go on from, unless the table is done.
    async fn reseal_batch(
        &self,
        table: Table,
        after: String,
        pass: &mut Pass,
    ) -> Result<Option<String>> {
        let name = table.name();
        let mut tx = self.store.begin().await?;
        changes::lock(&mut tx).await?;
        let rows: Vec<(String, Vec<u8>)> = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT id, sealed FROM {name} WHERE id >= $1 AND data_key < $2 ORDER BY id LIMIT $3"
        )))
        .bind(after)
        .bind(data_key::prefix(pass.version).to_vec())
        .bind(BATCH)
        .fetch_all(&mut *tx)
        .await?;
        let go_on_from = rows.get(BATCH as usize - 1).map(|(id, _)| id.clone());
        for (id, old) in rows {
            let row = table.row(&id);
            let Some(plain) = self.vault.keyring().open(&row, &old) else {
                pass.unreadable = Some(row);
                continue;
            };
            let new = self.vault.keyring().seal(&row, &plain);
            // A refresh does not take the lock on edits. If one has stored new tokens, they stay.
            let swap = format!("UPDATE {name} SET sealed = $3 WHERE id = $1 AND sealed = $2");
            let swap = sqlx::query(AssertSqlSafe(swap)).bind(id).bind(old).bind(new);
            pass.resealed += swap.execute(&mut *tx).await?.rows_affected();
        }
        tx.commit().await?;
        Ok(go_on_from)
    }

    /// The database refuses, as a conflict, while any secret is sealed by one of them.
    async fn retire_keys_before(&self, version: i64) -> Result<()> {
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        let retire = sqlx::query("DELETE FROM data_keys WHERE version < $1").bind(version);
        retire.execute(edit.db()).await?;
        edit.changed(Change::Keys);
        edit.commit().await
    }
}

struct Pass {
    version: i64,
    resealed: u64,
    unreadable: Option<String>,
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn refusal(error: StartError) -> Error {
    Error::Conflict(error.to_string())
}
