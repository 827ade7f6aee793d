//! Signing in behind a proxy that ends TLS, in a real browser.

use connectory_testbed::{Invocation, Port, installed};
use serde_json::json;
use tempfile::TempDir;

use super::network::certificates;
use super::nginx::Nginx;
use crate::launch;

#[tokio::test]
#[ignore = "needs nginx, openssl, Chromium and Node packages"]
async fn a_browser_signs_in_sends_a_form_and_signs_out_through_https() {
    let (directory, port) = (TempDir::new().unwrap(), Port::reserve());
    let [_, chain, key] = certificates(&directory).await;
    let server = launch().args(["--public-url", &format!("https://{}", port.address())]);
    let server = server.start().await;
    let _tls = Nginx::start(&port, &[server.url()], Some((&chain, &key))).await;
    let given = json!({"link": server.add_user("alice").await.sign_in_link().await});

    let script = format!("{}/tests/portal/https.mjs", env!("CARGO_MANIFEST_DIR"));
    let node = Invocation::new(installed("CONNECTORY_TEST_NODE"));
    node.args([script, given.to_string()]).run().await.success();

    let keys = server.cli(["key", "list", "--user", "alice"]).await.unwrap().to_string();
    assert_eq!(keys.matches("Laptop").count(), 1);
}
