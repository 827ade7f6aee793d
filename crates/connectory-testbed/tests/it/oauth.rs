//! An OAuth client played by hand, with the PKCE pair from RFC 7636, appendix B.

use connectory_testbed::{Client, Reply};
use url::Url;

pub(crate) const CALLBACK_PATH: &str = "/oauth/callback";
/// Never dialled: the browser stops before it.
pub(crate) const CALLBACK: &str = "http://127.0.0.1/oauth/callback";
pub(crate) const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

pub(crate) struct App {
    pub(crate) id: String,
    pub(crate) secret: String,
    pub(crate) authorize_url: String,
    pub(crate) token_url: String,
}

impl App {
    pub(crate) fn link(&self, redirect_uri: &str) -> String {
        let query = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", redirect_uri),
            ("state", "a b&c"),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        Url::parse_with_params(&self.authorize_url, query).unwrap().into()
    }

    pub(crate) async fn exchange(&self, redirect: &Reply, verifier: &str) -> Reply {
        assert_eq!(parameter(redirect, "state"), "a b&c");
        self.token(&[
            ("grant_type", "authorization_code"),
            ("code", &parameter(redirect, "code")),
            ("code_verifier", verifier),
            ("redirect_uri", CALLBACK),
        ])
        .await
    }

    pub(crate) async fn refresh(&self, tokens: &Reply) -> Reply {
        let token = tokens.json()["refresh_token"].as_str().unwrap().to_owned();
        self.token(&[("grant_type", "refresh_token"), ("refresh_token", &token)]).await
    }

    pub(crate) async fn token(&self, fields: &[(&str, &str)]) -> Reply {
        let client = [("client_id", self.id.as_str()), ("client_secret", &self.secret)];
        Client::new("").post(&self.token_url).form(&[fields, &client].concat()).await
    }
}

pub(crate) fn parameter(redirect: &Reply, name: &str) -> String {
    let location = redirect.location().unwrap_or_else(|| panic!("no redirect: {redirect}"));
    location.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
}

pub(crate) fn holder(base: &str, tokens: &Reply) -> Client {
    Client::new(base).with_bearer(tokens.json()["access_token"].as_str().unwrap())
}
