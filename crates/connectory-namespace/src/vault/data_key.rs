//! Data keys: wrapped in the database, and open in memory.

use std::collections::BTreeMap;

use super::Cipher;
use crate::store::Db;
use crate::store::clock;
use crate::vault::token;

#[derive(sqlx::FromRow)]
pub(super) struct WrappedKey {
    pub(super) version: i64,
    pub(super) created_at: i64,
    wrapped: Vec<u8>,
}

/// What every value that a key has sealed begins with. Prefixes sort as their versions do.
pub(super) type Prefix = [u8; 4];

pub(super) fn prefix(version: i64) -> Prefix {
    u32::try_from(version).unwrap_or(u32::MAX).to_be_bytes()
}

pub(super) fn opens_all(master: &Cipher, keys: &[WrappedKey]) -> bool {
    keys.iter().all(|key| key.open(master).is_some())
}

impl WrappedKey {
    /// Oldest first.
    pub(super) async fn all(db: &mut Db) -> Result<Vec<Self>, sqlx::Error> {
        sqlx::query_as("SELECT * FROM data_keys ORDER BY version").fetch_all(db).await
    }

    pub(super) async fn add(
        db: &mut Db,
        master: &Cipher,
        version: i64,
    ) -> Result<Self, sqlx::Error> {
        sqlx::query_as(
            "INSERT INTO data_keys (version, prefix, wrapped, created_at) VALUES ($1, $2, $3, $4)
             RETURNING *",
        )
        .bind(version)
        .bind(prefix(version).to_vec())
        .bind(master.encrypt(&row(version), &token::random::<32>()))
        .bind(clock::now())
        .fetch_one(db)
        .await
    }

    pub(super) async fn rewrap(
        &self,
        db: &mut Db,
        old: &Cipher,
        new: &Cipher,
    ) -> Result<(), sqlx::Error> {
        sqlx::query("UPDATE data_keys SET wrapped = $2 WHERE version = $1")
            .bind(self.version)
            .bind(self.open(old).map(|key| new.encrypt(&row(self.version), &key)))
            .execute(db)
            .await
            .map(drop)
    }

    fn open(&self, master: &Cipher) -> Option<[u8; 32]> {
        master.decrypt(&row(self.version), &self.wrapped)?.try_into().ok()
    }
}

fn row(version: i64) -> String {
    format!("data_keys/{version}")
}

/// Every data key that this process has seen. A retired one is kept, for a value that was read just
/// before it was sealed again.
#[derive(Default)]
pub(super) struct Keyring {
    ciphers: BTreeMap<Prefix, Cipher>,
    oldest_in_use: Prefix,
}

impl Keyring {
    pub(super) fn learn(&mut self, master: &Cipher, keys: &[WrappedKey]) {
        let open = |key: &WrappedKey| Some((prefix(key.version), Cipher::new(key.open(master)?)));
        self.ciphers.extend(keys.iter().filter_map(open));
        let oldest = keys.first().map(|key| prefix(key.version));
        self.oldest_in_use = self.oldest_in_use.max(oldest.unwrap_or_default());
    }

    pub(super) fn has_all(&self, keys: &[WrappedKey]) -> bool {
        keys.iter().all(|key| self.ciphers.contains_key(&prefix(key.version)))
    }

    pub(super) fn has_key_of(&self, sealed: &[u8]) -> bool {
        sealed.first_chunk::<4>().is_some_and(|prefix| self.ciphers.contains_key(prefix))
    }

    pub(super) fn seal(&self, row: &str, plain: &[u8]) -> Vec<u8> {
        seal_with(self.ciphers.last_key_value(), row, plain)
    }

    /// Under a key that no replica can have yet to hear of.
    pub(super) fn seal_for_any_replica(&self, row: &str, plain: &[u8]) -> Vec<u8> {
        seal_with(self.ciphers.range(self.oldest_in_use..).next(), row, plain)
    }

    pub(super) fn open(&self, row: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (prefix, ciphertext) = sealed.split_first_chunk::<4>()?;
        self.ciphers.get(prefix)?.decrypt(row, ciphertext)
    }
}

fn seal_with(key: Option<(&Prefix, &Cipher)>, row: &str, plain: &[u8]) -> Vec<u8> {
    let (prefix, cipher) = key.expect("a vault opens only with its data keys");
    [&prefix[..], &cipher.encrypt(row, plain)].concat()
}
