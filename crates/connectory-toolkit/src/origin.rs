//! Where a connection may send: a scheme, a host and a port.

use std::fmt;

use http::Uri;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// A destination in one spelling: `https://example.com`, `postgres://db.example.com:5432`. Only
/// HTTP leaves out its default port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin(String);

impl Origin {
    /// `None` unless `url` is an absolute `http` or `https` URL.
    pub fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| Self(url.origin().ascii_serialization()))
    }

    /// The destination of any protocol over TCP. `None` unless `host` is a name or an IP address,
    /// so a socket's path or a list of hosts is refused.
    pub fn new(scheme: &str, host: &str, port: u16) -> Option<Self> {
        let host = host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)).ok()?;
        let is_name = |name: &str| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        };
        if matches!(&host, Host::Domain(name) if !is_name(name)) {
            return None;
        }
        let url = Url::parse(&format!("{scheme}://{host}:{port}")).ok()?;
        Self::of(url.as_str()).or_else(|| Some(Self(format!("{}://{host}:{port}", url.scheme()))))
    }

    pub fn holds(&self, uri: &Uri) -> bool {
        let (Some(scheme), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return false;
        };
        // Most URIs are spelt as their origin is, which spares them the parse.
        self.0.split_once("://") == Some((scheme, authority.as_str()))
            || Self::of(&format!("{scheme}://{authority}")).as_ref() == Some(self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `None` unless `text` is an `http` or `https` URL that holds no user name or password.
pub fn http_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    (matches!(url.scheme(), "http" | "https") && !has_login).then_some(url)
}

/// Whether a URL names this machine, going by its spelling alone.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_holds_only_its_own_scheme_host_and_port() {
        let origin = Origin::of("https://API.example.com:443/v1").unwrap();
        let holds = |uri: &str| origin.holds(&uri.parse().unwrap());
        assert!(holds("https://api.example.com/other") && holds("https://Api.Example.com:443/"));
        assert!(!holds("http://api.example.com/") && !holds("https://api.example.com:8443/"));
        assert!(!holds("https://api.example.com@other.example/") && !holds("/relative"));
    }

    #[test]
    fn any_protocol_has_one_spelling_of_a_destination() {
        let spelt = |scheme, host, port| Origin::new(scheme, host, port).map(|it| it.0);
        assert_eq!(spelt("postgres", "DB.example", 5432).unwrap(), "postgres://db.example:5432");
        assert_eq!(spelt("mysql", "0:0::1", 3306).unwrap(), "mysql://[::1]:3306");
        assert_eq!(spelt("mysql", "[::1]", 3306).unwrap(), "mysql://[::1]:3306");
        assert_eq!(spelt("https", "example.com", 443).unwrap(), "https://example.com");
        for host in ["", "/run/postgresql", "%2Frun", "a,b", "me@db", "db:1"] {
            assert_eq!(spelt("postgres", host, 5432), None, "{host}");
        }
    }
}
