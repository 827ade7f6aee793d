//! Consent by an app's end user, who is signed in to the app and not here.
//!
//! Whoever holds the link can consent, so a link alone must put no account under any id. The grant
//! is kept aside under a code that only the consenting browser learns. It becomes usable when the
//! app presents that code together with the user whom the link was made for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::code::ConfirmationCode;
use super::link::OpenLink;
use super::{Callback, ConsentRequest, connection_changed};
use crate::app::{LoadedApp, enrol};
use crate::audit::{Kind, Record};
use crate::document::Secret;
use crate::grant::{GrantId, Secrets};
use crate::store::clock;
use crate::vault::Table;
use crate::vault::token::PlainToken;
use crate::{Backend, EndUser, EndUserName, Error, Link, Namespace, Person, Result};

/// Tells an end user's OAuth state from that of someone who is signed in.
const STATE_PREFIX: &str = "app_";
const TICKET_PURPOSE: &str = "end_user_consent";
pub const END_USER_ATTEMPT_LIFETIME: Duration = Duration::from_secs(30 * 60);
/// At one link, from its page and from its provider. Each may write to the store and ask a provider.
const ANSWERS_PER_SECOND: u64 = 6;
pub(super) const CONFIRM_WITHIN: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConsentLink {
    pub user: String,
    pub connection: String,
    /// One of the app's `return_urls`. The default is the first.
    pub return_url: Option<String>,
}

/// What an end user is asked, and by whom.
pub struct EndUserRequest {
    pub app_title: String,
    /// A PNG in base64.
    pub app_logo: Option<String>,
    pub request: ConsentRequest,
    /// Where a browser goes that declines.
    pub declined_url: Option<String>,
}

pub enum EndUserStep {
    /// The browser goes to the provider, and brings the ticket back with this state.
    Authorize { url: String, state: String, ticket: String },
    /// The browser takes the code to the app at this URL.
    Return(String),
    /// The app has no page, so the person gives it this code.
    ShowCode { app_title: String, code: String },
}

/// Carried by the browser, sealed, since nobody who is known has asked for anything to be stored.
#[derive(Serialize, Deserialize)]
struct Attempt {
    link: String,
    terms: String,
    verifier: String,
}

/// An end user's link, in the hands of someone who may or may not be them.
struct OpenedByAnyone {
    app: Arc<LoadedApp>,
    end_user: Person,
    link: OpenLink,
}

impl Callback {
    /// Its state, if it belongs to an end user's consent.
    pub fn end_users_state(&self) -> Option<&str> {
        Some(self.state.as_str()).filter(|state| state.starts_with(STATE_PREFIX))
    }
}

impl OpenedByAnyone {
    fn return_url(&self, name: &str, value: &str) -> Result<Option<String>> {
        let chosen = Some(self.link.return_to.as_str()).filter(|url| !url.is_empty());
        let url = self.app.document.return_url(chosen).map_err(|_| link_is_over())?;
        Ok(url.and_then(|url| Url::parse_with_params(url, [(name, value)]).ok()).map(String::from))
    }
}

impl Namespace {
    pub async fn end_user_consent_link(
        &self,
        backend: &Backend,
        new: &NewConsentLink,
    ) -> Result<Link> {
        let end_user = backend.vouch_for(&new.user)?;
        let snapshot = self.connection_of_app(&backend.app, &new.connection).await?;
        backend.app.document.return_url(new.return_url.as_deref())?;
        let mut tx = self.store.begin().await?;
        enrol(&mut tx, &backend.app, end_user.user()).await?;
        tx.commit().await?;
        let return_to = new.return_url.as_deref().unwrap_or_default();
        self.link_to_consent(&snapshot, end_user.user(), return_to).await
    }

    pub async fn end_user_request(&self, link: &str) -> Result<EndUserRequest> {
        let opened = self.open_for_anyone(link).await?;
        Ok(EndUserRequest {
            app_title: opened.app.title().to_owned(),
            app_logo: opened.app.document.logo.clone(),
            declined_url: opened.return_url("error", "access_denied")?,
            request: opened.link.request(),
        })
    }

    pub async fn end_user_consent(
        &self,
        link: &str,
        terms: &str,
        typed: &BTreeMap<String, Secret>,
    ) -> Result<EndUserStep> {
        let opened = self.open_to_answer(link).await?;
        if let Some(secrets) = self.typed_grant(&opened.link.snapshot, terms, typed).await? {
            return self.keep_unconfirmed(&opened, &secrets).await;
        }
        let (provider, client) = opened.link.snapshot.authorization_code()?;
        let state = PlainToken::generate(STATE_PREFIX).expose().to_owned();
        let verifier = PlainToken::generate("").expose().to_owned();
        let url = provider.authorize_url(&client.id, &state, &verifier);
        let attempt = Attempt { link: link.to_owned(), terms: terms.to_owned(), verifier };
        let ticket =
            self.vault.seal_ticket(TICKET_PURPOSE, &state, END_USER_ATTEMPT_LIFETIME, &attempt);
        Ok(EndUserStep::Authorize {
            url: url.ok_or_else(connection_changed)?.into(),
            state,
            ticket,
        })
    }

    /// The link at which the holder of this ticket can try again.
    pub fn link_of_ticket(&self, callback: &Callback, ticket: &str) -> Option<String> {
        self.attempt(callback, ticket).ok().map(|attempt| attempt.link)
    }

