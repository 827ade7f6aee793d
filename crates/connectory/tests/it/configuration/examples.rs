//! The docs' examples, and the schema that editors check them with.

use connectory_testbed::Invocation;
use serde_json::{Value, json};

use crate::manual::{blocks, run_examples};
use crate::{BINARY, start};

const GUIDE: &str = include_str!("../../../../../docs/managing/configuration-as-code.md");
const SCHEMA: &str = include_str!("../../../../../docs/connectory.schema.json");

#[tokio::test]
async fn the_guide_runs_as_written() {
    run_examples(&start().await, GUIDE).await;
}

#[tokio::test]
async fn the_published_schema_is_current() {
    let current = Invocation::new(BINARY).args(["schema"]).json().await.unwrap();
    let is_current = current == serde_json::from_str::<Value>(SCHEMA).unwrap();
    assert!(is_current, "run `connectory schema > docs/connectory.schema.json`");
}

#[test]
fn the_schema_takes_the_examples_and_refuses_a_slip() {
    let schema = jsonschema::validator_for(&serde_json::from_str(SCHEMA).unwrap()).unwrap();
    let files =
        blocks(GUIDE).filter(|(language, text)| *language == "yaml" && !text.contains("openapi:"));
    let read = |(_, text): (_, &str)| connectory_document::read("c.yaml", text.as_bytes());
    let files = Vec::from_iter(files.map(read));
    assert_eq!(files.len(), 2);
    for file in files {
        let file = file.unwrap();
        schema.validate(&file).unwrap();
    }
    let with =
        |action: Value| json!({"connections": {"a": {"connector": "box", "actions": [action]}}});
    assert!(schema.validate(&with(json!("GetFileMetadata"))).is_ok());
    assert!(schema.validate(&with(json!({"name": "GetFileMetadata", "pins": {}}))).is_err());
}
