//! A file's bytes in the store: chunks, each encrypted under the file's own key and its number.

use bytes::Bytes;
use connectory_toolkit::{Body, TransportError};
use futures_util::{Stream, TryStreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

use super::File;
use crate::store::Store;
use crate::{Error, Result};

pub(super) const CHUNK_BYTES: usize = 1 << 20;
/// What a file takes while it is written or read, with the database driver's copies.
pub(super) const MEMORY: usize = 4 * CHUNK_BYTES;

/// A key serves one file, which never changes, so a chunk's number is a nonce.
fn cipher(key: &[u8; 32], number: u64) -> (LessSafeKey, Nonce) {
    let key = UnboundKey::new(&CHACHA20_POLY1305, key).expect("the key has 32 bytes");
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&number.to_be_bytes());
    (LessSafeKey::new(key), Nonce::assume_unique_for_key(nonce))
}

pub(super) fn encrypt(key: &[u8; 32], number: u64, mut chunk: Vec<u8>) -> Vec<u8> {
    let (key, nonce) = cipher(key, number);
    key.seal_in_place_append_tag(nonce, Aad::empty(), &mut chunk).expect("a chunk is small");
    chunk
}

/// Holds a connection to the database only while it fetches a chunk, however slow the reader is.
pub(super) fn read(store: &Store, file: &File) -> impl Stream<Item = Result<Bytes>> + Send + use<> {
    let state = (store.clone(), file.handle.clone(), 0);
    let (key, count) = (file.details.key, file.size.div_ceil(CHUNK_BYTES as u64));
    stream::try_unfold(state, move |(store, handle, number)| async move {
        if number == count {
            return Ok(None);
        }
        let query = sqlx::query_scalar(
            "SELECT encrypted FROM file_chunks WHERE file_id = $1 AND number = $2",
        );
        let query = query.bind(&handle).bind(number.cast_signed());
        let chunk: Option<Vec<u8>> = query.fetch_optional(&mut *store.reader().await?).await?;
        let mut chunk =
            chunk.ok_or_else(|| Error::NotFound(format!("`{handle}` has just ended.")))?;
        let (key, nonce) = cipher(&key, number);
        let plain = key.open_in_place(nonce, Aad::empty(), &mut chunk);
        let length = plain.map_err(|_| Error::Corrupt(format!("{handle} does not open")))?.len();
        chunk.truncate(length);
        Ok(Some((chunk.into(), (store, handle, number + 1))))
    })
}

/// `held` is dropped with the body.
pub(super) fn body(store: &Store, file: &File, held: impl Send + 'static) -> Body {
    let frames = read(store, file).map_ok(Frame::data).map_err(move |error| {
        let _ = &held;
        error.log();
        TransportError::Lost(error.to_string())
    });
    StreamBody::new(frames).boxed_unsync()
}
