//! The official conformance suite. It fails on any result that `expected-*.yaml` does not foresee.

use std::process::Command;

use connectory_testbed::{Invocation, Process, installed};

use super::file;
use super::relay::Remote;

const SUITE: &str = "../../node_modules/@modelcontextprotocol/conformance/dist/index.js";

async fn conforms_to(revision: &str) {
    let (remote, node) = (Remote::start().await, installed("CONNECTORY_TEST_NODE"));
    let mut shim = Process::spawn(
        Command::new(&node).arg(file("shim.mjs")).arg(&remote.url).env("AGENT_KEY", &remote.key),
    );
    let url = shim.line_after("Listening at ").await.unwrap();

    let suite = Invocation::new(&node)
        .args([file(SUITE)])
        .args(["server", "--url", &url, "--requirements", revision, "--expected-failures"])
        .args([file(&format!("expected-{revision}.yaml"))]);
    println!("{}", suite.run().await.success());
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn revision_2026_07_28() {
    conforms_to("2026-07-28").await;
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn revision_2025_11_25() {
    conforms_to("2025-11-25").await;
}
