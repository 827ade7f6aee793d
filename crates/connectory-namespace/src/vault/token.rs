//! Random names and bearer secrets. Only the hash of a secret has a form that can be stored.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A bearer secret that Connectory has just made, on its one way out to its owner.
#[derive(Debug)]
pub struct PlainToken(SecretString);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct HashedToken([u8; 32]);

impl PlainToken {
    pub(crate) fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", hex::encode(random::<24>())).into())
    }

    /// One that has come back sealed, or is derived from another secret.
    pub(crate) fn restored(secret: String) -> Self {
        Self(secret.into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    pub(crate) fn hashed(&self) -> HashedToken {
        HashedToken::of(self.expose())
    }
}

impl HashedToken {
    /// A fast hash is enough: the secrets are random, not chosen by people.
    pub(crate) fn of(presented: &str) -> Self {
        Self(Sha256::digest(presented).into())
    }

    pub(crate) fn stored(self) -> String {
        hex::encode(self.0)
    }

    pub(crate) fn from_stored(stored: &str) -> Option<Self> {
        hex::FromHex::from_hex(stored).ok().map(Self)
    }
}

/// A name for a row that nobody can guess, and that is no secret.
pub(crate) fn new_id() -> String {
    hex::encode(random::<10>())
}

/// Names a sequence of texts, telling `["ab", "c"]` from `["a", "bc"]`.
pub(crate) fn digest(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize())
}

/// PKCE's method S256 (RFC 7636).
pub(crate) fn pkce_challenge(verifier: &str) -> String {
    URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}
