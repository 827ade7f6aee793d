//! The master key's file: at least 32 random bytes, in any spelling.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::Cipher;
use crate::private_file::write_private;
use crate::{StartError, token};

const SHORTEST: usize = 32;

pub(super) fn create(path: &Path) -> Result<(), StartError> {
    write_private(path, &hex::encode(token::random::<32>()))
        .map_err(|cause| StartError::MasterKeyFile { path: path.to_owned(), cause })
}

pub(super) fn read(path: &Path) -> Result<Cipher, StartError> {
    let file = std::fs::read(path)
        .map_err(|cause| StartError::MasterKeyFile { path: path.to_owned(), cause })?;
    // What an editor or a secret store adds around the key is not part of it.
    let key = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file).trim_ascii();
    if key.len() < SHORTEST {
        return Err(StartError::ShortMasterKey { path: path.to_owned(), shortest: SHORTEST });
    }
    Ok(Cipher::new(Sha256::digest(key).into()))
}
