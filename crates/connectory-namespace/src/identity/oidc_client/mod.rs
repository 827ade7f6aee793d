//! Company sign-in through OpenID Connect.
//!
//! The provider says who someone is, and an admin's rules say whether they get in and as what. An
//! attempt is kept in the browser, sealed, so that a stranger who starts one writes nothing.

mod admission;
mod provider;
mod roles;
mod rules;
mod settings;

use std::time::Duration;

pub use admission::SsoIdentity;
pub(super) use roles::roles_by_rule;
pub use rules::SsoRule;
use serde::{Deserialize, Serialize};
pub use settings::{Sso, SsoDocument};

use self::provider::Challenge;
use crate::identity::oauth_server::Parameters;
use crate::oauth_client::short_explanation;
use crate::vault::token::{self, PlainToken};
use crate::{Error, Namespace, Result};

pub const CALLBACK_PATH: &str = "/sso/callback";
pub const ATTEMPT_LIFETIME: Duration = Duration::from_secs(30 * 60);
const ATTEMPT: &str = "sso_attempt";
/// Sealed, it must still fit in a cookie.
const LONGEST_NEXT: usize = 2500;

/// A browser on its way to the provider.
pub struct SsoRedirect {
    pub url: String,
    pub state: String,
    /// For the browser to keep, and to bring back with the same `state`.
    pub ticket: String,
}

/// A browser that has come back and is signed in.
pub struct SsoSignIn {
    pub sign_in: PlainToken,
    /// The page that it wanted.
    pub url: String,
}

#[derive(Serialize, Deserialize)]
struct SsoAttempt {
    issuer: String,
    challenge: Challenge,
    next: String,
}

/// Whether a browser may be sent back to this path, on this server, once it has signed in.
pub fn is_own_path(next: &str) -> bool {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic());
    next.starts_with('/') && is_plain && next.len() <= LONGEST_NEXT
}

impl Namespace {
    /// `next` is the path, on this server, to end at.
    pub async fn start_sso(&self, next: &str) -> Result<SsoRedirect> {
        if !is_own_path(next) {
            return Err(Error::invalid(format!(
                "The page to return to must be a path of at most {LONGEST_NEXT} characters."
            )));
        }
        let stored = self.stored_sso().await?;
        let (state, challenge) = (token::new_id(), Challenge::generate());
        let url = provider::authorize_url(&stored.sso, stored.authorize_url, &state, &challenge)?;
        let attempt = SsoAttempt { issuer: stored.sso.issuer, challenge, next: next.to_owned() };
        let ticket = self.vault.seal_ticket(ATTEMPT, &state, ATTEMPT_LIFETIME, &attempt);
        Ok(SsoRedirect { url, state, ticket })
    }

    /// `ticket_for` gives the ticket that this browser keeps for a state.
    pub async fn complete_sso(
        &self,
        callback: &Parameters,
        ticket_for: impl FnOnce(&str) -> Option<String>,
    ) -> Result<SsoSignIn> {
        let state = callback.require("state")?;
        let attempt = ticket_for(state).and_then(|it| self.vault.open_ticket(ATTEMPT, state, &it));
        let attempt: SsoAttempt = attempt.ok_or_else(|| {
            let message = "This sign-in has expired, or began in another browser. Start it again.";
            Error::Forbidden(message.into())
        })?;
        let stored = self.stored_sso().await?;
        let sso = &stored.sso;
        if attempt.issuer != sso.issuer || callback.get("iss")?.is_some_and(|it| it != sso.issuer) {
            return Err(Error::Forbidden("This reply is not from your company's provider.".into()));
        }
        if let Some(error) = callback.get("error")? {
            let reason = callback.get("error_description").ok().flatten().unwrap_or(error);
            let reason = short_explanation(reason);
            return Err(Error::Forbidden(format!("The provider did not sign you in ({reason}).")));
        }
        let (code, secret) = (callback.require("code")?, self.sso_client_secret(&stored).await?);
        let claims = provider::redeem(&self.egress, sso, secret, code, attempt.challenge).await?;
        let sign_in = self.admit_by_sso(sso, claims).await?;
        Ok(SsoSignIn { sign_in, url: format!("{}{}", self.public_url(), attempt.next) })
    }
}
