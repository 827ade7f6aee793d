//! `connectory client-config`.

use connectory_testbed::Invocation;
use serde_json::{Value, json};

use super::Notes;

async fn printed(command: Invocation) -> Value {
    serde_json::from_str(&command.run().await.success()).unwrap()
}

#[tokio::test]
async fn each_client_gets_the_url_and_the_key_in_its_own_format() {
    let notes = Notes::start().await;
    let (url, key, cli) = (&notes.url, &notes.alice.agent_key, notes.as_agent());
    let of = |client| cli.command(["client-config", "notes", "--client", client]);
    let headers = json!({"Authorization": format!("Bearer {key}")});

    let vs_code = json!({"servers": {"notes": {"type": "http", "url": url, "headers": headers}}});
    assert_eq!(printed(of("vscode")).await, vs_code);
    let cursor = json!({"mcpServers": {"notes": {"url": url, "headers": headers}}});
    assert_eq!(printed(of("cursor")).await, cursor);
    let bridge =
        json!({"command": "connectory", "args": ["mcp", url], "env": {"CONNECTORY_TOKEN": key}});
    assert_eq!(printed(of("claude-desktop")).await, json!({"mcpServers": {"notes": bridge}}));
    assert_eq!(
        of("claude-code").run().await.success().trim(),
        format!(
            "claude mcp add --transport http notes '{url}' --header 'Authorization: Bearer {key}'"
        )
    );
    let all = cli.cli(["client-config", "notes"]).await.unwrap();
    let texts = all.as_array().unwrap().iter().map(|config| config["text"].as_str().unwrap());
    assert_eq!(texts.filter(|text| text.contains(url) && text.contains(key)).count(), 6);
    assert!(of("vs-code").json().await.unwrap_err().contains("vscode"));
}

#[tokio::test]
async fn a_server_is_named_as_in_tool_list_or_by_its_url() {
    let notes = Notes::start().await;
    let kit = notes.server.create_toolbox("kit", json!({"connections": [{"name": "notes"}]})).await;
    let first_version = kit.url.replace("/mcp", "/versions/1/mcp");
    let of = |server| notes.as_agent().command(["client-config", server, "--client", "openai"]);

    for (typed, url) in [("kit", &kit.url), ("kit@1", &first_version), (&notes.url, &notes.url)] {
        assert_eq!(printed(of(typed)).await["server_url"], *url);
    }
    assert!(of("note").json().await.unwrap_err().contains("`notes`"));
    assert!(of(notes.server.url()).json().await.unwrap_err().contains("not an MCP URL"));
}

#[tokio::test]
async fn neither_command_takes_an_api_key_or_the_data_directorys() {
    let notes = Notes::start().await;
    let server = &notes.server;
    let keyless = |command| server.command([command, "notes"]).env("CONNECTORY_TOKEN", "");

    for refused in [
        server.command(["mcp", "notes"]),
        server.command(["client-config", "notes"]),
        keyless("mcp"),
    ] {
        let output = refused.run().await;
        assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
        assert!(output.stderr.contains("key create") && !output.stderr.contains(server.key()));
    }
    let signing_in = printed(keyless("client-config").args(["--client", "cursor"])).await;
    assert_eq!(signing_in, json!({"mcpServers": {"notes": {"url": notes.url}}}));
    let all = keyless("client-config").run().await.success();
    assert!(all.contains("YOUR_AGENT_KEY") && !all.contains("cty_"), "{all}");
}
