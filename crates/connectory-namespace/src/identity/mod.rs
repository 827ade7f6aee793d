//! Who is asking, and what they may do.

mod caller;
mod form;
mod key;
pub mod oauth_server;
pub mod oidc_client;
mod one_server;
pub mod origins;
mod project;
mod rate;
mod sign_in;
mod user;

pub use caller::{Caller, Person, Role};
pub(crate) use caller::{Proof, stored_server};
pub use form::{FirstSubmission, LARGEST_KEPT_REPLY, Submission};
pub use key::{IssuedKey, Key, KeyKind, NewKey};
pub(crate) use key::{holds_own_key, unknown_credential};
pub use project::{DEFAULT_PROJECT, Member, Project, ProjectDocument};
pub(crate) use project::{check_project, default_project, permitted_tiers, project_exists};
pub use rate::Allowance;
pub(crate) use sign_in::sweep;
pub use sign_in::{Link, SIGN_IN_LIFETIME, SignInOffer};
pub use user::{FIRST_ADMIN, NewUser, User};
