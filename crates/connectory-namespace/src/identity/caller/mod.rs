//! Who is asking: a credential, and the principal whom it acts for.
//!
//! Roles belong to the [`Principal`], and a credential can only narrow them. Anyone may be a
//! [`Caller`] and call tools, but everything that manages or decides takes a [`Person`], which an
//! agent's credential never becomes. A caller is loaded once and cached, so a warm call checks all
//! this in memory, at the price that every change of a role must be announced to the caches.

mod app;
mod credential;
mod principal;
mod role;

use std::ops::Deref;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use self::credential::only_for;
pub(crate) use self::credential::{CallerCredential, stored_server};
pub use self::principal::Principal;
pub use self::role::Role;
use super::rate::{Rate, RateExceeded};
use crate::store::{Db, clock};
use crate::{Error, Result, ServerName, Share};

/// Dereferences to its [`Principal`].
#[derive(Clone, Debug)]
pub struct Caller(Arc<Authenticated>);

#[derive(Debug)]
struct Authenticated {
    principal: Principal,
    credential: CallerCredential,
    via: Arc<str>,
    expires_at: Option<i64>,
    rate: Rate,
    noted_at: AtomicI64,
    share: OnceLock<Share>,
}

/// A caller who is at a browser or holds an `api` key.
#[derive(Clone, Debug)]
pub struct Person(Caller);

impl Caller {
    pub(crate) async fn load(
        db: &mut Db,
        user: &str,
        credential: CallerCredential,
        expires_at: Option<i64>,
    ) -> Result<Self> {
        Ok(Self::new(Principal::load(db, user).await?, credential, expires_at))
    }

    /// Another user, only to ask what their roles permit.
    pub(crate) async fn without_proof(db: &mut Db, user: &str) -> Result<Self> {
        let none = CallerCredential::AgentKey { id: String::new(), server: None };
        Self::load(db, user, none, None).await
    }

    fn new(principal: Principal, credential: CallerCredential, expires_at: Option<i64>) -> Self {
        let (via, rate) = (credential.label().into(), Rate::default());
        Self(Arc::new(Authenticated {
            principal,
            credential,
            via,
            expires_at,
            rate,
            noted_at: AtomicI64::new(0),
            share: OnceLock::new(),
        }))
    }

    /// The id of the key or authorised client, `browser` or `server`, for the audit.
    pub(crate) fn via(&self) -> Arc<str> {
        self.0.via.clone()
    }

    pub(crate) fn credential(&self) -> &CallerCredential {
        &self.0.credential
    }

    pub fn is_agent(&self) -> bool {
        self.0.credential.is_for_agents()
    }

    /// For every place but an MCP URL, since that is all that an access token is for.
    pub fn refuse_access_token(&self) -> Result<()> {
        match &self.0.credential {
            CallerCredential::AccessToken { server, .. }
            | CallerCredential::AppToken { server, .. } => Err(only_for(server)),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_host(&self) -> bool {
        matches!(self.0.credential, CallerCredential::Host)
    }

    pub fn into_person(self) -> Result<Person> {
        self.refuse_access_token()?;
        if self.app().is_some() {
            return Err(Error::Forbidden("An app's key works only under /api/v1/app.".into()));
        }
        if self.is_agent() {
            let message = "An agent key only lists and calls tools. Use an api key, or sign in.";
            return Err(Error::Forbidden(message.into()));
        }
        Ok(Person(self))
    }

    pub(crate) fn require_server(&self, name: &ServerName) -> Result<()> {
        match self.0.credential.only_server() {
            Some(server) if server != name => Err(only_for(server)),
            _ => self.require(Role::Member, &name.project),
        }
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.0.expires_at.is_some_and(|expiry| expiry <= clock::now())
    }

    /// Found in the budget at first use.
    pub(crate) fn share(&self) -> &OnceLock<Share> {
        &self.0.share
    }

    /// When its use was last noted.
    pub(super) fn noted_at(&self) -> &AtomicI64 {
        &self.0.noted_at
    }

    /// Counts a call, or says which limit it is past. An end user past their own costs their app
    /// nothing.
    pub(crate) fn admit(&self, calls_per_second: u64, now: Instant) -> Result<(), RateExceeded> {
        let (rate, app) = match &self.0.credential {
            CallerCredential::AppToken { rate, app, .. } => (&**rate, Some(app)),
            _ => (&self.0.rate, None),
        };
        if !rate.admit(calls_per_second, now) {
            let whose = if app.is_some() { "end user" } else { "key" };
            return Err(RateExceeded { whose, calls_per_second });
        }
        app.map_or(Ok(()), |app| app.admit(now))
    }
}

impl Person {
    /// The server itself, for what it does at its start.
    pub fn host() -> Self {
        Self(Caller::new(Principal::server(), CallerCredential::Host, None))
    }
}

impl Deref for Caller {
    type Target = Principal;

    fn deref(&self) -> &Principal {
        &self.0.principal
    }
}

impl Deref for Person {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.0
    }
}
