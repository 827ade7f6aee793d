//! An OAuth client over plain HTTP, any of whose parameters a test can change.

use connectory_testbed::{Account, Browser, Client, Reply, Request};
use serde_json::{Value, json};

use super::{parameter, text};

/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
/// Not on loopback, so the test's browser stops at a redirect there.
pub(super) const REDIRECT_URI: &str = "https://app.example/back";
pub(super) const STATE: &str = "a b&c=d";

/// Replace the parameters of the same names. An empty value leaves one out.
type Changes<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone)]
pub(super) struct App {
    pub(super) id: String,
    pub(super) http: Client,
    resource: String,
}

impl App {
    pub(super) fn new(server: &Account, id: &str, resource: &str) -> Self {
        Self { id: id.to_owned(), http: server.anonymous(), resource: resource.to_owned() }
    }

    pub(super) async fn register(server: &Account, resource: &str) -> Self {
        let metadata = json!({
            "client_name": "Desk <b>app</b>",
            "redirect_uris": [REDIRECT_URI, "http://127.0.0.1:1/back", "desk://app/back"],
        });
        let registered = server.anonymous().post("/oauth/register").json(&metadata).await;
        Self::new(server, text(&registered.success().json(), "client_id"), resource)
    }

    pub(super) fn authorize_path(&self, changes: Changes<'_>) -> String {
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT_URI),
            ("resource", &self.resource),
            ("state", STATE),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        format!(
            "/oauth/authorize?{}",
            serde_urlencoded::to_string(changed(&usual, changes)).unwrap()
        )
    }

    /// Allows the client, if asked.
    pub(super) async fn code(&self, browser: &Browser) -> String {
        let mut reply = browser.open(&self.authorize_path(&[])).await;
        if reply.location().is_none() {
            reply = browser.submit(reply.success().form()).await;
        }
        parameter(&reply.location().unwrap(), "code")
    }

    pub(super) fn redeem(&self, code: &str, changes: Changes<'_>) -> Request {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.id),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", REDIRECT_URI),
            ("resource", &self.resource),
        ];
        self.http.post("/oauth/token").form(&changed(&usual, changes))
    }

    pub(super) async fn tokens(&self, browser: &Browser) -> Value {
        self.redeem(&self.code(browser).await, &[]).await.success().json()
    }

    pub(super) fn refresh(&self, tokens: &Value, changes: Changes<'_>) -> Request {
        let token = text(tokens, "refresh_token");
        let usual =
            [("grant_type", "refresh_token"), ("client_id", &self.id), ("refresh_token", token)];
        self.http.post("/oauth/token").form(&changed(&usual, changes))
    }

    pub(super) fn revoke(&self, token: &str) -> Request {
        self.http.post("/oauth/revoke").form(&[("client_id", self.id.as_str()), ("token", token)])
    }
}

fn changed<'a>(usual: Changes<'a>, changes: Changes<'a>) -> Vec<(&'a str, &'a str)> {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(other, _)| name != other));
    kept.chain(changes).copied().filter(|(_, value)| !value.is_empty()).collect()
}

/// Such as `400 invalid_grant`.
pub(super) fn refusal(reply: &Reply) -> String {
    format!("{} {}", reply.status.as_u16(), text(&reply.json(), "error"))
}
