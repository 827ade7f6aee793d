//! Servers built on the official TypeScript and Python SDKs.

use std::process::Command;

use connectory_testbed::{Agent, Client, Port, Process, eventually, installed};
use serde_json::json;

use super::{connect, document};
use crate::governance::shop::{array, assert_says, column};
use crate::start;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

pub(crate) struct Official {
    pub(crate) url: String,
    command: Command,
    process: Process,
    _port: Port,
}

impl Official {
    pub(crate) async fn everything() -> Self {
        let mut command = Command::new(installed("CONNECTORY_TEST_NODE"));
        command.arg(format!("{TESTS}/it/remote/everything.mjs"));
        Self::start(command).await
    }

    /// `mode` is `json`, `events` or `oauth`.
    async fn python(mode: &str) -> Self {
        let mut command = Command::new(installed("CONNECTORY_TEST_PYTHON"));
        command.args([&format!("{TESTS}/it/remote/calculator.py"), mode]);
        Self::start(command).await
    }

    async fn start(mut command: Command) -> Self {
        let port = Port::reserve();
        let process = Process::spawn(command.env("PORT", port.number().to_string()));
        let mut official =
            Self { url: format!("{}/mcp", port.url()), command, process, _port: port };
        official.wait_until_listening().await;
        official
    }

    async fn restart(&mut self) {
        self.process.kill().await;
        self.process = Process::spawn(&mut self.command);
        self.wait_until_listening().await;
    }

    async fn wait_until_listening(&mut self) {
        let client = Client::new(&self.url);
        eventually(async || {
            assert_eq!(self.process.status(), None);
            client.get("/ready").try_send().await.is_ok()
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "needs Node packages"]
async fn server_everything_answers_with_text_images_and_state_of_each_users_own() {
    let (server, mut remote) = tokio::join!(start(), Official::everything());
    let mut document = document(&remote.url, &json!(["*"]));
    document["require_approval"] = "never".into();
    let agent = connect(&server, document).await;
    let bob = server.add_user("bob").await.agent("/projects/default/connections/far/mcp");
    let listed = array(server.cli(["tool", "list", "far"]).await.unwrap());
    assert!(listed.len() >= 10 && !column(&listed, "effect").contains(&"read"));

    let image = agent.call("get-tiny-image", json!({})).await.raw["content"][1].take();
    assert_eq!((&image["type"], &image["mimeType"]), (&json!("image"), &json!("image/png")));
    let weather = agent.call("get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather.json()["temperature"].is_number());
    assert_eq!(agent.call("get-sum", json!({"a": "two"})).await.error_code(), "invalid_arguments");

    let toggle = async |agent: &Agent| agent.call("toggle-simulated-logging", json!({})).await;
    assert_says(toggle(&agent).await.text(), &["Started"]);
    assert_says(toggle(&bob).await.text(), &["Started"]);
    assert_says(toggle(&agent).await.text(), &["Stopped"]);

    remote.restart().await;
    assert_eq!(agent.call("echo", json!({"message": "Back"})).await.text(), "Echo: Back");
}

#[tokio::test]
#[ignore = "needs Python packages"]
async fn a_python_server_answers_with_json_or_events() {
    let (server, json, events) =
        tokio::join!(start(), Official::python("json"), Official::python("events"));
    let alice = server.add_user("alice").await;
    for (name, remote) in [("json", json), ("events", events)] {
        let actions = json!([{"name": "divide", "effect": "read", "pin": {"dividend": 84}}]);
        let agent =
            alice.agent(&server.create_connection(name, document(&remote.url, &actions)).await.url);

        assert_eq!(agent.call("divide", json!({"divisor": 2})).await.text(), "42");
        assert_eq!(
            agent.call("divide", json!({"divisor": 0})).await.error_code(),
            "upstream_error"
        );
    }
}

#[tokio::test]
#[ignore = "needs Python packages"]
async fn oauth_is_discovered_and_registered_and_the_selection_waits_for_the_first_grant() {
    let (server, remote) = tokio::join!(start(), Official::python("oauth"));
    let actions = json!([{"name": "who*", "effect": "read"}]);
    let far = server.create_connection("far", document(&remote.url, &actions)).await;
    let shown = ["status", "auth", "per_user", "tools"].map(|field| &far.shown[field]);
    assert_eq!(json!(shown), json!(["Unauthenticated", "oauth2", true, []]));
    assert_says(far.shown["redirect_uri"].as_str().unwrap(), &["/oauth/callback/"]);
    let (admin, bob) = (server.person("admin").await, server.add_user("bob").await);
    let whoami = async |agent: Agent| agent.call("whoami", json!({})).await;

    admin.browser().await.confirm(far.shown["consent_url"].as_str().unwrap()).await.success();

    let shown = server.cli(["connection", "show", "far"]).await.unwrap();
    assert_eq!((&shown["status"], &shown["tools"]), (&json!("Connected"), &json!(["whoami"])));
    let asked = whoami(bob.agent(&far.url)).await;
    assert_eq!(asked.error_code(), "consent_required");
    bob.browser().await.confirm(asked.url()).await.success();

    server.update_connection("far", document(&remote.url, &json!([actions[0], "divide"]))).await;
    assert_eq!(whoami(admin.agent(&far.url)).await.text(), "account 1");
    assert_eq!(whoami(bob.agent(&far.url)).await.text(), "account 2");
    assert_eq!(server.leaks(["calculator-token-"]).await, [""; 0]);
}
