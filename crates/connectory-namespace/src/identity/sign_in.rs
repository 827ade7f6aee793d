//! Browsers signing in by a one-time link.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::caller::Proof;
use super::key::unknown_credential;
use super::user::check_user;
use crate::audit::{Kind, Record};
use crate::identity::oauth_server;
use crate::store::Store;
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::vault::token::{self, HashedToken, PlainToken};
use crate::{Caller, Error, Namespace, Person, Result};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);
pub const SIGN_IN_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// A page for a person to open.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub url: String,
    pub expires_at: Timestamp,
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

    /// Whom a link would sign in. Looking does not use it up, since mail scanners open links.
    pub async fn sign_in_link_user(&self, link: &str) -> Result<String> {
        sqlx::query_scalar(
            "SELECT user_name FROM sign_in_links WHERE hash = $1 AND expires_at > $2",
        )
        .bind(HashedToken::of(link).stored())
        .bind(clock::now())
        .fetch_optional(self.store.readers())
        .await?
        .ok_or_else(dead_link)
    }

    /// Uses the link up, for the secret that the browser then keeps.
    pub async fn sign_in(&self, link: &str) -> Result<PlainToken> {
        // Checked first, so that a stranger's guesses do not queue for the lock.
        let user = self.sign_in_link_user(link).await?;
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        let used = sqlx::query("DELETE FROM sign_in_links WHERE hash = $1")
            .bind(HashedToken::of(link).stored());
        if used.execute(edit.db()).await?.rows_affected() == 0 {
            return Err(dead_link());
        }
        let secret = edit.start_sign_in(&user).await?;
        edit.commit().await?;
        Ok(secret)
    }

    pub async fn authenticate_browser(&self, sign_in: &str) -> Result<Person> {
        let hash = HashedToken::of(sign_in);
        let load = || async {
            self.feed.check_reachable()?;
            let mut db = self.store.reader().await?;
            let (user, expires_at): (String, i64) =
                sqlx::query_as("SELECT user_name, expires_at FROM sign_ins WHERE hash = $1")
                    .bind(hash.stored())
                    .fetch_optional(&mut *db)
                    .await?
                    .ok_or_else(unknown_credential)?;
            Caller::load(&mut db, &user, Proof::SignIn(hash), Some(expires_at)).await
        };
        self.identify(hash, load, |proof| matches!(proof, Proof::SignIn(_))).await?.into_person()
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
    pub(crate) async fn start_sign_in(&mut self, user: &str) -> Result<PlainToken> {
        let secret = PlainToken::generate("");
        sqlx::query("INSERT INTO sign_ins (hash, user_name, expires_at) VALUES ($1, $2, $3)")
            .bind(secret.hashed().stored())
            .bind(user)
            .bind(clock::after(SIGN_IN_LIFETIME))
            .execute(self.db())
            .await?;
        let caller = Caller::load(self.db(), user, Proof::SignIn(secret.hashed()), None).await?;
        self.record(Record::new(&caller, Kind::Change, "", "user.sign_in", user)).await?;
        Ok(secret)
    }
}

impl Person {
    /// The stored name of this browser's sign-in.
    pub(crate) fn sign_in(&self) -> Result<String> {
        match self.proof() {
            Proof::SignIn(hash) => Ok(hash.stored()),
            _ => Err(Error::Forbidden("This is done in a browser, after signing in.".into())),
        }
    }

    /// A value for this browser's forms that another site cannot know.
    pub fn form_token(&self) -> Result<String> {
        Ok(token::digest(&["form", &self.sign_in()?]))
    }
}

fn dead_link() -> Error {
    Error::NotFound("This sign-in link has expired or was used. Ask an admin for a new one.".into())
}

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    for expired in [
        "DELETE FROM sign_in_links WHERE expires_at < $1",
        "DELETE FROM sign_ins WHERE expires_at < $1",
    ] {
        sqlx::query(expired).bind(clock::now()).execute(store.writers()).await?;
    }
    oauth_server::sweep(store).await
}
