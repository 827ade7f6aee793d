//! The official clients for Rust, Python and TypeScript.

use std::process::Command;

use connectory_testbed::{Process, installed};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use super::{Notes, file};

#[tokio::test]
async fn rust_lists_and_calls_with_and_without_a_handshake() {
    let notes = Notes::start().await;
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    for mode in
        [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
    {
        let config = StreamableHttpClientTransportConfig::with_uri(notes.url.as_str())
            .auth_header(&notes.alice.agent_key);
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let transport = StreamableHttpClientTransport::with_client(http, config);
        let client = ().serve_with_lifecycle(transport, mode).await.unwrap();

        assert!(
            client.list_all_tools().await.unwrap().iter().any(|tool| tool.name == "createNote")
        );
        let caller = client.call_tool(CallToolRequestParams::new("whoAmI")).await.unwrap();
        assert!(caller.content[0].as_text().unwrap().text.contains("team"));
        let refused = client.call_tool(CallToolRequestParams::new("createNote")).await.unwrap();
        assert_eq!(refused.structured_content.unwrap()["error"]["code"], "invalid_arguments");
        client.cancel().await.unwrap();
    }
}

/// The script lists, reads, and makes a write that it is given a link for.
async fn reads_and_writes_over_http_and_stdio(interpreter: &str, script: &str) {
    let notes = Notes::start().await;
    for transport in ["http", "stdio"] {
        for revision in ["2026-07-28", "2025-11-25"] {
            let mut client = Process::spawn(
                Command::new(installed(interpreter))
                    .arg(file(script))
                    .args([transport, revision, &notes.url, crate::BINARY])
                    .env("CONNECTORY_TOKEN", &notes.alice.agent_key),
            );
            assert_eq!(client.line_after("Revision: ").await.unwrap(), revision);
            assert!(client.line_after("Tools: ").await.unwrap().contains("createNote"));
            assert!(client.line_after("Caller: ").await.unwrap().contains("team"));
            let link = client.line_after("Open: ").await.unwrap();
            assert_eq!(notes.server.approve_pending().await["url"], link);
            assert!(client.line_after("Created: ").await.unwrap().contains(r#""title":"Plan""#));
            assert!(client.exit().await.success());
        }
    }
}

#[tokio::test]
#[ignore = "needs Python packages"]
async fn python_lists_calls_and_follows_an_elicitation() {
    reads_and_writes_over_http_and_stdio("CONNECTORY_TEST_PYTHON", "sdk_client.py").await;
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn typescript_lists_calls_and_follows_an_elicitation() {
    reads_and_writes_over_http_and_stdio("CONNECTORY_TEST_NODE", "sdk_client.mjs").await;
}