    /// `path` is where the browser arrived.
    pub async fn complete_end_user_consent(
        &self,
        path: &str,
        callback: Callback,
        ticket: &str,
    ) -> Result<EndUserStep> {
        let Attempt { link, terms, verifier } = self.attempt(&callback, ticket)?;
        let opened = self.open_to_answer(&link).await?;
        let snapshot = &opened.link.snapshot;
        if terms != *snapshot.identity.trust_id {
            return Err(connection_changed());
        }
        let secrets =
            self.exchange_code(&opened.end_user, snapshot, path, callback, &verifier).await?;
        self.keep_unconfirmed(&opened, &secrets).await
    }

    /// `end_user` is whoever brought the code to the app. A code works once, whatever comes of it.
    pub async fn confirm_consent(
        &self,
        backend: &Backend,
        code: &str,
        end_user: &str,
    ) -> Result<EndUser> {
        let person = backend.vouch_for(end_user)?;
        let id = ConfirmationCode::typed(code).stored(&backend.app.id);
        let (link_id, trust_id, sealed) = self.take_unconfirmed(&id).await?;
        let link = match self.open_link(&person, &link_id).await {
            Err(Error::Forbidden(_)) => {
                return Err(self.refuse_forwarded(&person, backend, &link_id).await?);
            }
            opened => opened?,
        };
        let snapshot = &link.snapshot;
        if trust_id != *snapshot.identity.trust_id {
            return Err(connection_changed());
        }
        let secrets = self.vault.unseal(Table::UnconfirmedGrants, &id, &sealed).await?;
        let mut edit = self.edit(&person).await?;
        edit.put_grant(snapshot, &GrantId::new(snapshot, Some(&person)), &secrets).await?;
        edit.commit().await?;
        self.end_user(backend, end_user).await
    }

    async fn take_unconfirmed(&self, id: &str) -> Result<(String, String, Vec<u8>)> {
        let taken = sqlx::query_as(
            "DELETE FROM unconfirmed_grants WHERE id = $1 AND expires_at > $2
             RETURNING link_id, trust_id, sealed",
        );
        let taken = taken.bind(id).bind(clock::now()).fetch_all(self.store.writers()).await?.pop();
        taken.ok_or_else(|| Error::NotFound("This consent is unknown, used or expired.".into()))
    }

    /// The link is in the wrong hands, so it ends too.
    async fn refuse_forwarded(
        &self,
        person: &Person,
        backend: &Backend,
        link: &str,
    ) -> Result<Error> {
        let (project, app) = backend.app.place();
        let mut record = Record::new(person, Kind::Consent, project, "grant.confirm", app);
        record.outcome = connectory_toolkit::ErrorCode::Forbidden.as_str();
        let mut edit = self.edit(person).await?;
        sqlx::query("DELETE FROM consent_links WHERE id = $1")
            .bind(link)
            .execute(edit.db())
            .await?;
        edit.record(record).await?;
        edit.commit().await?;
        let message = "This consent was given at another user's link, so it has been destroyed.";
        Ok(Error::Forbidden(message.into()))
    }

    /// A link keeps only its newest, so that strangers cannot fill the store.
    async fn keep_unconfirmed(
        &self,
        opened: &OpenedByAnyone,
        secrets: &Secrets,
    ) -> Result<EndUserStep> {
        let code = ConfirmationCode::generate();
        let id = code.stored(&opened.app.id);
        let sealed = self.vault.seal(Table::UnconfirmedGrants, &id, secrets).await?;
        sqlx::query(
            "INSERT INTO unconfirmed_grants (id, link_id, trust_id, expires_at, sealed)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (link_id)
             DO UPDATE SET id = $1, trust_id = $3, expires_at = $4, sealed = $5",
        )
        .bind(id)
        .bind(&opened.link.id)
        .bind(&*opened.link.snapshot.identity.trust_id)
        .bind(clock::after(CONFIRM_WITHIN))
        .bind(sealed)
        .execute(self.store.writers())
        .await?;
        let code = code.to_string();
        Ok(match opened.return_url("consent", &code)? {
            Some(url) => EndUserStep::Return(url),
            None => EndUserStep::ShowCode { app_title: opened.app.title().to_owned(), code },
        })
    }

    fn attempt(&self, callback: &Callback, ticket: &str) -> Result<Attempt> {
        let message = "This consent has expired, or was started in another browser. Start again.";
        let opened = self.vault.open_ticket(TICKET_PURPOSE, &callback.state, ticket);
        opened.ok_or_else(|| Error::NotFound(message.into()))
    }

    async fn open_to_answer(&self, link: &str) -> Result<OpenedByAnyone> {
        let opened = self.open_for_anyone(link).await?;
        if !self.rate_of(link).await.admit(ANSWERS_PER_SECOND, Instant::now()) {
            return Err(Error::Throttled("That was too many tries at once. Try again.".into()));
        }
        Ok(opened)
    }

    async fn open_for_anyone(&self, link: &str) -> Result<OpenedByAnyone> {
        let user: Option<String> = sqlx::query_scalar(
            "SELECT user_name FROM consent_links WHERE id = $1 AND expires_at > $2",
        )
        .bind(link)
        .bind(clock::now())
        .fetch_optional(self.store.readers())
        .await?;
        let user = user.ok_or_else(link_is_over)?;
        let app = self.load_app(EndUserName::parse(&user).ok_or_else(link_is_over)?.app_id).await?;
        let end_user = Person::end_user(&app, &user, "browser");
        let link = self.open_link(&end_user, link).await?;
        self.connection_of_app(&app, &link.snapshot.identity.name).await?;
        Ok(OpenedByAnyone { app, end_user, link })
    }
}

fn link_is_over() -> Error {
    Error::NotFound("This link has expired or been used. Ask the app for a new one.".into())
}
