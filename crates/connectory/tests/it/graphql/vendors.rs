//! GitHub's and Linear's schemas, with every request judged by GraphQL's reference implementation.

use connectory_testbed::{Connectory, Invocation, installed};
use serde_json::{Value, json};

use super::{TESTS, serve};
use crate::start;

/// A value for `schema`: with its required fields, or with them all.
fn example(schema: &Value, is_whole: bool) -> Value {
    let is_wanted = |name: &str| {
        is_whole || schema["required"].as_array().is_some_and(|all| all.contains(&name.into()))
    };
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => (schema["properties"].as_object().into_iter().flatten())
            .filter(|(name, _)| is_wanted(name))
            .map(|(name, field)| (name, example(field, is_whole)))
            .collect(),
        Some("array") => json!([example(&schema["items"], is_whole)]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ => json!("x"),
    }
}

/// Calls every action, and gives their number.
async fn call_all(
    server: &Connectory,
    connector: &str,
    schema_file: &str,
    is_whole: bool,
) -> usize {
    let (_validator, url) = serve("validator.mjs", &[schema_file]).await;
    let document = json!({
        "connector": connector,
        "base_url": url,
        "auth": {"kind": "none"},
        "actions": ["*"],
        "require_approval": "never",
    });
    let connection = server.create_connection(connector, document).await;
    let agent = server.person("admin").await.agent(&connection.url);
    let tools = agent.tools().await;
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        let result = agent.call(name, example(&tool["inputSchema"], is_whole)).await;
        let has_errors = result.remarks().is_some_and(|it| it.contains("\"errors\""));
        assert!(!result.is_error() && !has_errors, "{name}: {result:?}");
    }
    tools.len()
}

async fn add(server: &Connectory, name: &str, file: &str) -> u64 {
    let report = server.cli(["catalog", "add", file, "--name", name]).await.unwrap();
    assert_eq!(report["added"][0]["runnable_count"], report["added"][0]["action_count"]);
    report["added"][0]["action_count"].as_u64().unwrap()
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn every_operation_made_from_githubs_schema_is_valid() {
    let server = start().await;
    let file = |name| format!("{TESTS}/node_modules/@octokit/graphql-schema/schema.{name}");
    for (name, form) in [("from-sdl", "graphql"), ("from-introspection", "json")] {
        let count = add(&server, name, &file(form)).await;
        assert!(count > 250);
        assert_eq!(call_all(&server, name, &file("graphql"), false).await as u64, count);
    }
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn every_operation_made_from_linears_schema_or_built_in_is_valid() {
    let server = start().await;
    let rebuild = Invocation::new(installed("CONNECTORY_TEST_NODE")).args([
        format!("{TESTS}/it/graphql/linear-schema.mjs"),
        format!("{TESTS}/node_modules/@linear/sdk/dist"),
    ]);
    let file = server.file("linear.graphql", rebuild.run().await.success());

    assert_eq!(call_all(&server, "linear", &file, true).await, 24);

    let count = add(&server, "all-of-linear", &file).await;
    assert!(count > 500);
    assert_eq!(call_all(&server, "all-of-linear", &file, false).await as u64, count);
}
