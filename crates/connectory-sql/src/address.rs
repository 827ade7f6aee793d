//! Where a database is, and how the way there is protected.

use connectory_toolkit::{Origin, Protection, unknown};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::engine::Engine;

/// PostgreSQL's `sslmode`, which both engines take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const SSL_MODES: [(&str, SslMode); 6] = [
    ("disable", SslMode::Disable),
    ("allow", SslMode::Allow),
    ("prefer", SslMode::Prefer),
    ("require", SslMode::Require),
    ("verify-ca", SslMode::VerifyCa),
    ("verify-full", SslMode::VerifyFull),
];

impl From<SslMode> for Protection {
    fn from(mode: SslMode) -> Self {
        match mode {
            SslMode::Disable | SslMode::Allow => Self::Unencrypted,
            SslMode::Prefer => Self::EncryptedIfOffered,
            SslMode::Require => Self::Encrypted,
            SslMode::VerifyCa => Self::AuthorityVerified,
            SslMode::VerifyFull => Self::Full,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub origin: Origin,
    /// What its certificate must name: a host name, or an IP address without brackets.
    pub host: String,
    pub database: String,
    pub ssl_mode: SslMode,
}

impl Address {
    /// No error repeats `text`, which may hold a password.
    pub(crate) fn parse(engine: &dyn Engine, text: &str) -> Result<Self, String> {
        let facts = engine.facts();
        let malformed = || format!("`base_url` must look like {}.", facts.example_url);
        let url = Url::parse(text.trim()).map_err(|_| malformed())?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("Leave the login out of `base_url`, and give it as the secrets \
                        `username` and `password`, which are sealed."
                .into());
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
        let database = percent_decode_str(url.path().trim_matches('/')).decode_utf8();
        let database = database.map_err(|_| malformed())?.into_owned();
        let origin = Origin::new(facts.schemes[0], &host, url.port().unwrap_or(facts.port));
        let origin = origin.ok_or_else(malformed)?;
        if !facts.schemes.contains(&url.scheme())
            || url.fragment().is_some()
            || database.is_empty()
            || database.contains('\0')
        {
            return Err(malformed());
        }
        let mut ssl_mode = SslMode::VerifyFull;
        for (option, value) in url.query_pairs() {
            if option != "sslmode" {
                let unknown = unknown("option", &option, ["sslmode"]);
                return Err(format!("{unknown} `sslmode` is the only one that `base_url` takes."));
            }
            let names = SSL_MODES.map(|(name, _)| name);
            let known = SSL_MODES.iter().find(|(name, _)| value.eq_ignore_ascii_case(name));
            let unknown = || {
                format!("{} Use one of {}.", unknown("sslmode", &value, names), names.join(", "))
            };
            ssl_mode = known.ok_or_else(unknown)?.1;
        }
        Ok(Self { origin, host, database, ssl_mode })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.origin, self.database)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mysql::Mysql;
    use crate::postgres::Postgres;

    #[test]
    fn a_url_gives_the_engines_port_and_verified_tls_unless_it_says_otherwise() {
        let address = Address::parse(&Postgres, " postgresql://DB.example.com/my%20shop ").unwrap();
        assert_eq!(address.origin.as_str(), "postgres://db.example.com:5432");
        assert_eq!((&*address.database, address.ssl_mode), ("my shop", SslMode::VerifyFull));
        let address = Address::parse(&Mysql, "mysql://[::1]:7/shop?sslmode=verify-ca").unwrap();
        assert_eq!((&*address.host, address.ssl_mode), ("::1", SslMode::VerifyCa));
    }

    #[test]
    fn logins_socket_files_and_other_options_are_refused() {
        for (url, expected) in [
            ("postgres://me:hunter2@db/shop", "Leave the login out"),
            ("postgres://db/shop?password=hunter2", "Unknown option `password`"),
            ("postgres://db/shop?host=/var/run", "Unknown option `host`"),
            ("postgres://db/shop?sslmode=required", "Did you mean `require`?"),
            ("postgres://%2Fvar%2Frun/shop", "must look like"),
            ("postgres:///shop", "must look like"),
            ("postgres://db", "must look like"),
            ("mysql://db/shop", "must look like"),
        ] {
            let error = Address::parse(&Postgres, url).unwrap_err();
            assert!(error.contains(expected) && !error.contains("hunter2"), "{url}: {error}");
        }
    }
}
