//! Remote servers played by a scripted transport.

mod authorization;
mod calls;
mod listing;
mod schemas;

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use connectory_mcp::Revision;
use connectory_toolkit::{
    AuthKind, Body, Credential, DiscoveredTool, Effect, Reply, Request, ToolError, Transport,
    TransportError, Upstream, body,
};
use futures_util::{Stream, StreamExt};
use http::Response;
use http_body_util::{BodyExt, StreamBody};
use serde_json::{Value, json};

use super::Server;

const ENDPOINT: &str = "https://tools.example.com/v1/mcp";

type Play = dyn Fn(&Sent) -> Response<Body> + Send + Sync;

/// A request, with its body parsed.
type Sent = http::Request<Value>;

struct Script {
    play: Box<Play>,
    sent: Mutex<Vec<Sent>>,
}

#[async_trait]
impl Transport for Script {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        let sent = request.map(|body| serde_json::from_slice(&body).unwrap_or_default());
        let response = (self.play)(&sent);
        self.sent.lock().unwrap().push(sent);
        tokio::task::yield_now().await;
        Ok(response)
    }
}

impl Script {
    fn new(play: impl Fn(&Sent) -> Response<Body> + Send + Sync + 'static) -> Self {
        Self { play: Box::new(play), sent: Mutex::default() }
    }

    /// A server of one revision, which checks each request's headers and leaves all but the
    /// opening to `play`. A session's id is the `Authorization` that opened it.
    fn mcp(
        revision: Revision,
        play: impl Fn(&Sent) -> Response<Body> + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |sent| {
            let header = |name| sent.headers().get(name).map(|value| value.to_str().unwrap());
            let (version, method) = (revision.as_str(), sent.body()["method"].as_str());
            match (method, revision.has_handshake()) {
                (Some("server/discover"), true) => return status(400, "Missing session ID"),
                (Some("server/discover"), false) => {
                    return answer(sent, &json!({ "supportedVersions": [version] }));
                }
                (Some("initialize"), true) => {
                    let mut response = answer(sent, &json!({ "protocolVersion": version }));
                    let id = sent.headers()["authorization"].clone();
                    response.headers_mut().insert("mcp-session-id", id);
                    return response;
                }
                (_, true) => assert_eq!(header("mcp-session-id"), header("authorization")),
                (_, false) => {
                    assert_eq!(header("mcp-method"), method);
                    let meta = &sent.body()["params"]["_meta"];
                    assert_eq!(meta["io.modelcontextprotocol/protocolVersion"], version);
                }
            }
            let announced = Some(version).filter(|_| revision != Revision::V2025_03_26);
            assert_eq!(header("mcp-protocol-version"), announced);
            if method == Some("notifications/initialized") { status(202, "") } else { play(sent) }
        })
    }

    fn count(&self, method: &str) -> usize {
        self.sent.lock().unwrap().iter().filter(|sent| sent.body()["method"] == method).count()
    }

    fn upstream<'a>(&'a self, credential: &'a Arc<Credential>, effect: Effect) -> Upstream<'a> {
        Upstream {
            transport: self,
            resolver: credential,
            refresher: None,
            effect,
            max_reply_bytes: 100,
            max_read_bytes: 1000,
        }
    }

    async fn list(&self) -> Result<Vec<DiscoveredTool>, ToolError> {
        server().list_tools(&self.upstream(&token("alice"), Effect::Read)).await
    }

    async fn call(&self, effect: Effect) -> Result<Reply, ToolError> {
        self.call_as("alice", &server(), effect).await
    }

    async fn call_as(
        &self,
        user: &str,
        server: &Arc<Server>,
        effect: Effect,
    ) -> Result<Reply, ToolError> {
        let tool = DiscoveredTool { name: "notes.find".into(), ..DiscoveredTool::default() };
        let arguments = serde_json::from_value(json!({ "user": user })).unwrap();
        server.action(&tool, false).run(&arguments, &self.upstream(&token(user), effect)).await
    }
}

fn server() -> Arc<Server> {
    Server::new(ENDPOINT, AuthKind::Bearer, None).unwrap().into()
}

fn token(token: &str) -> Arc<Credential> {
    Arc::new(Credential::bearer(token))
}

fn status(status: u16, text: impl std::fmt::Display) -> Response<Body> {
    Response::builder().status(status).body(body(text.to_string())).unwrap()
}

fn moved(_: &Sent) -> Response<Body> {
    let mut response = status(307, "");
    response.headers_mut().insert("location", "/v1/mcp/?key=k".parse().unwrap());
    response
}

fn result(sent: &Sent, result: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": sent.body()["id"], "result": result })
}

fn answer(sent: &Sent, with: &Value) -> Response<Body> {
    status(200, result(sent, with))
}

fn events(parts: impl Stream<Item = String> + Send + 'static) -> Response<Body> {
    let body = StreamBody::new(parts.map(|part| Ok(http_body::Frame::data(part.into()))));
    Response::builder()
        .header("content-type", "text/event-stream")
        .body(body.boxed_unsync())
        .unwrap()
}

/// A stream that sends `messages` and then stays open.
fn open_stream(messages: &[Value]) -> Response<Body> {
    let parts = Vec::from_iter(messages.iter().map(|message| format!("data: {message}\n\n")));
    events(futures_util::stream::iter(parts).chain(futures_util::stream::pending()))
}
