//! Remote MCP servers as connections.

mod authorization;
mod large;
mod misbehaving;
pub(crate) mod official;
mod saved;
mod scripted;

use connectory_testbed::{Agent, Connectory};
use serde_json::{Value, json};

fn document(endpoint: &str, actions: &Value) -> Value {
    json!({"connector": "mcp", "base_url": endpoint, "actions": actions})
}

/// Saves the connection `far`, and gives an agent of the admin's at it.
async fn connect(server: &Connectory, document: Value) -> Agent {
    let url = server.create_connection("far", document).await.url;
    server.person("admin").await.agent(&url)
}
