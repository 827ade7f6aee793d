//! Where a client may have its codes sent.

use serde::{Deserialize, Serialize};
use url::Url;

use super::protocol::{ErrorCode, OauthResult};

const LONGEST: usize = 512;
const LOOPBACK_ORIGINS: [&str; 3] = ["http://127.0.0.1", "http://localhost", "http://[::1]"];
/// A browser handles these itself, so they lead to no app.
const BROWSERS_SCHEMES: [&str; 12] = [
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "http",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// An HTTPS URL, a loopback one, or one in an app's own scheme (RFC 8252).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RedirectUri {
    /// Matching is by text, so that no difference between parsers can matter.
    text: String,
    url: Url,
}

impl RedirectUri {
    pub(super) fn parse(text: &str) -> OauthResult<Self> {
        let is_plain = text.len() <= LONGEST
            && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\".contains(&byte));
        let url = Url::parse(text).ok().filter(|url| {
            let leads_to_app = !BROWSERS_SCHEMES.contains(&url.scheme());
            let has_user = !url.username().is_empty() || url.password().is_some();
            is_plain && !has_user && (leads_to_app || loopback_parts(text).is_some())
        });
        url.map(|url| Self { text: text.to_owned(), url }).ok_or_else(|| {
            ErrorCode::InvalidRedirectUri.because(format!(
                "A redirect URI is https, http on 127.0.0.1, localhost or [::1], or in an app's \
                 own scheme. It has no user or fragment, and at most {LONGEST} characters."
            ))
        })
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn is_loopback(&self) -> bool {
        loopback_parts(&self.text).is_some()
    }

    pub(super) fn has_origin_of(&self, other: &Url) -> bool {
        self.url.origin() == other.origin()
    }

    /// An app on the user's machine listens on whichever port is free.
    pub(super) fn matches(&self, registered: &str) -> bool {
        self.text == registered
            || (self.is_loopback() && loopback_parts(&self.text) == loopback_parts(registered))
    }

    /// What a person is shown. An app's scheme is kept, since its host can be anything.
    pub(super) fn host(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        match self.url.scheme() {
            "http" | "https" => host.to_owned(),
            scheme => format!("{scheme}://{host}"),
        }
    }

    pub(super) fn with<'a>(&self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs(pairs);
        url.into()
    }
}

/// What stands before a loopback URL's port, and after it.
fn loopback_parts(text: &str) -> Option<(&str, &str)> {
    let split = |origin| Some((origin, text.strip_prefix(origin)?));
    let (origin, rest) = LOOPBACK_ORIGINS.into_iter().find_map(split)?;
    let after_port = rest.strip_prefix(':').map(|it| it.trim_start_matches(char::is_numeric));
    let rest = after_port.unwrap_or(rest);
    (rest.is_empty() || rest.starts_with(['/', '?'])).then_some((origin, rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_match_differs_only_in_a_loopback_port(rest in r"(:[0-9]{0,3})?([.@:/\\?#]|cb|example){0,4}") {
            let presented = RedirectUri::parse(&format!("http://localhost{rest}"));
            if let Ok(RedirectUri { url, .. }) = &presented {
                prop_assert_eq!(url.host_str(), Some("localhost"));
            }
            if let Some(it) = presented.ok().filter(|it| it.matches("http://localhost:1/cb")) {
                prop_assert_eq!((it.url.path(), it.url.query()), ("/cb", None));
            }
        }
    }
}
