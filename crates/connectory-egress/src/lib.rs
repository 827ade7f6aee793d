//! Connectory's one way out to the network, for HTTP and for other protocols over TCP.
//!
//! Its goal is that nothing a definition, an argument or a reply says can send a request, or a
//! credential, somewhere that the operator did not allow. So the check is on the address that is
//! dialled and not on a URL: neither a name that changes its answer nor an odd spelling of an
//! address gets past it. The price is that this crate opens its own connections and follows its own
//! redirects, where a ready-made client would do both unseen.
//!
//! It is strict about where it sends and lenient about what it reads, and it never sends a write
//! twice.

mod address;
mod body;
mod client;
mod coding;
mod dial;
mod keep_alive;
mod proxy;
mod redirect;
mod route;
#[cfg(test)]
mod tests;
mod tls;

use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use address::{Policy, Reach};
use connectory_toolkit::{Origin, Transport};
use dial::Network;
use http::Uri;
use ipnet::IpNet;
pub use proxy::{Bypass, Proxy};
use route::{Clients, Route, Scope};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const STRANGER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct EgressConfig {
    /// The loopback and private networks that may be reached.
    pub allow_networks: Vec<IpNet>,
    pub proxy: Option<Proxy>,
    /// Certificate authorities, or servers' own certificates, to trust besides the public ones.
    pub extra_roots_pem: Vec<u8>,
    /// Where this server listens. A connection aimed there could approve its own calls.
    pub own_addresses: Vec<SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum EgressError {
    #[error(
        "the proxy must be a URL such as http://user:password@proxy.example.com:3128, with any \
         / ? # or @ in the password percent-encoded"
    )]
    Proxy,
    #[error("the extra certificate authorities cannot be read: {0}")]
    Roots(String),
    #[error("TLS cannot be set up: {0}")]
    Tls(#[from] rustls::Error),
}

#[derive(Clone)]
pub struct Egress(Arc<Clients>);

impl Egress {
    pub fn new(config: EgressConfig) -> Result<Self, EgressError> {
        let trust = tls::trust(&config.extra_roots_pem)?;
        let network = |reach| {
            let policy = Policy { reach, own_addresses: config.own_addresses.clone() };
            Arc::new(Network { policy, proxy: config.proxy.clone(), trust: trust.clone() })
        };
        let allowed = network(Reach::Allowed(config.allow_networks));
        Ok(Self(Arc::new(Clients::new(allowed, &network(Reach::Public)))))
    }

    /// For requests that carry a credential, which may start only at one of `origins`.
    pub fn to<'a>(&'a self, origins: &'a [Origin]) -> impl Transport + 'a {
        Route { clients: &self.0, scope: Scope::Origins(origins), timeout: CALL_TIMEOUT }
    }

    /// For a URL that a manager or an admin wrote.
    pub fn open(&self, timeout: Duration) -> impl Transport + '_ {
        Route { clients: &self.0, scope: Scope::Open, timeout }
    }

    /// For a stranger's URL: public HTTPS addresses only, and no redirects.
    pub fn public(&self) -> impl Transport + '_ {
        Route { clients: &self.0, scope: Scope::Public, timeout: STRANGER_TIMEOUT }
    }
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

/// As much of `uri` as a message may show.
fn site(uri: &Uri) -> String {
    match (uri.scheme_str(), uri.host(), uri.port()) {
        (Some(scheme), Some(host), Some(port)) => format!("{scheme}://{host}:{port}"),
        (Some(scheme), Some(host), None) => format!("{scheme}://{host}"),
        _ => "The address".to_owned(),
    }
}
