//! The round trip to an OAuth provider, with PKCE, and a state that is bound to one browser.

use std::time::Duration;

use serde::Deserialize;

use super::link::{OpenLink, someone_elses};
use super::{Consented, connection_changed, refused_by_provider};
use crate::connection::Snapshot;
use crate::grant::Secrets;
use crate::oauth_client::{Client, Provider, TokenError, TokenGrant, short_explanation};
use crate::store::clock;
use crate::vault::Table;
use crate::vault::token::{HashedToken, PlainToken};
use crate::{Error, Namespace, Person, Result};

const ATTEMPT_LIFETIME: Duration = Duration::from_secs(30 * 60);

/// The query with which a provider sends the browser back.
#[derive(Deserialize)]
pub struct Callback {
    #[serde(default)]
    pub(super) state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

#[derive(sqlx::FromRow)]
struct Attempt {
    id: String,
    link_id: String,
    trust_id: String,
    sign_in: String,
    sealed: Vec<u8>,
}

impl Snapshot {
    pub(super) fn authorization_code(&self) -> Result<(&Provider, &Client)> {
        self.provider.as_ref().zip(self.client.as_ref()).ok_or_else(|| {
            Error::Conflict(format!(
                "This connection has no OAuth client yet. A manager can give it a client id, or an \
                 admin can set an OAuth app for `{}`.",
                self.connector.name
            ))
        })
    }
}

impl Namespace {
    pub(super) async fn start_authorization(
        &self,
        person: &Person,
        link: &OpenLink,
    ) -> Result<String> {
        let (provider, client) = link.snapshot.authorization_code()?;
        let (state, verifier) = (PlainToken::generate(""), PlainToken::generate(""));
        let url = provider.authorize_url(&client.id, state.expose(), verifier.expose());
        let id = state.hashed().stored();
        let sealed = self.vault.seal(Table::ConsentAttempts, &id, &verifier.expose()).await?;
        sqlx::query(
            "INSERT INTO consent_attempts (id, link_id, trust_id, sign_in, expires_at, sealed)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(id)
        .bind(&link.id)
        .bind(&*link.snapshot.identity.trust_id)
        .bind(person.sign_in()?)
        .bind(clock::after(ATTEMPT_LIFETIME))
        .bind(sealed)
        .execute(self.store.writers())
        .await?;
        url.map(String::from).ok_or_else(connection_changed)
    }

    /// The consent link that led to this callback, at which a person can try again.
    pub async fn link_of_callback(&self, callback: &Callback) -> Result<Option<String>> {
        let link = sqlx::query_scalar("SELECT link_id FROM consent_attempts WHERE id = $1");
        let link = link.bind(HashedToken::of(&callback.state).stored());
        Ok(link.fetch_optional(self.store.readers()).await?)
    }

    /// `path` is where the browser arrived: `/oauth/callback`, or a discovered provider's own.
    pub async fn complete_consent(
        &self,
        person: &Person,
        path: &str,
        callback: Callback,
    ) -> Result<Consented> {
        let (namespace, person) = (self.clone(), person.clone());
        let path = path.to_owned();
        // The code works once, so its tokens must be stored even if the browser goes away.
        self.detached(async move { namespace.redeem(&person, &path, callback).await }).await
    }

    async fn redeem(&self, person: &Person, path: &str, callback: Callback) -> Result<Consented> {
        let attempt = self.take_attempt(person, &callback.state).await?;
        let link = self.open_link(person, &attempt.link_id).await?;
        if *link.snapshot.identity.trust_id != attempt.trust_id {
            return Err(connection_changed());
        }
        let verifier: String =
            self.vault.unseal(Table::ConsentAttempts, &attempt.id, &attempt.sealed).await?;
        let secrets = self.exchange_code(person, &link.snapshot, path, callback, &verifier).await?;
        self.finish_consent(person, &link, &secrets).await
    }

    /// Checks that the reply at `path` is from the connection's provider, and gets its tokens.
    pub(super) async fn exchange_code(
        &self,
        person: &Person,
        snapshot: &Snapshot,
        path: &str,
        callback: Callback,
        verifier: &str,
    ) -> Result<Secrets> {
        let (provider, client) = snapshot.authorization_code()?;
        if provider.redirect_uri != format!("{}{path}", self.public_url())
            || !provider.accepts_issuer(callback.iss.as_deref())
        {
            return Err(Error::Forbidden(
                "This reply is not from the connection's provider. If the provider's issuer is on \
                 another host than its sign-in page, a manager must set `auth.issuer`."
                    .into(),
            ));
        }
        let code = callback.into_code()?;
        let (grant, asked_at) = (TokenGrant::Code { code: &code, verifier }, clock::now());
        let tokens = provider.request_tokens(&self.egress, client, &grant).await;
        if snapshot.has_registered_client && tokens.as_ref().is_err_and(TokenError::rejects_client)
        {
            self.register_again(person, snapshot).await?;
            let message = "The provider had forgotten Connectory, which has now registered again. Open the link once more.";
            return Err(Error::Conflict(message.into()));
        }
        let mut secrets = Secrets::default();
        secrets.scopes = Some(provider.declared.scopes.clone());
        secrets.accept(tokens.map_err(refused_by_provider)?, asked_at);
        Ok(secrets)
    }

    /// Someone else's try leaves the attempt for its owner.
    async fn take_attempt(&self, person: &Person, state: &str) -> Result<Attempt> {
        let over = || {
            Error::NotFound("This consent has expired or is finished. Open its link again.".into())
        };
        let attempt: Attempt =
            sqlx::query_as("SELECT * FROM consent_attempts WHERE id = $1 AND expires_at > $2")
                .bind(HashedToken::of(state).stored())
                .bind(clock::now())
                .fetch_optional(self.store.readers())
                .await?
                .ok_or_else(over)?;
        if attempt.sign_in != person.sign_in()? {
            return Err(someone_elses(person));
        }
        let taken = sqlx::query("DELETE FROM consent_attempts WHERE id = $1").bind(&attempt.id);
        let is_first = taken.execute(self.store.writers()).await?.rows_affected() == 1;
        is_first.then_some(attempt).ok_or_else(over)
    }
}

impl Callback {
    fn into_code(self) -> Result<String> {
        if let (Some(code), None) = (self.code, &self.error) {
            return Ok(code);
        }
        let reason = self.error_description.or(self.error).unwrap_or("it sent no code".into());
        let reason = short_explanation(&reason);
        Err(Error::Forbidden(format!(
            "The provider did not give access ({reason}). Nothing was stored."
        )))
    }
}
