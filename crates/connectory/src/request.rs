//! What every kind of request is checked for: where it comes from, and its key.

use std::net::IpAddr;

use connectory_namespace::{Backend, Caller, Error, Namespace};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};

/// The server as browsers know it.
pub(crate) struct Site {
    origin: String,
    host: String,
}

impl Site {
    pub(crate) fn new(public_url: &str) -> Self {
        let host = public_url.parse::<http::Uri>().ok().and_then(|it| it.host().map(str::to_owned));
        Self { origin: public_url.to_owned(), host: host.unwrap_or_default() }
    }

    /// DNS rebinding needs a name that someone else controls, so addresses and `localhost` are safe.
    pub(crate) fn check_host(&self, headers: &HeaderMap) -> Result<(), String> {
        let Some(named) = headers.get(header::HOST) else { return Ok(()) };
        let is_ours = named.as_bytes() == self.authority().as_bytes()
            || Authority::try_from(named.as_bytes()).is_ok_and(|authority| {
                let host = authority.host();
                host.eq_ignore_ascii_case(&self.host)
                    || host.eq_ignore_ascii_case("localhost")
                    || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            });
        is_ours.then_some(()).ok_or_else(|| {
            "The Host header does not name this server. Start it with --public-url, and have any \
             proxy pass Host on."
                .to_owned()
        })
    }

    /// False for a request that a browser made for a page of another origin.
    pub(crate) fn is_own_origin(&self, headers: &HeaderMap) -> bool {
        let Some(origin) = headers.get(header::ORIGIN) else { return true };
        let host = headers.get(header::HOST).map(|host| host.as_bytes());
        *origin == self.origin
            || origin.as_bytes().strip_prefix(b"http://").is_some_and(|it| Some(it) == host)
    }

    fn authority(&self) -> &str {
        self.origin.split_once("://").map_or("", |(_, authority)| authority)
    }
}

pub(crate) async fn bearer(namespace: &Namespace, headers: &HeaderMap) -> Result<Caller, Error> {
    let missing = || Error::Unauthenticated("Send a key, as `Authorization: Bearer KEY`.".into());
    namespace.authenticate(bearer_token(headers).ok_or_else(missing)?).await
}

pub(crate) fn admit_backend(backend: &Backend) -> Result<(), (StatusCode, String)> {
    backend.admit().map_err(|exceeded| (StatusCode::TOO_MANY_REQUESTS, exceeded.to_string()))
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// The one place where the namespace's errors become HTTP.
pub(crate) fn status_of(error: &Error) -> StatusCode {
    error.log();
    match error {
        Error::Invalid { .. } => StatusCode::BAD_REQUEST,
        Error::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
        Error::Forbidden(_) => StatusCode::FORBIDDEN,
        Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::Conflict(_) | Error::Stale(_) => StatusCode::CONFLICT,
        Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
        Error::Throttled(_) => StatusCode::TOO_MANY_REQUESTS,
        Error::Upstream(_) => StatusCode::BAD_GATEWAY,
        Error::Database(_) => StatusCode::SERVICE_UNAVAILABLE,
        Error::Corrupt(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
