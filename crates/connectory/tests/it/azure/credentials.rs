//! User consent and service principals, and what Entra ID answers.

use connectory_testbed::{Agent, Answer, Connectory, Recorder, eventually};
use serde_json::{Value, json};

use super::estate::{document, estate};
use crate::connections::{assert_refused, consent_with_code};
use crate::start;

const LIST: &str = "azure_list_subscriptions";
const SCOPE: &str = "https://management.azure.com/.default";

async fn consented(server: &Connectory, arm: &Recorder) -> Agent {
    let mut document = document(arm);
    document["auth"]["kind"] = "oauth2".into();
    document["auth"]["authorize_url"] = format!("{}/authorize", arm.url()).into();
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&server.create_connection("own", document).await.url);
    let asked = agent.call(LIST, json!({})).await;
    consent_with_code(&alice.browser().await, asked.url()).await.success();
    agent
}

#[tokio::test]
async fn both_kinds_ask_for_arms_scope_and_renew_a_dead_token() {
    let (server, arm) = tokio::join!(start(), estate());
    let own = consented(&server, &arm).await;
    let scope = arm.requests("/authorize")[0].query("scope");
    assert_eq!(scope.unwrap(), format!("{SCOPE} offline_access"));
    let shared = server.create_connection("shared", document(&arm)).await;

    let dead = Answer::json(&json!({"error": {"code": "ExpiredAuthenticationToken"}})).status(401);
    for agent in [own, server.person("alice").await.agent(&shared.url)] {
        arm.queue("/subscriptions", dead.clone());
        assert_eq!(
            agent.call(LIST, json!({})).await.json()["subscriptions"][0]["state"],
            "Enabled"
        );
    }
    let asked = arm.requests("/token");
    let grants: Vec<_> = asked.iter().filter_map(|request| request.form("grant_type")).collect();
    assert_eq!(
        grants,
        ["authorization_code", "refresh_token", "client_credentials", "client_credentials"]
    );
    assert_eq!(asked[3].form("scope").unwrap(), SCOPE);
}

#[tokio::test]
async fn the_documented_connections_are_saved_and_a_missing_tenant_is_named() {
    let server = start().await;
    let page = include_str!("../../../../../docs/connectors/azure.md");
    let documents: Vec<_> =
        page.split("```yaml").skip(1).filter_map(|it| it.split("```").next()).collect();
    let create = |name, document: &str| {
        let create = server.command(["connection", "create", name, "--from-file", "-"]);
        create.env("AZURE_APP_SECRET", "secret").stdin(document).json()
    };
    let own = create("own", documents[0]).await.unwrap();
    let reads = create("reads", documents[1]).await.unwrap();
    assert_eq!([&own, &reads].map(|it| it["tools"].as_array().unwrap().len()), [9, 7]);
    assert_eq!([&own["status"], &reads["status"]], ["Unauthenticated", "Connected"]);

    let browser = server.person("admin").await.browser().await.stopping_before("/");
    let sign_in = browser.confirm(own["consent_url"].as_str().unwrap()).await.location().unwrap();
    let expected =
        "https://login.microsoftonline.com/example.onmicrosoft.com/oauth2/v2.0/authorize?";
    assert!(sign_in.as_str().starts_with(expected), "{sign_in}");

    let without_tenant = documents[1].replace("settings:", "#");
    assert_refused(create("lost", &without_tenant).await, &["settings.tenant"]);
}

fn recorded(name: &str) -> Answer {
    let path = format!("{}/../../../shared/data/azure/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let recording: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let status = recording["status"].as_u64().map_or(400, |status| status.try_into().unwrap());
    Answer::json(&recording["body"]).status(status)
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn entras_recorded_replies_are_understood() {
    let (server, arm) = tokio::join!(start(), estate());
    let own = consented(&server, &arm).await;
    arm.queue("/subscriptions", Answer::empty(401));
    arm.queue("/token", recorded("token-error-invalid-grant"));
    assert_eq!(own.call(LIST, json!({})).await.error_code(), "consent_required");

    let shared = server.create_connection("shared", document(&arm)).await;
    let agent = server.person("alice").await.agent(&shared.url);
    arm.queue("/token", recorded("token-error-invalid-scope"));
    arm.queue("/token", recorded("token-200-client-credentials"));
    let refused = agent.call(LIST, json!({})).await;
    assert_eq!(refused.error_code(), "upstream_error");
    assert!(refused.text().contains("AADSTS70011") && refused.text().contains("manager"));
    eventually(async || !agent.call(LIST, json!({})).await.is_error()).await;
    assert_eq!(arm.last().header("authorization"), Some("Bearer Sanitized"));
}
