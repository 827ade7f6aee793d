//! Secrets on their way to an upstream, and where they come from.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

use crate::ToolError;

/// Stands for a secret wherever one would show. No URL or form encoding changes it.
pub const MASK: &str = "REDACTED";

/// Named secrets. It cannot be serialised, and `Debug` shows only the names.
#[derive(Clone, Debug, Default)]
pub struct Credential {
    secrets: Vec<(String, SecretString)>,
    masked: bool,
}

impl Credential {
    /// A bearer token, or an OAuth access token.
    pub const TOKEN: &str = "token";
    pub const API_KEY: &str = "api_key";
    pub const USERNAME: &str = "username";
    pub const PASSWORD: &str = "password";

    pub fn bearer(token: impl Into<SecretString>) -> Self {
        Self::default().with(Self::TOKEN, token)
    }

    /// A credential whose every secret is [`MASK`], to build a request that a person may see.
    pub fn masked() -> Self {
        Self { secrets: Vec::new(), masked: true }
    }

    pub fn is_masked(&self) -> bool {
        self.masked
    }

    #[must_use]
    pub fn with(mut self, name: &str, secret: impl Into<SecretString>) -> Self {
        self.secrets.retain(|(existing, _)| existing != name);
        self.secrets.push((name.to_owned(), secret.into()));
        self
    }

    #[must_use]
    pub fn with_all(self, secrets: &BTreeMap<String, String>) -> Self {
        secrets.iter().fold(self, |all, (name, secret)| all.with(name, secret.as_str()))
    }

    pub fn expose(&self, name: &str) -> Option<&str> {
        if self.masked {
            return Some(MASK);
        }
        self.expose_all().find_map(|(existing, secret)| (existing == name).then_some(secret))
    }

    pub fn expose_all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.secrets.iter().map(|(name, secret)| (name.as_str(), secret.expose_secret()))
    }

    /// A key for what belongs to one holder of this credential, such as a session.
    pub fn digest(&self, holder: &str) -> [u8; 32] {
        let mut digest = Sha256::new();
        for text in std::iter::once(holder).chain(self.expose_all().flat_map(<[&str; 2]>::from)) {
            digest.update(text.len().to_le_bytes());
            digest.update(text);
        }
        digest.finalize().into()
    }
}

/// Supplies the credential for the next request, renewing it first if it is about to expire.
#[async_trait]
pub trait CredentialResolver: Send + Sync {
    /// Whose call this is. What a service remembers between calls is kept apart by it, since
    /// several users may share a credential.
    fn user(&self) -> &str {
        <&str>::default()
    }

    async fn resolve(&self) -> Result<Arc<Credential>, ToolError>;
}

/// Replaces a credential that an upstream has rejected.
#[async_trait]
pub trait CredentialRefresher: Send + Sync {
    /// `None` means that this credential cannot be renewed.
    async fn refresh(
        &self,
        rejected: &Arc<Credential>,
    ) -> Result<Option<Arc<Credential>>, ToolError>;
}

#[async_trait]
impl CredentialResolver for Arc<Credential> {
    async fn resolve(&self) -> Result<Arc<Credential>, ToolError> {
        Ok(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_output_holds_no_secret() {
        let shown = format!("{:?}", Credential::bearer("hunter2"));
        assert!(shown.contains("token") && !shown.contains("hunter2"), "{shown}");
    }
}
