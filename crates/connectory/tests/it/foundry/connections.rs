//! Connections as ARM resources, and consent to them.

use connectory_testbed::{Account, Recorder, SAMPLE_CLIENT_ID};
use serde_json::{Value, json};

use super::{CONNECTIONS, assert_refused, config, put, register, target};
use crate::start;

async fn status(account: &Account) -> Value {
    let shown = account.rest().get(&format!("{CONNECTIONS}/notes")).await.success();
    shown.json()["properties"]["overallStatus"].take()
}

async fn link(account: &Account, suffix: &str, consenter: Value) -> String {
    let request = account.rest().post(&format!("{CONNECTIONS}/notes{suffix}"));
    let links = request.json(&json!({"parameters": Value::Array(vec![consenter])})).await;
    links.success().json()["value"][0]["link"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn actions_may_come_before_consent_and_a_second_put_keeps_the_grants() {
    let server = start().await;
    let sample = server.add_sample().await;
    server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    let url = target(register(&server, "notes", &config(json!({"name": "listNotes"}))).await);
    assert_eq!(status(&server).await, "Unauthenticated");

    alice
        .consent_at_sample(&link(&server, "/listConsentLinks", json!({"objectId": "alice"})).await)
        .await;
    assert_eq!(status(&server).await, "Connected");
    let both = json!({"parameters": [{"objectId": "alice"}, {"objectId": "admin"}]});
    let links = server.rest().post(&format!("{CONNECTIONS}/notes/listConsentLinks")).json(&both);
    let links = links.await.json();
    assert_eq!([0, 1].map(|it| &links["value"][it]["status"]), ["Connected", "Unauthenticated"]);

    register(&server, "notes", &config(json!({"name": "whoAmI"}))).await.success();
    let bare = json!({"authType": "OAuth2", "credentials": {}, "target": "https://placeholder"});
    assert_eq!(target(put(&server, "notes", bare).await), url);
    sample.expire_access_tokens();
    assert_eq!(alice.agent(&url).tool_names().await, ["whoAmI"]);
    assert_eq!(alice.agent(&url).call("whoAmI", json!({})).await.json()["user"], "alice");
}

#[tokio::test]
async fn a_redirect_is_followed_only_to_a_listed_origin() {
    let (server, app) = (start().await, Recorder::start().await);
    let sample = server.add_sample().await;
    server.connect_sample_by_oauth("notes", &sample).await;
    let browser = server.add_user("alice").await.browser().await;
    let consent = async || {
        let consenter = json!({"objectId": "alice", "redirectUrl": format!("{}/done", app.url())});
        let link = link(&server, "?action=listConsentLinks", consenter).await;
        browser.consent_at_sample(&link, "alice").await.success();
        app.requests("/done").len()
    };

    assert_eq!(consent().await, 0);
    server.cli(["origin", "add", app.url()]).await.unwrap();
    assert_eq!(consent().await, 1);
}

#[tokio::test]
async fn every_auth_kind_works() {
    let server = start().await;
    let sample = server.add_sample().await;
    let document = json!({"connector": "notes", "base_url": sample.url(), "actions": ["whoAmI"]});
    let notes = server.create_connection("notes", document).await;
    let agent = server.person("admin").await.agent(&notes.url);
    let client = json!({"clientId": SAMPLE_CLIENT_ID, "clientSecret": sample.client_secret()});

    for (auth_type, credentials, kind) in [
        ("ApiKey", json!({"key": sample.api_key("team")}), "api_key"),
        ("ServicePrincipal", client, "client_credentials"),
        ("CustomKeys", json!({"keys": {"api_key": sample.api_key("team")}}), "api_key"),
        ("ApiKey", json!({}), "api_key"),
    ] {
        let properties = json!({"authType": auth_type, "credentials": credentials});
        put(&server, "notes", properties).await.success();
        assert_eq!(agent.call("whoAmI", json!({})).await.json()["auth"], kind);
    }
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn connections_are_listed_and_deleted_in_any_letter_case_and_by_role() {
    let server = start().await;
    let member = server.add_user("alice").await.account().await;
    let pinned =
        json!({"name": "GetFileMetadata", "userParameters": [{"name": "id", "value": "8675309"}]});
    assert!(register(&server, "box", &config(pinned)).await.success().body.contains("8675309"));
    let (lower, one) = (CONNECTIONS.to_lowercase(), format!("{CONNECTIONS}/box"));

    assert_eq!(member.rest().get(&lower).await.json()["value"][0]["name"], "box");
    assert!(!member.rest().get(&one).await.success().body.contains("8675309"));
    assert_refused(
        &put(&member, "box", json!({"connectorName": "box"})).await,
        "Forbidden",
        "manager",
    );
    assert_refused(&member.rest().delete(&one).await, "Forbidden", "manager");

    server.rest().delete(&one).await.success();
    assert_refused(&server.rest().get(&one).await, "NotFound", "`box`");
    assert_eq!(server.cli(["connection", "list"]).await.unwrap(), json!([]));
}

#[tokio::test]
async fn what_is_not_implemented_is_refused_by_name() {
    let server = start().await;
    for (name, value, cause) in [
        ("authType", json!("ManagedIdentity"), "ManagedIdentity"),
        ("category", json!("AzureOpenAI"), "AzureOpenAI"),
        ("target", json!("https://elsewhere.example"), "properties.target"),
        ("peRequirement", json!("Required"), "peRequirement"),
        ("isSharedToAll", json!(true), "isSharedToAll"),
        ("connectorName", json!("boxx"), "Did you mean `box`"),
        ("credentials", json!({"refreshToken": "x"}), "refreshToken"),
        ("metadata", json!({"colour": "red"}), "colour"),
        (
            "metadata",
            json!({"connectionproperties": "{\"connectorName\":"}),
            "connectionproperties",
        ),
        ("metadata", json!({"connectionproperties": "{\"connectorName\":\"slack\"}"}), "slack"),
        (
            "metadata",
            json!({"mcpserverConfigProperties": "{a"}),
            "mcpserverConfigProperties: The JSON",
        ),
    ] {
        let mut properties = json!({"connectorName": "box"});
        properties[name] = value;
        assert_refused(&put(&server, "files", properties).await, "BadRequest", cause);
    }
    assert_eq!(server.cli(["connection", "list"]).await.unwrap(), json!([]));
    assert_refused(&server.rest().get("/subscriptions/s/resourceGroups").await, "NotFound", "GET");
}

#[tokio::test]
async fn connection_properties_carry_the_connectors_settings() {
    let server = start().await;
    let region =
        json!({"url": "https://{region}.example", "variables": {"region": {"default": "us"}}});
    server
        .add_definition("maps", json!({"openapi": "3.0.3", "servers": [region], "paths": {}}))
        .await;
    let with =
        |properties: Value| json!({"metadata": {"connectionproperties": properties.to_string()}});

    put(&server, "maps", with(json!({"connectorName": "maps", "region": "eu"}))).await.success();

    let shown = server.cli(["connection", "show", "maps"]).await.unwrap();
    assert_eq!(shown["document"]["settings"], json!({"region": "eu"}));
    assert_refused(
        &put(&server, "maps", with(json!({"regoin": "us"}))).await,
        "BadRequest",
        "regoin",
    );
}
