//! Connectory as its clients' OAuth authorization server.
//!
//! A client registers, or is known by its metadata document. A user authorises it for one server.
//! Each code then founds a family of tokens, which ends as a whole if a code or a refresh token is
//! used twice, beyond a short grace. Tokens are random and stored hashed, so they are checked just as keys are.

mod authorized;
mod client;
mod code;
mod document;
mod protocol;
mod redirect;
mod registration;
mod request;
mod tokens;

use std::time::Duration;

pub use authorized::AuthorizedClient;
pub use client::{IssuedClient, NewClient, RegisteredClient};
pub use protocol::{
    AUTHORIZE_PATH, ErrorCode, OauthError, Parameters, REGISTER_PATH, REVOKE_PATH, TOKEN_PATH,
};
pub use request::{AuthorizeOutcome, AuthorizePrompt, AuthorizeRefusal, UserDecision};
pub(crate) use tokens::ACCESS_TOKEN_PREFIX;
pub use tokens::{ClientCredentials, Revocation};

use crate::Result;
pub use crate::identity::rate::Allowance;
use crate::store::Store;
use crate::store::clock;

const DAY: u64 = 24 * 3600;

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    let days_ago = |days| clock::before(Duration::from_secs(days * DAY));
    for (table, stale, moment) in [
        ("access_tokens", "expires_at < $1", clock::now()),
        ("token_families", "expires_at < $1", clock::now()),
        (
            "authorizations",
            "created_at < $1 AND NOT EXISTS
               (SELECT 1 FROM token_families WHERE authorization_id = authorizations.id)",
            days_ago(90),
        ),
        ("oauth_clients", "standing = 'unused' AND created_at < $1", days_ago(1)),
        (
            "oauth_clients",
            "standing IN ('used', 'document') AND created_at < $1
               AND NOT EXISTS
               (SELECT 1 FROM authorizations WHERE client_id = oauth_clients.id)",
            days_ago(365),
        ),
    ] {
        store.sweep(table, stale, moment).await?;
    }
    Ok(())
}
