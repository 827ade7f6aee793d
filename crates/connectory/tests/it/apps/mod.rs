//! Apps, and their end users who have no account.

mod consent;
mod example;
mod managing;
mod repeats;
mod tokens;

use connectory_testbed::{Agent, Client, Connectory, Reply, Sample};
use serde_json::{Value, json};

use crate::connections::parameter;
use crate::start;

/// Nothing listens here, and no browser is let go that far.
const RETURN_URL: &str = "https://shop.example.com/connected";

/// A server with the per-user connection `notes` and the app `shop`.
struct Shop {
    server: Connectory,
    sample: Sample,
    backend: Backend,
}

struct Backend {
    key: String,
    client: Client,
}

impl Shop {
    async fn start() -> Self {
        let server = start().await;
        let sample = server.add_sample().await;
        server.connect_sample_by_oauth("notes", &sample).await;
        let backend = Backend::create(&server, &["shop", "--return-url", RETURN_URL]).await;
        Self { server, sample, backend }
    }

    /// Its app `bot` has no return URL, and each user of `keyed` types their own key.
    async fn without_a_page() -> Self {
        let mut shop = Self::start().await;
        let auth = json!({"kind": "api_key", "per_user": true});
        let document = json!({"connector": "notes", "base_url": shop.sample.url(), "auth": auth, "actions": ["*"]});
        shop.server.create_connection("keyed", document).await;
        shop.backend = Backend::create(&shop.server, &["bot"]).await;
        shop
    }

    async fn agent(&self, user: &str, server: &str) -> Agent {
        let issued = self.backend.token(user, server).await.success().json();
        self.agent_with(&issued["token"], issued["url"].as_str().unwrap())
    }

    fn agent_with(&self, token: &Value, url: &str) -> Agent {
        self.server.with_key(token.as_str().unwrap()).agent(url)
    }

    /// The id that a fresh browser brings back, after allowing the link as `account`.
    async fn consent(&self, link: &str, account: &str) -> String {
        let browser = self.server.browser().stopping_before("/connected");
        let returning = browser.consent_at_sample(link, account).await.location().unwrap();
        assert!(returning.as_str().starts_with(RETURN_URL), "{returning}");
        parameter(&returning, "consent")
    }

    async fn connected(&self, user: &str, account: &str) -> Agent {
        let id = self.consent(&self.backend.link(user, "notes").await, account).await;
        self.backend.confirm(&id, user).await.success();
        self.agent(user, "notes").await
    }
}

impl Backend {
    async fn create(server: &Connectory, arguments: &[&str]) -> Self {
        let app = server.cli([&["app", "create"], arguments].concat()).await.unwrap();
        Self::with_key(server, &app["key"])
    }

    fn with_key(server: &Connectory, key: &Value) -> Self {
        let key = key.as_str().unwrap().to_owned();
        Self { client: server.with_key(&key).rest(), key }
    }

    async fn get(&self, path: &str) -> Reply {
        self.client.get(&format!("/api/v1/app{path}")).await
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        self.client.request(method, &format!("/api/v1/app{path}")).json(&body).await
    }

    async fn token(&self, user: &str, server: &str) -> Reply {
        self.send("POST", "/tokens", json!({"user": user, "server": server})).await
    }

    async fn link(&self, user: &str, connection: &str) -> String {
        let link =
            self.send("POST", "/consent-links", json!({"user": user, "connection": connection}));
        link.await.success().json()["url"].as_str().unwrap().to_owned()
    }

    async fn confirm(&self, id: &str, user: &str) -> Reply {
        self.send("POST", &format!("/consents/{id}/confirm"), json!({ "user": user })).await
    }

    async fn approve(&self, approval: &Value, user: &str) -> Reply {
        let path = format!("/approvals/{}/approve", approval["id"].as_str().unwrap());
        self.send("POST", &path, json!({ "user": user })).await
    }

    async fn pending(&self, user: &str) -> Value {
        self.get(&format!("/approvals?user={user}")).await.success().json()
    }
}

async fn who(agent: &Agent) -> Value {
    agent.call("whoAmI", json!({})).await.json()["user"].take()
}

async fn status_at_mcp(agent: &Agent) -> u16 {
    agent.post(&json!({"jsonrpc": "2.0", "id": 1, "method": "ping"})).await.status.as_u16()
}

fn note() -> Value {
    json!({"body": {"title": "Plan"}})
}
