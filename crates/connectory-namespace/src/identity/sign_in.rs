//! Browsers signing in by a one-time link.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::caller::CallerCredential;
use super::directory::check_user;
use super::unknown_credential;
use crate::audit::{Kind, Record};
use crate::store::Store;
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::vault::token::{HashedToken, PlainToken};
use crate::{Caller, Error, Namespace, Person, Result};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);
pub const SIGN_IN_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const OFFER: &str = "sign_in_offer";
const OFFER_LIFETIME: Duration = Duration::from_secs(3600);

/// A page for a person to open.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub url: String,
    pub expires_at: Timestamp,
}

/// What the page of a sign-in link shows and carries.
pub struct SignInOffer {
    pub user: String,
    /// The secret that this page would sign in with, sealed.
    pub ticket: String,
}

impl Namespace {
    pub async fn create_sign_in_link(&self, person: &Person, user: &str) -> Result<Link> {
        person.require_self_or_admin(user)?;
        let secret = PlainToken::generate("");
        let expires_at = clock::after(LINK_LIFETIME);
        let mut edit = self.edit(person).await?;
        check_user(edit.db(), user).await?;
        sqlx::query("INSERT INTO sign_in_links (hash, user_name, expires_at) VALUES ($1, $2, $3)")
            .bind(secret.hashed().stored())
            .bind(user)
            .bind(expires_at)
            .execute(edit.db())
            .await?;
        edit.audit("", "sign_in_link.create", user).await?;
        edit.commit().await?;
        let url = format!("{}/sign-in/{}", self.public_url(), secret.expose());
        Ok(Link { url, expires_at: clock::timestamp(expires_at) })
    }

    /// Looking does not use a link up, since mail scanners open links.
    pub async fn open_sign_in_link(&self, link: &str) -> Result<SignInOffer> {
        let user = self.user_of_link(link).await?.ok_or_else(dead_link)?;
        let secret = PlainToken::generate("");
        let ticket = self.vault.seal_ticket(OFFER, link, OFFER_LIFETIME, &secret.expose());
        Ok(SignInOffer { user, ticket })
    }

    /// Uses the link up, for the secret that the browser then keeps. The page that used it gets the
    /// same secret again, since a second click makes a browser drop the reply to the first.
    pub async fn sign_in(&self, link: &str, ticket: &str) -> Result<PlainToken> {
        let offered = self.vault.open_ticket(OFFER, link, ticket);
        let secret = offered.map_or_else(|| PlainToken::generate(""), PlainToken::restored);
        // Checked first, so that a stranger's guesses do not queue for the lock.
        if let Some(user) = self.user_of_link(link).await? {
            let host = Person::host();
            let mut edit = self.edit(&host).await?;
            let used = sqlx::query("DELETE FROM sign_in_links WHERE hash = $1")
                .bind(HashedToken::of(link).stored());
            if used.execute(edit.db()).await?.rows_affected() == 1 {
                edit.start_sign_in(&user, &secret).await?;
                edit.commit().await?;
            }
        }
        match self.authenticate_browser(secret.expose()).await {
            Err(Error::Unauthenticated(_)) => Err(dead_link()),
            outcome => outcome.map(|_| secret),
        }
    }

    async fn user_of_link(&self, link: &str) -> Result<Option<String>> {
        let user = sqlx::query_scalar(
            "SELECT user_name FROM sign_in_links WHERE hash = $1 AND expires_at > $2",
        );
        let user = user.bind(HashedToken::of(link).stored()).bind(clock::now());
        Ok(user.fetch_optional(self.store.readers()).await?)
    }

    pub async fn authenticate_browser(&self, sign_in: &str) -> Result<Person> {
        let hash = HashedToken::of(sign_in);
        let load = || async {
            self.store.check_reachable()?;
            let mut db = self.store.reader().await?;
            let (user, expires_at): (String, i64) =
                sqlx::query_as("SELECT user_name, expires_at FROM sign_ins WHERE hash = $1")
                    .bind(hash.stored())
                    .fetch_optional(&mut *db)
                    .await?
                    .ok_or_else(unknown_credential)?;
            Caller::load(&mut db, &user, CallerCredential::SignIn(hash), Some(expires_at)).await
        };
        self.identify(hash, load, |credential| matches!(credential, CallerCredential::SignIn(_)))
            .await?
            .into_person()
    }

    pub async fn sign_out(&self, person: &Person) -> Result<()> {
        let mut edit = self.edit(person).await?;
        let ended = sqlx::query("DELETE FROM sign_ins WHERE hash = $1").bind(person.sign_in()?);
        ended.execute(edit.db()).await?;
        edit.changed(Change::User(person.user().to_owned()));
        edit.commit().await
    }
}

impl Edit<'_> {
    pub(crate) async fn start_sign_in(&mut self, user: &str, secret: &PlainToken) -> Result<()> {
        sqlx::query("INSERT INTO sign_ins (hash, user_name, expires_at) VALUES ($1, $2, $3)")
            .bind(secret.hashed().stored())
            .bind(user)
            .bind(clock::after(SIGN_IN_LIFETIME))
            .execute(self.db())
            .await?;
        let caller =
            Caller::load(self.db(), user, CallerCredential::SignIn(secret.hashed()), None).await?;
        self.record(Record::new(&caller, Kind::Change, "", "user.sign_in", user)).await
    }
}

impl Person {
    /// The stored name of this browser's sign-in.
    pub(crate) fn sign_in(&self) -> Result<String> {
        match self.credential() {
            CallerCredential::SignIn(hash) => Ok(hash.stored()),
            _ => Err(Error::Forbidden("This is done in a browser, after signing in.".into())),
        }
    }
}

fn dead_link() -> Error {
    Error::NotFound("This sign-in link has expired or was used. Ask an admin for a new one.".into())
}

pub(super) async fn sweep(store: &Store) -> Result<()> {
    for table in ["sign_in_links", "sign_ins"] {
        store.sweep(table, "expires_at < $1", clock::now()).await?;
    }
    Ok(())
}
