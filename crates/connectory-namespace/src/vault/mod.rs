//! Secrets at rest.
//!
//! The master key, which lives in a file, wraps numbered data keys, which live in the database.
//! A sealed value is the data key's number, a nonce and an XChaCha20-Poly1305 ciphertext that is
//! bound to its row, so that it opens nowhere else. That number is also a foreign key, so the
//! database never holds a value without the key that opens it.

mod cipher;
mod data_key;
mod master_key;
pub(crate) mod private_file;
mod rotation;
mod ticket;
pub(crate) mod token;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::cipher::Cipher;
use self::data_key::{Keyring, WrappedKey};
use self::master_key::MasterKeyFile;
pub use self::rotation::{DataKey, Rekeyed, Rotated};
use crate::store::changes;
use crate::store::{Store, from_json, to_json};
use crate::{Error, Result, StartError};

/// The tables that have a `sealed` column beside a text `id`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Table {
    Connections,
    ConsentAttempts,
    Files,
    Grants,
    OauthApps,
    Sso,
    UnconfirmedGrants,
    Webhooks,
}

impl Table {
    const ALL: [Self; 8] = [
        Self::Connections,
        Self::ConsentAttempts,
        Self::Files,
        Self::Grants,
        Self::OauthApps,
        Self::Sso,
        Self::UnconfirmedGrants,
        Self::Webhooks,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Connections => "connections",
            Self::ConsentAttempts => "consent_attempts",
            Self::Files => "files",
            Self::Grants => "grants",
            Self::OauthApps => "oauth_apps",
            Self::Sso => "sso",
            Self::UnconfirmedGrants => "unconfirmed_grants",
            Self::Webhooks => "webhooks",
        }
    }

    fn row(self, id: &str) -> String {
        format!("{}/{id}", self.name())
    }
}

pub(crate) struct Vault {
    file: MasterKeyFile,
    /// Spares the file, which may have been a pipe, a second reading unless there was a rekey.
    first_master: Cipher,
    store: Store,
    keyring: RwLock<Keyring>,
    /// How often the keys may have changed, and how many of those times the keyring reflects.
    changes: AtomicU64,
    changes_loaded: AtomicU64,
}

impl Vault {
    /// Makes the first data key, and the master key if there is none, when the store is new.
    pub(crate) async fn open(store: &Store, master_key_file: &Path) -> Result<Self, StartError> {
        let file = MasterKeyFile::new(master_key_file);
        let mut tx = store.begin().await?;
        changes::lock(&mut tx).await?;
        let mut keys = WrappedKey::all(&mut tx).await?;
        let master = if keys.is_empty() { file.read_or_create()? } else { file.find(&keys)? };
        if keys.is_empty() {
            keys.push(WrappedKey::add(&mut tx, &master, 1).await?);
        }
        file.settle(&keys);
        tx.commit().await?;
        let mut keyring = Keyring::default();
        keyring.learn(&master, &keys);
        Ok(Self {
            file,
            first_master: master,
            store: store.clone(),
            keyring: keyring.into(),
            changes: 0.into(),
            changes_loaded: 0.into(),
        })
    }

    pub(crate) async fn seal(
        &self,
        table: Table,
        id: &str,
        secrets: &(impl Serialize + Sync),
    ) -> Result<Vec<u8>> {
        self.catch_up().await?;
        Ok(self.keyring().seal(&table.row(id), to_json(secrets).as_bytes()))
    }

    pub(crate) async fn unseal<T: DeserializeOwned>(
        &self,
        table: Table,
        id: &str,
        sealed: &[u8],
    ) -> Result<T> {
        if !self.keyring().has_key_of(sealed) {
            // Another replica has just made this key.
            self.load_keys().await?;
        }
        let row = table.row(id);
        let plain = self.keyring().open(&row, sealed);
        from_json(
            plain.ok_or_else(|| Error::Corrupt(format!("the secret in {row} does not open")))?,
        )
    }

    pub(crate) fn keys_changed(&self) {
        self.changes.fetch_add(1, SeqCst);
    }

    pub(crate) async fn catch_up(&self) -> Result<()> {
        let changes = self.changes.load(SeqCst);
        if self.changes_loaded.load(SeqCst) < changes {
            self.load_keys().await?;
            self.changes_loaded.fetch_max(changes, SeqCst);
        }
        Ok(())
    }

    /// On a connection of its own, since the caller may hold the last one of a pool.
    async fn load_keys(&self) -> Result<()> {
        let keys = async { Ok(WrappedKey::all(&mut self.store.connect().await?).await?) };
        let keys = self.store.bounded(keys).await?;
        // A replica that has not been given a new master key goes on with the data keys it has.
        let master = if self.keyring().has_all(&keys) {
            self.first_master.clone()
        } else {
            self.master(&keys).map_err(|error| Error::Corrupt(error.to_string()))?
        };
        self.keyring.write().unwrap_or_else(PoisonError::into_inner).learn(&master, &keys);
        Ok(())
    }

    fn master(&self, keys: &[WrappedKey]) -> Result<Cipher, StartError> {
        if data_key::opens_all(&self.first_master, keys) {
            return Ok(self.first_master.clone());
        }
        self.file.find(keys)
    }

    fn keyring(&self) -> RwLockReadGuard<'_, Keyring> {
        self.keyring.read().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Database;

    #[tokio::test]
    async fn every_table_with_a_secret_is_rotated_and_refers_to_its_data_key() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open(&Database::Sqlite(directory.path().join("db"))).await.unwrap();
        for query in [
            "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
             WHERE c.name LIKE '%sealed%' ORDER BY 1",
            "SELECT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
             WHERE k.\"table\" = 'data_keys' ORDER BY 1",
        ] {
            let tables = sqlx::query_scalar::<_, String>(query).fetch_all(store.readers());
            assert_eq!(tables.await.unwrap(), Table::ALL.map(Table::name));
        }
    }
}
