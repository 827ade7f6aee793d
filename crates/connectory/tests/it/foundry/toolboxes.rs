//! Toolbox versions under a project's endpoint.

use serde_json::{Value, json};

use super::{CONNECTIONS, assert_refused};
use crate::start;

const TOOLBOX: &str = "/api/projects/default/toolboxes/kit";

#[tokio::test]
async fn versions_are_made_and_promoted() {
    let server = start().await;
    let files = json!({"connector": "box", "actions": ["GetFileMetadata"]});
    let files = server.create_connection("files", files).await;
    let agent = server.person("admin").await.agent(&format!("{TOOLBOX}/mcp?api-version=v1"));
    let versions = format!("{TOOLBOX}/versions?api-version=v1");
    let create =
        async |tools: Value| server.rest().post(&versions).json(&json!({"tools": tools})).await;
    let tool = json!({
        "type": "mcp",
        "server_label": "files",
        "server_url": files.url,
        "project_connection_id": format!("{CONNECTIONS}/files"),
        "require_approval": "never",
    });

    assert_eq!(create(json!([tool])).await.json()["version"], "1");
    assert_eq!(create(json!([tool, {"type": "tool_search"}])).await.json()["version"], "2");
    assert_eq!(agent.tool_names().await, ["files_GetFileMetadata"]);
    let promote = server.rest().request("PATCH", TOOLBOX).json(&json!({"default_version": "2"}));
    assert_eq!(promote.await.json()["default_version"], "2");
    assert_eq!(agent.tool_names().await, ["tool_search", "call_tool"]);
    let listed = server.rest().get(&versions).await.json();
    assert_eq!(listed["data"][0]["tools"][0]["require_approval"], "never");

    for (name, value, cause) in [
        ("type", "web_search", "web_search"),
        ("server_label", "other", "server_label"),
        ("server_url", "https://elsewhere.example", "server_url"),
        ("headers", "x", "headers"),
    ] {
        let mut tool = tool.clone();
        tool[name] = value.into();
        assert_refused(&create(json!([tool])).await, "BadRequest", cause);
    }
    let mut per_tool = tool.clone();
    per_tool["require_approval"] = json!({"never": {"tool_names": ["GetFileMetadata"]}});
    for (tool, cause) in [
        (per_tool, "require_approval: A setting per tool"),
        (json!({"type": "tool_search", "require_approval": "always"}), "require_approval: Only"),
        (json!({"type": "tool_search", "allowed_tools": []}), "allowed_tools: Only"),
    ] {
        assert_refused(&create(json!([tool])).await, "BadRequest", cause);
    }
    server.rest().delete(TOOLBOX).await.success();
    assert_eq!(
        server.rest().get("/api/projects/default/toolboxes").await.json()["data"],
        json!([])
    );
}
