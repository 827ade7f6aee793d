//! Authenticated encryption under one key. XChaCha's nonces are long enough to be random.

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};

use crate::vault::token;

const NONCE_BYTES: usize = 24;

#[derive(Clone)]
pub(crate) struct Cipher(XChaCha20Poly1305);

impl Cipher {
    pub(crate) fn new(key: [u8; 32]) -> Self {
        Self(XChaCha20Poly1305::new(&key.into()))
    }

    pub(crate) fn encrypt(&self, row: &str, plain: &[u8]) -> Vec<u8> {
        let nonce = token::random::<NONCE_BYTES>();
        let payload = Payload { msg: plain, aad: row.as_bytes() };
        let ciphertext = self.0.encrypt(&nonce.into(), payload).expect("secrets are below 256 GiB");
        [&nonce[..], &ciphertext].concat()
    }

    /// `None` unless `sealed` was made by this key for this row.
    pub(crate) fn decrypt(&self, row: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, ciphertext) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.0.decrypt(&(*nonce).into(), Payload { msg: ciphertext, aad: row.as_bytes() }).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_whole_in_its_own_row_under_its_own_key() {
        let cipher = Cipher::new([1; 32]);
        let sealed = cipher.encrypt("grants/a", b"secret");
        assert_eq!(cipher.decrypt("grants/a", &sealed).unwrap(), b"secret");
        assert_eq!(cipher.decrypt("grants/b", &sealed), None);
        assert_eq!(Cipher::new([2; 32]).decrypt("grants/a", &sealed), None);
        assert!((0..sealed.len()).all(|cut| cipher.decrypt("grants/a", &sealed[..cut]).is_none()));
    }
}
