//! From a presented secret to its caller, which is loaded once and then cached.

use super::caller::CallerCredential;
use super::oauth_server::ACCESS_TOKEN_PREFIX;
use crate::app::{APP_KEY_PREFIX, APP_TOKEN_PREFIX};
use crate::vault::token::HashedToken;
use crate::{Caller, Error, Namespace, Result};

impl Namespace {
    /// Whose key or token this is.
    pub async fn authenticate(&self, bearer: &str) -> Result<Caller> {
        let hash = HashedToken::of(bearer);
        let load = || async {
            self.store.check_reachable()?;
            if bearer.starts_with(ACCESS_TOKEN_PREFIX) {
                self.load_access_token(hash).await
            } else if bearer.starts_with(APP_TOKEN_PREFIX) {
                self.load_app_token(hash).await
            } else if bearer.starts_with(APP_KEY_PREFIX) {
                self.load_app_key(hash).await
            } else {
                self.load_key(hash).await
            }
        };
        let is_bearer = |it: &CallerCredential| !matches!(it, CallerCredential::SignIn(_));
        let caller = self.identify(hash, load, is_bearer).await?;
        if matches!(
            caller.credential(),
            CallerCredential::AgentKey { .. } | CallerCredential::ApiKey { .. }
        ) {
            self.key_uses.note(&caller);
        }
        Ok(caller)
    }

    /// Keys and sign-ins share one cache, so `fits` keeps either from passing for the other.
    pub(super) async fn identify<F: Future<Output = Result<Caller>>>(
        &self,
        hash: HashedToken,
        load: impl FnOnce() -> F,
        fits: impl FnOnce(&CallerCredential) -> bool,
    ) -> Result<Caller> {
        self.check_memory_is_recent().await?;
        let caller = self.callers.get_or_load(&hash, load).await?;
        if caller.has_expired() || !fits(caller.credential()) {
            return Err(unknown_credential());
        }
        Ok(caller)
    }
}

pub(crate) fn unknown_credential() -> Error {
    Error::Unauthenticated("This key, token or sign-in is unknown, revoked or expired.".into())
}
