//! What to paste into each well-known MCP client so that it reaches one server.

use serde::Serialize;
use serde_json::{Value, json};

/// Stands in for the key where a client cannot sign in by itself.
const PLACEHOLDER: &str = "YOUR_AGENT_KEY";

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ClientConfig {
    pub id: &'static str,
    /// The client, and where its text goes.
    pub title: &'static str,
    pub text: String,
}

/// `key` is an `agent` key. Without one, a client that can sign in with OAuth is left to do so.
pub(crate) fn all(name: &str, url: &str, key: Option<&str>) -> Vec<ClientConfig> {
    let label = &name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-");
    let label = label.trim_start_matches('-');
    let needed_key = key.unwrap_or(PLACEHOLDER);
    let with_key = |mut server: Value| {
        if let Some(key) = key {
            server["headers"] = json!({ "Authorization": format!("Bearer {key}") });
        }
        server
    };
    let bridge = json!({
        "command": "connectory",
        "args": ["mcp", url],
        "env": { "CONNECTORY_TOKEN": needed_key },
    });
    let desktop = json!({ "mcpServers": { label: bridge } });
    let vs_code = json!({ "servers": { label: with_key(json!({ "type": "http", "url": url })) } });
    let cursor = json!({ "mcpServers": { label: with_key(json!({ "url": url })) } });
    let openai = json!({
        "type": "mcp",
        "server_label": label,
        "server_url": url,
        "authorization": needed_key,
        "require_approval": "never",
    });
    let configs = [
        ("claude-code", "Claude Code (a shell command)", claude_code(label, url, key)),
        ("claude-desktop", "Claude Desktop (claude_desktop_config.json)", format!("{desktop:#}")),
        ("vscode", "VS Code (mcp.json)", format!("{vs_code:#}")),
        ("cursor", "Cursor (~/.cursor/mcp.json)", format!("{cursor:#}")),
        ("openai", "OpenAI Responses API (an entry of tools)", format!("{openai:#}")),
        ("foundry", "Microsoft Foundry (MCPTool, in Python)", foundry(label, url, needed_key)),
    ];
    configs.map(|(id, title, text)| ClientConfig { id, title, text }).into()
}

fn claude_code(label: &str, url: &str, key: Option<&str>) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let header =
        key.map(|key| format!(" --header {}", quoted(&format!("Authorization: Bearer {key}"))));
    format!("claude mcp add --transport http {label} {}{}", quoted(url), header.unwrap_or_default())
}

/// A JSON string is also a Python string.
fn foundry(label: &str, url: &str, key: &str) -> String {
    let [label, url, bearer] = [label, url, &format!("Bearer {key}")].map(Value::from);
    format!(
        r#"MCPTool(
    server_label={label},
    server_url={url},
    headers={{"Authorization": {bearer}}},
    require_approval="never",
)"#
    )
}
