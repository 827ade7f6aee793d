//! A bare MCP client for each revision, written apart from the product so as not to share its
//! mistakes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::account::string_field;
use crate::{Client, Reply, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    March2025,
    June2025,
    November2025,
    July2026,
}

impl Revision {
    pub const ALL: [Self; 4] =
        [Self::March2025, Self::June2025, Self::November2025, Self::July2026];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => "2025-11-25",
            Self::July2026 => "2026-07-28",
        }
    }
}

/// Speaks the newest revision and declares no capability, unless told otherwise. On an older
/// revision it runs `initialize` before its first request. Clones share that opening.
#[derive(Clone)]
pub struct Agent {
    client: Client,
    url: String,
    revision: Revision,
    capabilities: Value,
    opening: Arc<OnceCell<Reply>>,
    last_id: Arc<AtomicU64>,
}

impl Agent {
    pub fn new(client: Client, mcp_url: &str) -> Self {
        Self {
            client,
            url: mcp_url.to_owned(),
            revision: Revision::July2026,
            capabilities: json!({}),
            opening: Arc::default(),
            last_id: Arc::default(),
        }
    }

    #[must_use]
    pub fn speaking(self, revision: Revision) -> Self {
        Self { revision, opening: Arc::default(), ..self }
    }

    #[must_use]
    pub fn declaring(self, capabilities: Value) -> Self {
        Self { capabilities, opening: Arc::default(), ..self }
    }

    /// Every tool, through all pages.
    pub async fn tools(&self) -> Vec<Value> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page = result_of(&self.request("tools/list", params).await);
            tools.extend_from_slice(page["tools"].as_array().expect("an array of tools"));
            match page["nextCursor"].as_str() {
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return tools,
            }
        }
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.tools().await.iter().map(|tool| string_field(tool, "name")).collect()
    }

    /// Panics on an HTTP or JSON-RPC error; [`Self::request`] shows those.
    pub async fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.try_call(tool, arguments).await.expect("a reply to the call")
    }

    /// For a server that may be down, or die before it answers.
    pub async fn try_call(&self, tool: &str, arguments: Value) -> reqwest::Result<ToolResult> {
        let call = self.prepare("tools/call", json!({"name": tool, "arguments": arguments})).await;
        Ok(ToolResult { raw: result_of(&call.try_send().await?) })
    }

    /// Sends one well-formed request.
    pub async fn request(&self, method: &str, params: Value) -> Reply {
        self.prepare(method, params).await.await
    }

    /// A well-formed request that is not yet sent, so that a test can change one part of it.
    pub async fn prepare(&self, method: &str, mut params: Value) -> Request {
        if self.revision != Revision::July2026 {
            let opening = self.opening().await;
            return self.post_in_session(opening, &self.message(method, &params));
        }
        let meta = &mut params["_meta"];
        meta["io.modelcontextprotocol/protocolVersion"] = self.revision.as_str().into();
        meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        meta["io.modelcontextprotocol/clientInfo"] = client_info();
        let request = self
            .post(&self.message(method, &params))
            .header("mcp-protocol-version", self.revision.as_str())
            .header("mcp-method", method);
        match params["name"].as_str() {
            Some(name) => request.header("mcp-name", name),
            None => request,
        }
    }

    /// Posts any body, with the key and the media types but none of MCP's own headers.
    pub fn post(&self, body: &(impl ToString + ?Sized)) -> Request {
        let request = self.client.post(&self.url).body("application/json", body.to_string());
        request.header("accept", "application/json, text/event-stream")
    }

    /// The reply to `initialize`, which is sent once.
    pub async fn opening(&self) -> &Reply {
        self.opening.get_or_init(|| self.initialize()).await
    }

    async fn initialize(&self) -> Reply {
        let params = json!({
            "protocolVersion": self.revision.as_str(),
            "capabilities": self.capabilities,
            "clientInfo": client_info(),
        });
        let opening = self.post(&self.message("initialize", &params)).await;
        assert_eq!(result_of(&opening)["protocolVersion"], self.revision.as_str());
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        self.post_in_session(&opening, &initialized).await.success();
        opening
    }

    fn post_in_session(&self, opening: &Reply, message: &Value) -> Request {
        let mut request = self.post(message);
        if self.revision != Revision::March2025 {
            request = request.header("mcp-protocol-version", self.revision.as_str());
        }
        match opening.header("mcp-session-id") {
            Some(session) => request.header("mcp-session-id", session),
            None => request,
        }
    }

    fn message(&self, method: &str, params: &Value) -> Value {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }
}

fn client_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}

fn result_of(reply: &Reply) -> Value {
    let result = reply.json().get_mut("result").map(Value::take);
    result.filter(|_| reply.status.is_success()).unwrap_or_else(|| panic!("no result: {reply}"))
}

/// The result of `tools/call`.
#[derive(Clone, Debug)]
pub struct ToolResult {
    pub raw: Value,
}

impl ToolResult {
    pub fn is_error(&self) -> bool {
        self.raw["isError"] == true
    }

    /// The first content item's text, whether the call succeeded or not.
    #[track_caller]
    pub fn text(&self) -> &str {
        self.string_at("/content/0/text")
    }

    /// The upstream's JSON. Panics if the call failed.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(!self.is_error(), "the call failed: {}", self.raw);
        serde_json::from_str(self.text()).unwrap_or_else(|error| panic!("{error}: {}", self.raw))
    }

    /// The second content item's text, which has the paging headers and `truncated`.
    pub fn remarks(&self) -> Option<&str> {
        self.raw["content"][1]["text"].as_str()
    }

    /// `{code, message, url?, retry_after?}`, or null if the call succeeded.
    pub fn error(&self) -> &Value {
        &self.raw["structuredContent"]["error"]
    }

    /// Panics if the call succeeded.
    #[track_caller]
    pub fn error_code(&self) -> &str {
        assert!(self.is_error(), "the call succeeded: {}", self.raw);
        self.string_at("/structuredContent/error/code")
    }

    /// Where a person is asked to consent or approve.
    #[track_caller]
    pub fn url(&self) -> &str {
        self.string_at("/structuredContent/error/url")
    }

    #[track_caller]
    fn string_at(&self, pointer: &str) -> &str {
        let Some(text) = self.raw.pointer(pointer).and_then(Value::as_str) else {
            panic!("no string at {pointer} in {}", self.raw);
        };
        text
    }
}
