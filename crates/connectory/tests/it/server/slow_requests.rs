//! A request is judged by what holds when its body has arrived, however long that took.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::start;

const MCP: &str = "/projects/default/connections/notes/mcp";
const CALL: &str = "/api/v1/projects/default/servers/notes/tools/whoAmI/call";

/// A POST that the server has let in, and whose body it is waiting for.
struct Begun {
    stream: BufReader<TcpStream>,
    body: String,
}

impl Begun {
    async fn post(url: &str, path: &str, key: &str, body: &Value) -> Self {
        let (host, body) = (url.trim_start_matches("http://"), body.to_string());
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {key}\r\n\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
             Content-Length: {}\r\nExpect: 100-continue\r\n\r\n",
            body.len()
        );
        let stream = BufReader::new(TcpStream::connect(host).await.unwrap());
        let mut begun = Self { stream, body };
        assert_eq!(begun.send(&head).await, 100);
        begun.stream.read_line(&mut String::new()).await.unwrap();
        begun
    }

    async fn finish(mut self) -> u16 {
        let body = std::mem::take(&mut self.body);
        self.send(&body).await
    }

    /// Gives the status that the server answers with.
    async fn send(&mut self, text: &str) -> u16 {
        self.stream.write_all(text.as_bytes()).await.unwrap();
        let mut line = String::new();
        self.stream.read_line(&mut line).await.unwrap();
        line.split(' ').nth(1).unwrap().parse().unwrap()
    }
}

fn mcp_call() -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "whoAmI"}})
}

#[tokio::test]
async fn a_key_that_ends_while_the_body_arrives_does_nothing() {
    let server = start().await;
    server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let agent_key = server.add_user_with_role("alice", "admin").await.agent_key;
    let api_key = server.create_key("alice", "api").await;
    let begun = [
        Begun::post(server.url(), MCP, &agent_key, &mcp_call()).await,
        Begun::post(server.url(), CALL, &agent_key, &json!({})).await,
        Begun::post(server.url(), "/api/v1/keys", &api_key, &json!({"user": "admin"})).await,
        Begun::post(server.url(), "/asset-gallery/v1.0/tools", &api_key, &json!({})).await,
    ];
    server.cli(["user", "remove", "alice"]).await.unwrap();
    for request in begun {
        assert_eq!(request.finish().await, 401);
    }
}

#[tokio::test]
async fn a_role_or_a_connection_that_goes_while_the_body_arrives_is_gone() {
    let server = start().await;
    server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let agent_key = server.add_user_with_role("alice", "manager").await.agent_key;
    let api_key = server.create_key("alice", "api").await;

    let toolbox = json!({"name": "box", "document": {"connections": [{"name": "notes"}]}});
    let path = "/api/v1/projects/default/toolboxes";
    let saving = Begun::post(server.url(), path, &api_key, &toolbox).await;
    server.cli(["user", "add", "alice", "--role", "member"]).await.unwrap();
    assert_eq!(saving.finish().await, 403);

    let calls = [
        Begun::post(server.url(), MCP, &agent_key, &mcp_call()).await,
        Begun::post(server.url(), CALL, &agent_key, &json!({})).await,
    ];
    server.cli(["connection", "delete", "notes"]).await.unwrap();
    for call in calls {
        assert_eq!(call.finish().await, 404);
    }
}
