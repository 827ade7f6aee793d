//! The crate as its users meet it: HTTP requests in, HTTP responses out.

mod client;
mod properties;
mod server;

use connectory_mcp::server::{
    Annotations, Item, ListedTool, Request, Response, ToolList, ToolResult, UrlElicitation, serve,
};
use connectory_mcp::{Implementation, Revision};
use futures_util::FutureExt;
use http::HeaderMap;
use http_body::Body as _;
use http_body_util::BodyExt;
use serde_json::{Value, json};

const IDENTITY: Implementation<'static> = Implementation { name: "sample", version: "1.2" };
const LINK: UrlElicitation<'static> =
    UrlElicitation { message: "Approve it.", url: "https://example.com/a", state: "sealed" };

struct Reply {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Reply {
    fn of(response: Response) -> Self {
        let (head, body) = response.into_parts();
        let length = body.size_hint().exact();
        let bytes = body.collect().now_or_never().unwrap().unwrap().to_bytes();
        assert_eq!(length, Some(bytes.len() as u64));
        let text = String::from_utf8(bytes.to_vec()).unwrap();
        Self { status: head.status.as_u16(), headers: head.headers, text }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    fn result(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json().get("result").unwrap_or_else(|| panic!("{}", self.text)).clone()
    }

    /// The HTTP status and the JSON-RPC code.
    fn error(&self) -> (u16, i64) {
        let code = self.json()["error"]["code"].as_i64();
        (self.status, code.unwrap_or_else(|| panic!("{}", self.text)))
    }
}

fn tools() -> ToolList {
    ToolList::new([ListedTool {
        name: "echo",
        title: "Echo",
        description: "Repeats its \"arguments\".",
        input_schema: serde_json::from_str(r#"{"type":"object"}"#).unwrap(),
        annotations: Annotations {
            read_only_hint: true,
            destructive_hint: false,
            idempotent_hint: true,
            open_world_hint: false,
        },
    }])
}

/// Posts to a server whose `ask` needs a person, whose `missing` is unknown, and whose every other
/// tool repeats its name and arguments.
fn post(headers: &HeaderMap, body: impl AsRef<[u8]>) -> Reply {
    let answer = |request| async move {
        match request {
            Request::Open(opening) => opening.answer(IDENTITY, Some("Be brief.")),
            Request::List(listing) => listing.answer(&tools()),
            Request::Call(call) => match (call.name(), call.retry()) {
                ("missing", _) => call.unknown_tool("Unknown tool."),
                ("ask", Some(retry)) if retry.state != LINK.state => call.invalid_state(),
                ("ask", Some(retry)) => {
                    call.answer(&ToolResult::new([Item::text(format!("{:?}", retry.answer))]))
                }
                ("ask", None) if call.can_elicit() => call.elicit(LINK),
                ("ask", None) => call.answer(&ToolResult::failure("Go.", json!({ "error": 1 }))),
                (name, _) => {
                    call.answer(&ToolResult::new([name, call.arguments().get()].map(Item::text)))
                }
            },
        }
    };
    Reply::of(serve(headers, body.as_ref(), answer).now_or_never().unwrap())
}

/// A request as the specification of `revision` has it, built without the crate's client.
fn request(revision: Revision, method: &str, mut params: Value) -> (HeaderMap, Value) {
    let mut headers = HeaderMap::new();
    if revision != Revision::V2025_03_26 {
        headers.insert("mcp-protocol-version", revision.as_str().parse().unwrap());
    }
    if revision == Revision::V2026_07_28 {
        headers.insert("mcp-method", method.parse().unwrap());
        if let Some(name) = params["name"].as_str() {
            headers.insert("mcp-name", name.parse().unwrap());
        }
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    (headers, json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params }))
}

fn ask(revision: Revision, method: &str, params: Value) -> Reply {
    let (headers, body) = request(revision, method, params);
    post(&headers, body.to_string())
}
