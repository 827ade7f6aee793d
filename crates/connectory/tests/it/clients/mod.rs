//! MCP clients of every kind: raw, official, over stdio and in a browser.

mod bridge;
mod client_config;
mod conformance;
mod converters;
mod elicitation;
mod origins;
mod questions;
mod relay;
mod revisions;
mod sdks;

use std::path::{Path, PathBuf};

use connectory_testbed::{Account, Agent, Connectory, Person, Sample};
use serde_json::{Value, json};

/// The sample service behind a shared key, so that only its writes wait for anyone.
struct Notes {
    server: Connectory,
    sample: Sample,
    url: String,
    alice: Person,
}

impl Notes {
    async fn start() -> Self {
        Self::on(crate::start().await).await
    }

    async fn on(server: Connectory) -> Self {
        let sample = server.add_sample().await;
        let url = server.connect_sample_by_key("notes", &sample).await.url;
        let alice = server.add_user("alice").await;
        Self { server, sample, url, alice }
    }

    fn agent(&self) -> Agent {
        self.alice.agent(&self.url)
    }

    /// The CLI and plain HTTP, with Alice's agent key.
    fn as_agent(&self) -> Account {
        self.server.with_key(&self.alice.agent_key)
    }

    async fn count(&self) -> usize {
        self.agent().call("listNotes", json!({})).await.json().as_array().unwrap().len()
    }
}

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/clients").join(name)
}

fn message(id: impl Into<Value>, method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn who_am_i() -> Value {
    json!({"name": "whoAmI", "arguments": {}})
}

fn create_note() -> Value {
    json!({"name": "createNote", "arguments": {"body": {"title": "Plan", "text": "Ship it"}}})
}
