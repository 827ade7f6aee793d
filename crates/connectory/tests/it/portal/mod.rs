//! The portal.

mod access;
mod activity;
mod chromium;
mod connecting;
mod console;
mod forms;
mod managing;
mod people;
mod scene;
mod selecting;
mod wording;

use connectory_testbed::{Browser, Connectory};
use serde_json::Value;

const PROJECT: &str = "/projects/default";

async fn admin_browser(server: &Connectory) -> Browser {
    server.person("admin").await.browser().await
}

/// The connection's document as it is stored.
async fn document(server: &Connectory, name: &str) -> Value {
    server.cli(["connection", "show", name]).await.unwrap()["document"].take()
}
