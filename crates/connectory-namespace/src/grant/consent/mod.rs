//! Consent: a person giving a connection a grant.
//!
//! A link is no secret and signs nobody in. It works only for the signed-in user it was made for,
//! since otherwise one user could send theirs to another and receive that person's tokens.
//! An app's end users sign in nowhere here, so `end_user` gets the same assurance from their app.

mod authorization_code;
mod code;
mod end_user;
mod link;

use std::collections::BTreeMap;

use connectory_toolkit::{AuthKind, Field, Origin};

pub use self::authorization_code::Callback;
pub use self::end_user::{END_USER_ATTEMPT_LIFETIME, EndUserRequest, EndUserStep, NewConsentLink};
use self::link::OpenLink;
pub(super) use self::link::{sweep, use_up_links};
use crate::catalog::ConnectorSummary;
use crate::connection::Snapshot;
use crate::document::Secret;
use crate::grant::{GrantId, Secrets};
use crate::oauth_client::{Provider, TokenError, TokenGrant};
use crate::store::clock;
use crate::{Error, Namespace, Person, Result};

/// What a person is being asked to agree to.
#[derive(Debug)]
pub struct ConsentRequest {
    pub project: String,
    pub connection: String,
    pub connector: ConnectorSummary,
    pub kind: AuthKind,
    /// Every member of the project will act with this grant.
    pub is_shared: bool,
    pub scopes: Vec<String>,
    /// Where the credential, and the data of each call, will be sent.
    pub origins: Vec<Origin>,
    /// What is unsafe about the way there.
    pub caution: Option<&'static str>,
    /// The OAuth provider's.
    pub provider_origin: Option<Origin>,
    /// What the person types.
    pub fields: Vec<Field>,
    /// Sent back with the answer, so that a yes counts only for what was shown.
    pub terms: String,
    pub has_expired: bool,
    /// Why consent cannot be given yet, and who must act.
    pub obstacle: Option<String>,
    /// Where whoever made the link wanted the browser to end.
    pub return_to: Option<String>,
}

#[derive(Debug)]
pub enum ConsentStep {
    /// The browser goes on to this URL at the provider.
    Authorize(String),
    Done(Consented),
}

#[derive(Debug)]
pub struct Consented {
    pub project: String,
    pub connection: String,
    /// Where whoever made the link wanted the browser to end.
    pub return_to: Option<String>,
}

impl OpenLink {
    fn request(&self) -> ConsentRequest {
        let Self { snapshot, has_expired, return_to, .. } = self;
        let provider = snapshot.provider.as_ref();
        ConsentRequest {
            project: snapshot.identity.project.to_string(),
            connection: snapshot.identity.name.to_string(),
            connector: snapshot.connector.clone(),
            kind: snapshot.trust.kind,
            is_shared: !snapshot.trust.per_user,
            scopes: provider.map(Provider::requested_scopes).unwrap_or_default(),
            origins: snapshot.origins.clone(),
            caution: snapshot.trust.protection.caution(),
            provider_origin: provider.and_then(|it| it.endpoints.origins().next()),
            fields: snapshot.grant_fields.clone(),
            terms: snapshot.identity.trust_id.to_string(),
            has_expired: *has_expired,
            return_to: Some(return_to.clone()).filter(|url| !url.is_empty()),
            obstacle: snapshot
                .authorization_code()
                .err()
                .map(|error| error.to_string())
                .filter(|_| snapshot.trust.kind == AuthKind::Oauth2),
        }
    }
}

impl Namespace {
    /// Looking does not use the link up.
    pub async fn consent_request(&self, person: &Person, link: &str) -> Result<ConsentRequest> {
        Ok(self.open_link(person, link).await?.request())
    }

    /// The person's yes, with whatever the request's `fields` asked them to type.
    pub async fn consent(
        &self,
        person: &Person,
        link: &str,
        terms: &str,
        typed: &BTreeMap<String, Secret>,
    ) -> Result<ConsentStep> {
        let link = self.open_link(person, link).await?;
        if link.has_expired {
            return Err(Error::Conflict("This link has expired. Open it for a fresh one.".into()));
        }
        match self.typed_grant(&link.snapshot, terms, typed).await? {
            Some(secrets) => {
                self.finish_consent(person, &link, &secrets).await.map(ConsentStep::Done)
            }
            None => self.start_authorization(person, &link).await.map(ConsentStep::Authorize),
        }
    }

    /// `None` if the grant must come from a provider.
    async fn typed_grant(
        &self,
        snapshot: &Snapshot,
        terms: &str,
        typed: &BTreeMap<String, Secret>,
    ) -> Result<Option<Secrets>> {
        if terms != &*snapshot.identity.trust_id {
            return Err(connection_changed());
        }
        if snapshot.trust.kind == AuthKind::Oauth2 {
            return Ok(None);
        }
        let mut secrets = Secrets::typed(&snapshot.grant_fields, snapshot.trust.kind, typed)?;
        self.fetch_first_token(snapshot.provider.as_ref(), &mut secrets).await?;
        Ok(Some(secrets))
    }

    /// Tries a client's credentials while the person who typed them is there to mend them.
    pub(crate) async fn fetch_first_token(
        &self,
        provider: Option<&Provider>,
        secrets: &mut Secrets,
    ) -> Result<()> {
        if let Some((provider, client)) = provider.zip(secrets.client.as_ref()) {
            let asked_at = clock::now();
            let tokens =
                provider.request_tokens(&self.egress, client, &TokenGrant::ClientCredentials);
            secrets.accept(tokens.await.map_err(refused_by_provider)?, asked_at);
        }
        Ok(())
    }

    async fn finish_consent(
        &self,
        person: &Person,
        link: &OpenLink,
        secrets: &Secrets,
    ) -> Result<Consented> {
        let snapshot: &Snapshot = &link.snapshot;
        let mut edit = self.edit(person).await?;
        let id = GrantId::new(snapshot, Some(person));
        edit.put_grant(snapshot, &id, secrets).await?;
        edit.note_giver(&id).await?;
        edit.commit().await?;
        self.finish_selection(person, snapshot).await?;
        Ok(Consented {
            project: snapshot.identity.project.to_string(),
            connection: snapshot.identity.name.to_string(),
            return_to: Some(link.return_to.clone()).filter(|url| !url.is_empty()),
        })
    }
}

pub(super) fn connection_changed() -> Error {
    Error::Conflict("The connection has changed since you were asked. Open the link again.".into())
}

fn refused_by_provider(error: TokenError) -> Error {
    Error::Upstream(match error {
        TokenError::Unavailable { cause, .. } => {
            format!("The provider's token endpoint is not working ({cause}). Try again shortly.")
        }
        TokenError::Dead(cause) | TokenError::Misconfigured(cause) => format!(
            "The provider refused to issue a token ({cause}). If it does so again, a manager must \
             check the connection's OAuth client and its secret."
        ),
    })
}
