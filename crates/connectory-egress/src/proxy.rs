//! A company's HTTP proxy: what goes through it, and how it is asked for a tunnel.

use std::io;
use std::net::IpAddr;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_toolkit::TransportError;
use http::{HeaderValue, Response, StatusCode};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::{Host, Url};

use crate::EgressError;

const LONGEST_HEAD: usize = 16 * 1024;
const WRONG_LOGIN: &str = "the proxy did not accept the user and password in `--proxy`";

#[derive(Clone)]
pub struct Proxy {
    /// `host:port`.
    address: String,
    pub(crate) authorization: Option<HeaderValue>,
    bypass: Vec<Bypass>,
    pub(crate) by_name: bool,
}

/// Destinations that are dialled directly, though there is a proxy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bypass {
    Network(IpNet),
    /// This name and all under it.
    Domain(String),
}

impl FromStr for Bypass {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Ok(network) = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            return Ok(Self::Network(network));
        }
        match Host::parse(text.trim_start_matches("*.").trim_matches('.')) {
            Ok(Host::Domain(domain)) if !domain.contains('*') => Ok(Self::Domain(domain)),
            _ => Err("give a range such as 10.0.0.0/8, or a domain such as corp.example.com"),
        }
    }
}

impl Proxy {
    /// With `by_name` the proxy is given a destination's name, and so chooses the address. Without
    /// it, the proxy is given an address that has been checked here. No error shows `url`, which
    /// may hold a password.
    pub fn new(url: &str, bypass: Vec<Bypass>, by_name: bool) -> Result<Self, EgressError> {
        // Whatever follows the port is the rest of a password that was not percent-encoded.
        let is_bare = |url: &Url| url[url::Position::AfterPort..] == *"/";
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "http" && is_bare(url));
        let url = url.ok_or(EgressError::Proxy)?;
        let authorization = (!url.username().is_empty() || url.password().is_some()).then(|| {
            let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let login = BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>());
            let mut value = HeaderValue::try_from(format!("Basic {login}")).expect("base64");
            value.set_sensitive(true);
            value
        });
        let address =
            format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(80));
        Ok(Self { address, authorization, bypass, by_name })
    }

    pub(crate) fn is_bypassed(&self, host: &str, address: IpAddr) -> bool {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        self.bypass.iter().any(|bypass| match bypass {
            Bypass::Network(network) => network.contains(&address.to_canonical()),
            Bypass::Domain(domain) => host
                .strip_suffix(domain.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
        })
    }

    pub(crate) async fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(&self.address).await;
        let stream = stream.map_err(|it| io::Error::other(format!("no way to the proxy: {it}")))?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// A stream to `target`, which is `host:port`, or the status with which the proxy declined.
    pub(crate) async fn tunnel(&self, target: &str) -> io::Result<Result<TcpStream, StatusCode>> {
        let mut stream = self.connect().await?;
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n").into_bytes();
        if let Some(login) = &self.authorization {
            request.extend([b"Proxy-Authorization: ", login.as_bytes(), b"\r\n"].concat());
        }
        request.extend(b"\r\n");
        stream.write_all(&request).await?;
        // Byte by byte, because what follows belongs to a server that may speak first.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
            head.push(stream.read_u8().await.map_err(|_| io::Error::other("the proxy hung up"))?);
        }
        let status = head.split(|byte| *byte == b' ').nth(1).and_then(|word| word.get(..3));
        let status = status.filter(|_| head.ends_with(b"\r\n\r\n"));
        match status.and_then(|status| StatusCode::from_bytes(status).ok()) {
            Some(status) if status.is_success() => Ok(Ok(stream)),
            Some(status) => Ok(Err(status)),
            None => Err(io::Error::other("the proxy did not answer in HTTP")),
        }
    }

    /// What it means that the proxy answered `status` for `site`.
    pub(crate) fn declined(&self, status: StatusCode, site: &str) -> TransportError {
        let reason = match status {
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => WRONG_LOGIN.to_owned(),
            _ if !status.is_client_error() => {
                let cause = format!("{site} could not be reached (the proxy answered {status})");
                return TransportError::Unreachable(cause);
            }
            _ if self.by_name => format!(
                "the proxy answered {status}. An admin can have the proxy allow it, or go around \
                 the proxy with `--proxy-bypass`"
            ),
            _ => format!(
                "the proxy answered {status} when asked for its address. An admin can start the \
                 server with `--proxy-by-name` if the proxy has a list of domains, or go around \
                 the proxy with `--proxy-bypass`"
            ),
        };
        TransportError::Refused(format!("{site} is refused: {reason}."))
    }
}

/// Whether the reply to a forwarded request is the proxy's refusal, and not the upstream's.
pub(crate) fn is_refusal<B>(response: &Response<B>) -> bool {
    let is_denied = |error: &HeaderValue| error.as_bytes().starts_with(b"ERR_ACCESS_DENIED");
    response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
        || (response.status() == StatusCode::FORBIDDEN
            && response.headers().get("x-squid-error").is_some_and(is_denied))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bypass_is_a_range_or_a_domain_with_all_under_it() {
        let bypass = ["10.0.0.0/8", " *.Corp.example ", "::1"].map(|text| text.parse().unwrap());
        let proxy = Proxy::new("http://proxy", bypass.to_vec(), false).unwrap();
        let bypasses = |host, address: &str| proxy.is_bypassed(host, address.parse().unwrap());
        assert!(bypasses("any", "10.1.2.3") && bypasses("any", "::ffff:10.1.2.3"));
        assert!(bypasses("git.CORP.example.", "8.8.8.8") && bypasses("corp.example", "8.8.8.8"));
        assert!(!bypasses("notcorp.example", "8.8.8.8"));
        for text in ["", "*", "10.0.0.0/33", "http://corp.example"] {
            assert!(text.parse::<Bypass>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_password_that_is_not_encoded_is_never_taken_for_an_address() {
        for url in ["http://me:pw/x@proxy", "http://me:12/x@proxy", "http://me:12#x@proxy"] {
            assert!(matches!(Proxy::new(url, Vec::new(), false), Err(EgressError::Proxy)), "{url}");
        }
    }
}
