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
