//! The REST API's and the CLI's descriptions of themselves.

use std::collections::HashSet;

use serde_json::Value;

use crate::start;

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            let own = fields.get("$ref").and_then(Value::as_str);
            fields.values().flat_map(references).chain(own).collect()
        }
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn it_is_whole_and_every_operation_is_runnable() {
    let server = start().await;
    let description = server.rest().get("/api/v1/openapi.json").await.success().json();
    let mut dangling = references(&description);
    dangling.retain(|reference| description.pointer(&reference[1..]).is_none());
    assert_eq!(dangling, [""; 0]);

    let mut ids = HashSet::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        for operation in item.as_object().unwrap().values() {
            assert!(ids.insert(operation["operationId"].as_str().unwrap()), "{operation}");
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let in_path = parameters.filter(|parameter| parameter["in"] == "path");
            assert_eq!(in_path.count(), path.matches('{').count(), "{path}: {operation}");
        }
    }

    let report = server.add_definition("own", &description).await;
    assert_eq!(report["added"][0]["runnable_count"], ids.len());
}

#[tokio::test]
async fn a_completion_script_is_plain_or_one_json_document() {
    let server = start().await;
    let document = server.cli(["completions", "bash"]).await.unwrap();
    let script = document["script"].as_str().unwrap();
    assert!(script.starts_with("_connectory()"), "{script}");
    assert_eq!(server.command(["completions", "bash"]).run().await.success(), script);
}

#[tokio::test]
async fn no_route_ignores_a_parameter_or_a_body_that_it_does_not_know() {
    let server = crate::start().await;
    let description = server.rest().get("/api/v1/openapi.json").await.json();
    let mut tried = 0;
    for (path, operations) in description["paths"].as_object().unwrap() {
        let path = format!("/api/v1{}", path.replace(['{', '}'], ""));
        for (method, operation) in operations.as_object().unwrap() {
            let request = |target: &str| server.rest().request(&method.to_uppercase(), target);
            let reply = request(&format!("{path}?surprise=1")).await;
            assert!(reply.status == 400 && reply.body.contains("surprise"), "{method} {reply}");
            if operation.get("requestBody").is_none() {
                let reply = request(&path).body("application/json", r#"{"user": "x"}"#).await;
                assert!(reply.status == 400 && reply.body.contains("no body"), "{method} {reply}");
            }
            tried += 1;
        }
    }
    assert!(tried > 60, "only {tried} operations were found");
    assert_eq!(server.anonymous().get("/api/v1/me?surprise=1").await.status, 401);
}
