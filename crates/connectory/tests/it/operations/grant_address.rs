//! An API whose address comes with each grant. It must be HTTPS, so nginx stands in front of it.

use connectory_testbed::{Answer, Port, Recorder};
use serde_json::json;
use tempfile::TempDir;

use super::launch;
use super::network::certificates;
use super::nginx::Nginx;
use crate::connections::consent_with_code;

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn each_grant_keeps_its_own_address_until_the_pattern_changes() {
    let (directory, port, service) =
        (TempDir::new().unwrap(), Port::reserve(), Recorder::start().await);
    let [authority, chain, key] = certificates(&directory).await;
    let _tls = Nginx::start(&port, &[service.url()], Some((&chain, &key))).await;
    let server = launch().env("CONNECTORY_CA_FILE", &authority).start().await;
    let mut definition = service.definition(&json!({"/notes": {"post": {"operationId": "add"}}}));
    let flow = json!({"authorizationUrl": format!("{}/authorize", service.url()), "tokenUrl": format!("{}/token", service.url())});
    let address = json!({"hosts": [port.address()], "lookup": "/accounts", "select": "$[?@.default == true]", "url": "{host}/v2/{id}"});
    definition["components"]["securitySchemes"]["oauth"] =
        json!({"type": "oauth2", "flows": {"authorizationCode": flow}, "x-grant-address": address});
    server.add_definition("api", &definition).await;
    let document = json!({"connector": "api", "auth": {"client_id": "us"}, "actions": ["add"]});
    let url = server.create_connection("api", document).await.url;
    service.always(
        "/token",
        Answer::json(&json!({"access_token": "the-token", "refresh_token": "the-next"})),
    );

    let host = format!("https://{}", port.address());
    let mut agents = Vec::new();
    for name in ["alice", "bob"] {
        let person = server.add_user(name).await;
        let accounts =
            json!([{"id": "old", "host": host}, {"id": name, "host": host, "default": true}]);
        service.queue("/accounts", Answer::json(&accounts));
        let agent = person.agent(&url);
        consent_with_code(&person.browser().await, agent.call("add", json!({})).await.url())
            .await
            .success();
        agents.push((name, agent));
    }
    for (name, agent) in &agents {
        let path = format!("/v2/{name}/notes");
        agent.call("add", json!({})).await;
        assert_eq!(server.approve_pending().await["request"]["url"], format!("{host}{path}"));
        // The address outlasts a refresh.
        service.queue(&path, Answer::empty(401));
        assert!(!agent.call("add", json!({})).await.is_error());
        assert_eq!(service.requests(&path).len(), 2);
    }

    definition["components"]["securitySchemes"]["oauth"]["x-grant-address"]["url"] =
        json!("{host}");
    server.add_definition("api", &definition).await;
    server.cli(["connection", "update", "api", "--accept-update"]).await.unwrap();
    assert_eq!(agents[0].1.call("add", json!({})).await.error_code(), "consent_required");
}
