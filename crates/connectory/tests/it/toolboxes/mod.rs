//! Toolboxes: versions, access, search, and one URL for connections of every kind.

mod access;
mod official_client;
mod previews;
mod search;
mod versions;

use connectory_testbed::Agent;
use serde_json::{Value, json};

use crate::governance::shop::Shop;

/// A toolbox document with the connection `shop`, and these further fields in its entry.
fn of_shop(mut entry: Value) -> Value {
    entry["name"] = "shop".into();
    json!({"connections": [entry]})
}

/// Alice's agent at the toolbox `box`: at one version, or at the promoted one.
fn agent_at(shop: &Shop, version: Option<u32>) -> Agent {
    let version = version.map(|number| format!("/versions/{number}")).unwrap_or_default();
    shop.alice.agent(&format!("/projects/default/toolboxes/box{version}/mcp"))
}

async fn promote(shop: &Shop, version: u32) {
    shop.server.cli(["toolbox", "promote", "box", &version.to_string()]).await.unwrap();
}
