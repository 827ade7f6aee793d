//! Replies that are cut or kept, and files that pass between tools by their handles.

mod gitea;
mod kept;
mod reach;
mod sending;

use connectory_testbed::{Account, Agent, ToolResult};
use serde_json::{Value, json};

const FILES: &str = "/api/v1/projects/default/files";

pub(crate) fn notes(result: &ToolResult) -> Value {
    result.remarks().unwrap_or_else(|| panic!("no notes: {}", result.text())).parse().unwrap()
}

fn handle(result: &ToolResult) -> String {
    let notes = notes(result);
    notes["handle"].as_str().unwrap_or_else(|| panic!("no handle: {notes}")).to_owned()
}

/// Bytes that are not text, and that do not repeat from chunk to chunk.
fn noise(length: usize) -> Vec<u8> {
    let words = (0..length.div_ceil(8) as u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut bytes = Vec::with_capacity(length + 8);
    words.for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
    bytes.truncate(length);
    bytes
}

async fn upload(account: &Account, name: &str, bytes: impl Into<Vec<u8>>) -> String {
    let sent = account.rest().post(&format!("{FILES}?name={name}")).body("application/pdf", bytes);
    sent.await.success().json()["handle"].as_str().unwrap().to_owned()
}

async fn download(account: &Account, handle: &str) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("saved");
    account.cli(["file", "download", handle, path.to_str().unwrap()]).await.unwrap();
    std::fs::read(path).unwrap()
}

/// The items that a cut reply shows, and then all that its notes lead to.
pub(crate) async fn read_on(agent: &Agent, shown: &Value, cut: &ToolResult) -> Vec<Value> {
    let mut items = shown.as_array().unwrap().clone();
    let mut arguments = notes(cut)["read_on"].take();
    while arguments.get("offset").is_some_and(Value::is_u64) {
        let page = agent.call("read_reply", arguments.clone()).await;
        items.extend(page.json().as_array().unwrap().clone());
        arguments["offset"] = json!(notes(&page)["next"]["offset"]);
    }
    items
}
