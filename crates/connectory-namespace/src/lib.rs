//! Connectory's logic, from the catalog to the call.
//!
//! Everything is a method of [`Namespace`] that checks its caller's role itself, so the REST API,
//! the portal and `apply` cannot differ in what they permit. The price is one large type, whose
//! methods are spread over folders by concept. `docs/architecture.md` shows their layers. Start
//! reading at `call`.

mod app;
mod approval;
mod audit;
mod budget;
mod call;
mod catalog;
pub mod configuration;
mod connection;
pub mod document;
mod error;
mod file;
mod grant;
mod identity;
mod namespace;
mod oauth_client;
mod server;
mod store;
pub mod telemetry;
mod threads;
mod toolbox;
mod vault;

pub use app::*;
pub use approval::*;
pub use audit::*;
pub use budget::*;
pub use call::*;
pub use catalog::*;
pub use connection::*;
pub use connectory_egress::{Bypass, EgressConfig, EgressError, Proxy};
pub use document::{Revision, Saving};
pub use error::{Error, Result};
pub use file::*;
pub use grant::*;
pub use identity::*;
pub use namespace::{Config, Namespace, StartError};
pub use oauth_client::*;
pub use server::*;
pub use store::Database;
pub use toolbox::*;
pub use vault::private_file::write_private;
pub use vault::token::PlainToken;
pub use vault::{DataKey, Rekeyed, Rotated};
