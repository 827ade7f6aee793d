//! `connectory demo`, followed as it is printed.

#![cfg(unix)]

use std::path::Path;

use connectory_testbed::{Browser, Invocation, Process, ToolResult};
use serde_json::Value;

use crate::BINARY;

async fn paste(line: &str) -> ToolResult {
    let printed = Invocation::new("sh").args(["-c", line]).env("no_proxy", "*").run().await;
    ToolResult { raw: serde_json::from_str::<Value>(&printed.success()).unwrap()["result"].take() }
}

async fn start_demo() -> Process {
    let mut demo = Process::spawn(&mut Invocation::new(BINARY).args(["demo"]).into_command());
    demo.line_after("Ctrl-C").await.unwrap();
    demo
}

#[tokio::test]
async fn it_shows_a_real_call_and_leaves_nothing_behind() {
    let mut demo = start_demo().await;
    assert!(demo.log().contains("This note came through a managed MCP server."));
    let data = demo.line_after("CONNECTORY_DATA_DIR=").await.unwrap();
    let list = Invocation::new(BINARY).args(["connection", "list"]);
    let listed = list.env("CONNECTORY_DATA_DIR", &data).json().await.unwrap();
    assert_eq!([&listed[0]["auth"], &listed[1]["auth"]], ["oauth2", "api_key"]);

    demo.terminate();
    assert!(demo.exit().await.success());
    assert!(!Path::new(&data).exists());
}

#[tokio::test]
#[ignore = "needs curl"]
async fn its_curl_lines_read_and_then_write_with_consent_and_approval() {
    let mut demo = start_demo().await;
    let log = demo.log();
    let lines: Vec<_> = log.lines().filter(|line| line.starts_with("  curl ")).collect();
    let [read, write] = lines[..] else { panic!("{log}") };
    assert_eq!(paste(read).await.json()[0]["title"], "Welcome");

    let browser = Browser::new(&demo.line_after("running at ").await.unwrap());
    browser.confirm(&demo.line_after("Sign in as admin: ").await.unwrap()).await.success();
    browser.consent_at_sample(paste(write).await.url(), "me").await.success();
    let approval = browser.open(paste(write).await.url()).await.success();
    browser.submit(approval.press("Approve")).await.success();
    assert_eq!(paste(write).await.json()["owner"], "me");

    demo.terminate();
    demo.exit().await;
}
