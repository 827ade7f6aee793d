//! Clients signing in by OAuth, people signing in through a provider, and keys.

mod app;
mod authorization;
mod expiry;
mod keys;
mod provider;
mod real_providers;
mod recovery;
mod registration;
mod sdks;
mod sso;
mod tokens;

use connectory_testbed::{Account, Browser, Connectory, Person, Recorder};
use serde_json::{Value, json};
use url::Url;

use self::app::App;
use crate::start;

/// A server with the connections `one` and `two`, and alice signed in.
struct Scene {
    server: Connectory,
    upstream: Recorder,
    one: String,
    two: String,
    alice: Person,
    browser: Browser,
}

impl Scene {
    async fn start() -> Self {
        Self::on(start().await).await
    }

    async fn on(server: Connectory) -> Self {
        let upstream = Recorder::start().await;
        let operation = |id| json!({"operationId": id, "responses": {"200": {"description": ""}}});
        let paths = json!({"/things": {"get": operation("list"), "post": operation("create")}});
        server.add_definition("things", upstream.definition(&paths)).await;
        let document = json!({"connector": "things", "base_url": upstream.url(), "actions": ["*"]});
        let one = server.create_connection("one", document.clone()).await.url;
        let two = server.create_connection("two", document).await.url;
        let alice = server.add_user("alice").await;
        let browser = alice.browser().await;
        Self { server, upstream, one, two, alice, browser }
    }

    /// A client that has registered itself, and wants `one`.
    async fn app(&self) -> App {
        App::register(&self.server, &self.one).await
    }

    async fn takes(&self, tokens: &Value) -> bool {
        status_at(&self.server, text(tokens, "access_token"), &self.one).await == 200
    }
}

async fn status_at(server: &Account, bearer: &str, mcp_url: &str) -> u16 {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    server.with_key(bearer).agent(mcp_url).post(&ping).await.status.as_u16()
}

#[track_caller]
fn text<'a>(document: &'a Value, name: &str) -> &'a str {
    document[name].as_str().unwrap_or_else(|| panic!("no `{name}` in {document}"))
}

/// Empty if it is missing.
fn parameter(url: &Url, name: &str) -> String {
    url.query_pairs().find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
}
