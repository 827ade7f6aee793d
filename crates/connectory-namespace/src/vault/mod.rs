//! Secrets at rest.
//!
//! The master key, which lives in a file, wraps numbered data keys, which live in the database.
//! A sealed value is the data key's number, a nonce and an XChaCha20-Poly1305 ciphertext that is
//! bound to its row, so that it opens nowhere else.

mod cipher;
mod master_key;
mod ticket;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::cipher::Cipher;
use crate::cache::Cache;
use crate::store::{Db, Store, from_json, to_json};
use crate::{Error, Result, StartError, changes, clock, token};

/// The tables that have a `sealed` column beside a text `id`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Table {
    Connections,
    ConsentAttempts,
    Grants,
    OauthApps,
    Sso,
    SsoAttempts,
    Webhooks,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Connections => "connections",
            Self::ConsentAttempts => "consent_attempts",
            Self::Grants => "grants",
            Self::OauthApps => "oauth_apps",
            Self::Sso => "sso",
            Self::SsoAttempts => "sso_attempts",
            Self::Webhooks => "webhooks",
        }
    }

    fn row(self, id: &str) -> String {
        format!("{}/{id}", self.name())
    }
}

type DataKeys = BTreeMap<u32, Cipher>;

pub(crate) struct Vault {
    master: Cipher,
    store: Store,
    data_keys: Cache<(), Arc<DataKeys>>,
}

impl Vault {
    /// Makes the first data key, and the master key if there is none, when the store is new.
    pub(crate) async fn open(store: &Store, master_key_file: &Path) -> Result<Self, StartError> {
        let mut tx = store.begin().await?;
        changes::lock(&mut tx).await?;
        let is_new = wrapped_keys(&mut tx).await?.is_empty();
        if is_new && !master_key_file.exists() {
            master_key::create(master_key_file)?;
        }
        let master = master_key::read(master_key_file)?;
        if is_new {
            add_data_key(&mut tx, &master, 1).await?;
        }
        if unwrap_keys(&master, wrapped_keys(&mut tx).await?).is_none() {
            return Err(StartError::WrongMasterKey(master_key_file.to_owned()));
        }
        tx.commit().await?;
        Ok(Self { master, store: store.clone(), data_keys: Cache::new(8) })
    }

    pub(crate) async fn seal(
        &self,
        table: Table,
        id: &str,
        secrets: &(impl Serialize + Sync),
    ) -> Result<Vec<u8>> {
        let keys = self.data_keys().await?;
        let (version, key) =
            keys.last_key_value().ok_or_else(|| Error::Corrupt("there is no data key".into()))?;
        let ciphertext = key.encrypt(&table.row(id), to_json(secrets).as_bytes());
        Ok([&version.to_be_bytes()[..], &ciphertext].concat())
    }

    pub(crate) async fn unseal<T: DeserializeOwned>(
        &self,
        table: Table,
        id: &str,
        sealed: &[u8],
    ) -> Result<T> {
        let row = table.row(id);
        let unreadable = || Error::Corrupt(format!("the secret in {row} does not open"));
        let (version, ciphertext) = sealed.split_first_chunk().ok_or_else(unreadable)?;
        let version = u32::from_be_bytes(*version);
        if !self.data_keys().await?.contains_key(&version) {
            // Another replica has just made this key.
            self.forget_keys();
        }
        let keys = self.data_keys().await?;
        from_json(
            keys.get(&version)
                .and_then(|key| key.decrypt(&row, ciphertext))
                .ok_or_else(unreadable)?,
        )
    }

    pub(crate) fn forget_keys(&self) {
        self.data_keys.forget_all();
    }

    async fn data_keys(&self) -> Result<Arc<DataKeys>> {
        let load = || async {
            let wrapped = wrapped_keys(&mut *self.store.reader().await?).await?;
            let changed = || Error::Corrupt("the master key has changed; restart with it".into());
            unwrap_keys(&self.master, wrapped).map(Arc::new).ok_or_else(changed)
        };
        self.data_keys.get_or_load(&(), load).await
    }
}

async fn wrapped_keys(db: &mut Db) -> Result<Vec<(i64, Vec<u8>)>, sqlx::Error> {
    sqlx::query_as("SELECT version, wrapped FROM data_keys").fetch_all(db).await
}

async fn add_data_key(db: &mut Db, master: &Cipher, version: i64) -> Result<(), sqlx::Error> {
    sqlx::query("INSERT INTO data_keys (version, wrapped, created_at) VALUES ($1, $2, $3)")
        .bind(version)
        .bind(master.encrypt(&data_key_row(version), &token::random::<32>()))
        .bind(clock::now())
        .execute(db)
        .await
        .map(drop)
}

fn unwrap_keys(master: &Cipher, wrapped: Vec<(i64, Vec<u8>)>) -> Option<DataKeys> {
    let unwrap = |(version, wrapped): (i64, Vec<u8>)| {
        let key = master.decrypt(&data_key_row(version), &wrapped)?;
        Some((version.try_into().ok()?, Cipher::new(key.try_into().ok()?)))
    };
    wrapped.into_iter().map(unwrap).collect()
}

fn data_key_row(version: i64) -> String {
    format!("data_keys/{version}")
}
