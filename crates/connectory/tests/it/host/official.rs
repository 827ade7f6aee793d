//! The official servers, from a client's file, behind one toolbox.

use connectory_testbed::{Invocation, installed};
use serde_json::json;
use tempfile::TempDir;

use super::Hosted;

#[tokio::test]
#[ignore = "needs Node.js, Python and the official MCP servers"]
async fn five_official_servers_get_approval_pins_and_audit() {
    let work = TempDir::new().unwrap();
    let (path, memory) = (work.path().to_str().unwrap(), work.path().join("memory.jsonl"));
    Invocation::new("git").args(["init", "--quiet", path]).run().await.success();
    let node = installed("CONNECTORY_TEST_NODE");
    let python = installed("CONNECTORY_TEST_MCP_SERVERS");
    let modules = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node_modules/.bin");
    let search = format!(
        "{modules}:{}:{}:/usr/bin:/bin",
        python.display(),
        node.parent().unwrap().display()
    );
    let file = json!({"mcpServers": {
        "files": {"command": "mcp-server-filesystem", "args": [path], "paths": [path]},
        "git": {"command": "mcp-server-git", "args": ["--repository", path], "paths": [path]},
        "time": {"command": "python", "args": ["-m", "mcp_server_time"]},
        "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": memory}, "paths": [path]},
        "everything": {"type": "stdio", "command": "mcp-server-everything", "autoApprove": []},
        "elsewhere": {"url": "https://example.com/mcp"},
    }});
    let host =
        Hosted::start_with(TempDir::new().unwrap(), &file, |it| it.env("PATH", search)).await;
    let names = ["files", "git", "time", "memory", "everything"];
    for name in names {
        let pin = if name == "git" { format!("--pin repo_path={path}") } else { String::new() };
        host.connect(name, &format!("--trust-hints {pin}")).await.unwrap();
    }
    let toolbox = host
        .server
        .create_toolbox(
            "local",
            json!({ "connections": names.map(|name| json!({ "name": name })) }),
        )
        .await;
    let agent = host.server.add_user("alice").await.agent(&toolbox.url);
    let approved = async |tool, arguments: serde_json::Value| {
        assert_eq!(agent.call(tool, arguments.clone()).await.error_code(), "approval_required");
        host.server.approve_pending().await;
        agent.call(tool, arguments).await.text().to_owned()
    };

    approved("files_write_file", json!({"path": format!("{path}/plan.txt"), "content": "Ship"}))
        .await;
    assert_eq!(std::fs::read_to_string(work.path().join("plan.txt")).unwrap(), "Ship");
    assert!(agent.call("git_git_status", json!({})).await.text().contains("plan.txt"));
    let pinned = agent.call("git_git_status", json!({"repo_path": "/"})).await;
    assert_eq!(pinned.error_code(), "invalid_arguments");
    let time = agent.call("time_get_current_time", json!({"timezone": "Asia/Tokyo"})).await;
    assert_eq!(time.json()["timezone"], "Asia/Tokyo");
    let entities = json!([{"name": "Plan", "entityType": "note", "observations": []}]);
    approved("memory_create_entities", json!({ "entities": entities })).await;
    assert!(std::fs::read_to_string(memory).unwrap().contains("Plan"));
    assert_eq!(agent.call("everything_echo", json!({"message": "hi"})).await.text(), "Echo: hi");

    let audit = host.server.cli(["audit", "list", "--user", "alice"]).await.unwrap().to_string();
    for tool in ["write_file", "git_status", "get_current_time", "create_entities", "echo"] {
        assert!(audit.contains(tool), "{tool} is not in {audit}");
    }
}
