//! A scripted OAuth provider, and a service that takes its tokens.

use connectory_testbed::{Agent, Answer, Browser, Connectory, Recorder, Reply, ToolResult};
use serde_json::{Value, json};
use url::Url;

use crate::start;

pub(crate) const CLIENT_SECRET: &str = "the-client-secret";

/// A server with the connection `api`, and alice's agent and browser.
pub(crate) struct Provider {
    pub(crate) server: Connectory,
    /// Answers `/token` with `access-token-N` and `refresh-token-N`, counting from 1.
    pub(crate) tokens: Recorder,
    pub(crate) service: Recorder,
    pub(crate) document: Value,
    pub(crate) agent: Agent,
    pub(crate) browser: Browser,
}

impl Provider {
    pub(crate) async fn start() -> Self {
        let (server, tokens, service) = tokio::join!(start(), Recorder::start(), Recorder::start());
        let mut n = 0;
        tokens.on("POST /token", move |_| {
            n += 1;
            Answer::json(&json!({
                "access_token": format!("access-token-{n}"),
                "refresh_token": format!("refresh-token-{n}"),
                "token_type": "Bearer",
                "expires_in": 3600,
            }))
        });
        let paths = json!({"/me": {"get": {"operationId": "me"}}});
        server.add_definition("api", service.definition(&paths)).await;
        let auth = json!({
            "kind": "oauth2",
            "client_id": "the-client",
            "client_secret": CLIENT_SECRET,
            "authorize_url": format!("{}/authorize", tokens.url()),
            "token_url": format!("{}/token", tokens.url()),
            "scopes": ["files.read", "mail.read"],
        });
        let document =
            json!({"connector": "api", "base_url": service.url(), "auth": auth, "actions": ["me"]});
        let connection = server.create_connection("api", document.clone()).await;
        let alice = server.add_user("alice").await;
        let (agent, browser) = (alice.agent(&connection.url), alice.browser().await);
        Self { server, tokens, service, document, agent, browser }
    }

    pub(crate) async fn consented() -> Self {
        let provider = Self::start().await;
        provider.consent().await.success();
        provider
    }

    /// The page at which alice's consent ends.
    pub(crate) async fn consent(&self) -> Reply {
        let link = self.server.cli(["connection", "consent", "api", "--user", "alice"]).await;
        consent_with_code(&self.browser, link.unwrap()["url"].as_str().unwrap()).await
    }

    pub(crate) async fn call(&self) -> ToolResult {
        self.agent.call("me", json!({})).await
    }

    /// The token with which a call succeeds.
    pub(crate) async fn token_in_use(&self) -> String {
        self.call().await.json();
        self.service.last().header("authorization").unwrap().replace("Bearer ", "")
    }

    /// Makes the service refuse a token from now on.
    pub(crate) fn expire(&self, token: &str) {
        let header = format!("Bearer {token}");
        self.service.on("/me", move |request| {
            let is_dead = request.header("authorization") == Some(&header);
            Answer::json(&json!({})).status(if is_dead { 401 } else { 200 })
        });
    }

    /// The refresh token of each refresh request so far.
    pub(crate) fn refreshes(&self) -> Vec<String> {
        self.tokens.requests("/token").iter().filter_map(|it| it.form("refresh_token")).collect()
    }
}

pub(crate) fn parameter(url: &Url, name: &str) -> String {
    let found = url.query_pairs().find(|(key, _)| key == name);
    found.unwrap_or_else(|| panic!("no {name} in {url}")).1.into_owned()
}

/// Where a provider that was sent to `authorize` would send the browser back.
pub(crate) fn callback(authorize: &Url) -> String {
    let (redirect_uri, state) =
        (parameter(authorize, "redirect_uri"), parameter(authorize, "state"));
    format!("{redirect_uri}?code=the-code&state={state}")
}

/// Consents at a provider that a recorder stands in for.
pub(crate) async fn consent_with_code(browser: &Browser, link: &str) -> Reply {
    browser.open(&callback(&browser.confirm(link).await.success().url)).await
}
