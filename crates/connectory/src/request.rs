//! What every kind of request is checked for: where it comes from, its key and its size.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use connectory_namespace::{Caller, Error, Namespace};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body;

/// Of a tool call or a document. A file in a call's arguments grows by a third as base64.
pub(crate) const LARGEST_BODY: usize = 16 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(600);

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

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Reads a body, refusing one that is announced as too large before any of it is read.
pub(crate) async fn read_body<B>(body: B, limit: usize) -> Result<Bytes, (StatusCode, String)>
where
    B: Body<Error: Into<axum::BoxError>>,
{
    let too_large = || {
        let message = format!("The request is over the limit of {} MiB.", limit >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match in_time(Limited::new(body, limit).collect()).await? {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(incomplete()),
    }
}

/// Ends the reading of a body whose sender has stalled.
pub(crate) async fn in_time<T>(
    reading: impl Future<Output = T>,
) -> Result<T, (StatusCode, String)> {
    tokio::time::timeout(BODY_TIMEOUT, reading).await.map_err(|_| incomplete())
}

fn incomplete() -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, "The request's body did not arrive whole.".into())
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
        Error::Upstream(_) => StatusCode::BAD_GATEWAY,
        Error::Database(_) => StatusCode::SERVICE_UNAVAILABLE,
        Error::Corrupt(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
