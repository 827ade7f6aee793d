//! The master key's file: at least 32 random bytes, in any spelling.
//!
//! A rekey writes the next key beside it, as `FILE.new`, before the database depends on that key,
//! and moves it into place afterwards. Whichever of the two opens the store is the master key, so a
//! crash at any step leaves the right one on disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::Cipher;
use super::data_key::{WrappedKey, opens_all};
use crate::StartError;
use crate::vault::private_file::write_private;
use crate::vault::token;

const SHORTEST: usize = 32;

pub(super) struct MasterKeyFile {
    pub(super) path: PathBuf,
    pub(super) next: PathBuf,
}

impl MasterKeyFile {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), next: path.with_added_extension("new") }
    }

    pub(super) fn read_or_create(&self) -> Result<Cipher, StartError> {
        read_or_create(&self.path)
    }

    pub(super) fn read_or_create_next(&self) -> Result<Cipher, StartError> {
        read_or_create(&self.next)
    }

    /// The master key that wraps `keys`.
    pub(super) fn find(&self, keys: &[WrappedKey]) -> Result<Cipher, StartError> {
        // In this order, so that a key that is being moved into place is seen in one or the other.
        if let Some(next) = self.next_in_force(keys) {
            return Ok(next);
        }
        let master = read(&self.path)?;
        let wrong = || StartError::WrongMasterKey(self.path.clone());
        opens_all(&master, keys).then_some(master).ok_or_else(wrong)
    }

    /// Moves the next key into place if it has come into force, and says where the old one went.
    /// The caller holds the lock on edits, so that no other rekey replaces the file meanwhile.
    pub(super) fn settle(&self, keys: &[WrappedKey]) -> Option<PathBuf> {
        self.next_in_force(keys)?;
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        let retired = self.path.with_added_extension(format!("until-{now}"));
        let moved = match fs::rename(&self.path, &retired) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => fs::rename(&self.next, &self.path),
        };
        let file = self.next.display();
        let stays = |cause: &_| tracing::warn!(%cause, %file, "the master key stays in this file");
        moved.inspect_err(stays).ok().map(|()| retired)
    }

    fn next_in_force(&self, keys: &[WrappedKey]) -> Option<Cipher> {
        read(&self.next).ok().filter(|next| opens_all(next, keys))
    }
}

fn read_or_create(path: &Path) -> Result<Cipher, StartError> {
    if !path.exists() {
        write_private(path, &hex::encode(token::random::<32>()))
            .map_err(|cause| StartError::MasterKeyFile { path: path.to_owned(), cause })?;
    }
    read(path)
}

fn read(path: &Path) -> Result<Cipher, StartError> {
    let file = fs::read(path)
        .map_err(|cause| StartError::MasterKeyFile { path: path.to_owned(), cause })?;
    // What an editor or a secret store adds around the key is not part of it.
    let key = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file).trim_ascii();
    if key.len() < SHORTEST {
        return Err(StartError::ShortMasterKey { path: path.to_owned(), shortest: SHORTEST });
    }
    Ok(Cipher::new(Sha256::digest(key).into()))
}
