//! GraphQL services: from a schema in each of its forms to a call's reply.

mod calls;
mod library;
mod vendors;

use std::process::Command;

use connectory_testbed::{Process, installed};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// One of this folder's servers, and its endpoint.
async fn serve(script: &str, arguments: &[&str]) -> (Process, String) {
    let mut node = Command::new(installed("CONNECTORY_TEST_NODE"));
    let mut process =
        Process::spawn(node.arg(format!("{TESTS}/it/graphql/{script}")).args(arguments));
    let url = process.line_after("Listening at ").await.unwrap();
    (process, url)
}
