//! Who is asking, and what they may do.
//!
//! `caller` is what every other folder checks, and `directory` administers the users and projects
//! behind it. The rest are the ways in: keys, sign-in links, `oauth_server` for MCP clients, and
//! `oidc_client` for a company's provider. Every secret is random and stored hashed, and none is a
//! signed token. That costs a lookup when one is first seen, and lets any be revoked at once.

mod authenticate;
mod caller;
mod directory;
mod form;
mod key;
mod key_use;
pub mod oauth_server;
pub mod oidc_client;
mod one_server;
pub mod origins;
mod rate;
mod sign_in;

pub(crate) use authenticate::unknown_credential;
pub use caller::{Caller, Person, Principal, Role};
pub(crate) use caller::{CallerCredential, stored_server};
pub use directory::*;
pub use form::{FirstSubmission, LARGEST_KEPT_REPLY, Submission};
pub(crate) use key::holds_own_key;
pub use key::{IssuedKey, Key, KeyKind, NewKey};
pub(crate) use key_use::KeyUses;
pub(crate) use rate::Rate;
pub use rate::RateExceeded;
pub use sign_in::{Link, SIGN_IN_LIFETIME, SignInOffer};

use crate::Result;
use crate::store::Store;

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    sign_in::sweep(store).await?;
    form::sweep(store).await?;
    oauth_server::sweep(store).await
}
