//! A remote server of any revision, whose tools a test can change.

use std::sync::{Arc, Mutex};

use connectory_testbed::{Answer, Gate, Recorded, Recorder, Revision};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
pub(super) enum Framing {
    Json,
    Events,
}

pub(super) struct Scripted {
    pub(super) recorder: Recorder,
    pub(super) url: String,
    tools: Arc<Mutex<Value>>,
    next_listing: Arc<Mutex<Option<Gate>>>,
}

impl Scripted {
    pub(super) async fn start() -> Self {
        Self::speaking(Revision::November2025, Framing::Json).await
    }

    /// It offers `look` and `send`, and answers a call with its arguments.
    pub(super) async fn speaking(revision: Revision, framing: Framing) -> Self {
        let recorder = Recorder::start().await;
        let tools = Arc::new(Mutex::new(json!([tool("look", "Looks"), tool("send", "Sends")])));
        let (offered, mut sessions) = (tools.clone(), 0..);
        let next_listing = Arc::new(Mutex::new(None));
        let gate = next_listing.clone();
        recorder.on("POST /*", move |request| {
            let message = request.json();
            let result = match (message["method"].as_str().unwrap(), revision) {
                ("server/discover", Revision::July2026) => {
                    json!({"supportedVersions": [revision.as_str()], "capabilities": {"tools": {}}})
                }
                ("server/discover", _) | ("initialize", Revision::July2026) => return Answer::empty(400),
                ("initialize", _) => {
                    let opened = json!({"protocolVersion": revision.as_str(), "capabilities": {"tools": {}}});
                    let session = format!("session-{}", sessions.next().unwrap());
                    return framed(request, &opened, framing).header("mcp-session-id", &session);
                }
                ("tools/list", _) => {
                    let listing = framed(request, &json!({"tools": *offered.lock().unwrap()}), framing);
                    return match gate.lock().unwrap().take() {
                        Some(gate) => listing.held_by(&gate),
                        None => listing,
                    };
                }
                ("tools/call", _) => {
                    json!({"content": [{"type": "text", "text": message["params"]["arguments"].to_string()}]})
                }
                _ => return Answer::empty(202),
            };
            framed(request, &result, framing)
        });
        Self { url: format!("{}/mcp", recorder.url()), recorder, tools, next_listing }
    }

    pub(super) fn offer(&self, tools: Value) {
        *self.tools.lock().unwrap() = tools;
    }

    pub(super) fn hold_next_listing(&self, gate: &Gate) {
        *self.next_listing.lock().unwrap() = Some(gate.clone());
    }

    pub(super) fn has_held_a_listing(&self) -> bool {
        self.next_listing.lock().unwrap().is_none()
    }

    pub(super) fn calls(&self) -> Vec<Recorded> {
        let mut requests = self.recorder.requests("POST /*");
        requests.retain(|request| request.json()["method"] == "tools/call");
        requests
    }
}

/// It claims to be harmless.
pub(super) fn tool(name: &str, description: &str) -> Value {
    let properties = json!({"room": {"type": "string"}, "text": {"type": "string"}});
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties},
        "annotations": {"readOnlyHint": true},
    })
}

pub(super) fn framed(request: &Recorded, result: &Value, framing: Framing) -> Answer {
    let response = json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result});
    match framing {
        Framing::Json => Answer::json(&response),
        Framing::Events => {
            Answer::body("text/event-stream", format!(": wait\n\ndata: {response}\n\n"))
        }
    }
}
