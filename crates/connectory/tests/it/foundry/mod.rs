//! Foundry's REST and `azd` flows, with only a host and a token changed.

mod catalog;
mod connections;
mod flows;
mod registration;
mod toolboxes;

use connectory_testbed::{Account, Connectory, Recorder, Reply};
use serde_json::{Value, json};

use crate::start;

const CONNECTIONS: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.CognitiveServices\
                           /accounts/a/projects/default/connections";

/// A server whose connector `desk` is written as Power Platform's are, and the service behind it.
async fn start_with_desk() -> (Connectory, Recorder) {
    let (server, service) = (start().await, Recorder::start().await);
    let ticket = json!({"type": "object", "required": ["title"], "properties": {
        "title": {"type": "string"}, "queue": {"type": "string"}, "priority": {"type": "string"},
    }});
    let definition = json!({
        "swagger": "2.0",
        "info": {"title": "Desk", "version": "1"},
        "host": service.url().trim_start_matches("http://"),
        "schemes": ["http"],
        "paths": {
            "/{site}/tickets": {
                "parameters": [{"name": "site", "in": "path", "required": true, "type": "string"}],
                "get": {"operationId": "ListTickets", "summary": "List tickets", "parameters": [
                    {"name": "$filter", "in": "query", "type": "string", "x-ms-summary": "Filter"},
                    {"name": "$top", "in": "query", "type": "integer"},
                ]},
                "post": {"operationId": "CreateTicket", "parameters": [
                    {"name": "item", "in": "body", "required": true, "schema": ticket},
                ]},
            },
            "/hooks": {
                "x-ms-notification-content": {"schema": {}},
                "post": {"operationId": "OnTicket", "x-ms-trigger": "single"},
            },
            "/changes": {"get": {"operationId": "OnChange", "x-ms-trigger": "batch"}},
        },
    });
    server.add_definition("desk", definition).await;
    (server, service)
}

async fn put(account: &Account, name: &str, properties: Value) -> Reply {
    let path = format!("{CONNECTIONS}/{name}?api-version=2025-04-01-preview");
    account.rest().put(&path).json(&json!({ "properties": properties })).await
}

/// Saves the connection `name`, of the connector of the same name.
async fn register(account: &Account, name: &str, config: &Value) -> Reply {
    let metadata = json!({"mcpserverConfigProperties": config.to_string()});
    put(account, name, json!({"connectorName": name, "metadata": metadata})).await
}

fn config(operation: Value) -> Value {
    json!({"connectors": [{"operations": Value::Array(vec![operation])}]})
}

fn target(reply: Reply) -> String {
    reply.success().json()["properties"]["target"].as_str().unwrap().to_owned()
}

fn argument_names(schema: &Value) -> Vec<&String> {
    schema["properties"].as_object().unwrap().keys().collect()
}

/// Checks that a failure has ARM's shape and names its cause.
#[track_caller]
fn assert_refused(reply: &Reply, code: &str, cause: &str) {
    let body = reply.json();
    let message = body["error"]["message"].as_str().unwrap_or_default();
    assert_eq!(body, json!({"error": {"code": code, "message": message}}));
    assert!(reply.status.is_client_error() && message.contains(cause), "{cause}: {message}");
}
