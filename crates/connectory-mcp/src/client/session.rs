//! What a client has agreed with a server, and the requests that follow from it.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Incoming, Mirrored, Outgoing, Resumption};
use crate::json::{self, Writer};
use crate::message::{Envelope, method};
use crate::{Implementation, Revision, code, header};

/// The default is a session that has not been opened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Session {
    revision: Option<Revision>,
    id: Option<HeaderValue>,
}

#[derive(Clone, Copy, Debug)]
pub enum Method<'a> {
    Discover,
    Initialize,
    ListTools {
        cursor: Option<&'a str>,
    },
    CallTool {
        name: &'a str,
        arguments: &'a Map<String, Value>,
        mirrored: &'a Mirrored,
        wants_progress: bool,
        input: Option<Input<'a>>,
    },
}

/// What a call offers to answer, and its answers to an `input_required` result. A revision with a
/// handshake has no place for it.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub capabilities: &'a Map<String, Value>,
    pub responses: Option<&'a Map<String, Value>>,
    pub state: Option<&'a str>,
}

impl Method<'_> {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Discover => method::DISCOVER,
            Self::Initialize => method::INITIALIZE,
            Self::ListTools { .. } => method::LIST_TOOLS,
            Self::CallTool { .. } => method::CALL_TOOL,
        }
    }
}

impl Session {
    /// The newest revision, which needs no opening.
    pub fn stateless() -> Self {
        Self { revision: Some(Revision::NEWEST), id: None }
    }

    /// `None` until a handshake has settled on a revision that this crate knows.
    pub fn revision(&self) -> Option<Revision> {
        self.revision
    }

    /// Whether the server keeps state for this session, which it may drop at any time.
    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    /// The session that the answer to `initialize` opens. `None` if it names no known revision.
    pub fn opened(headers: &HeaderMap, result: &RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Initialized {
            protocol_version: String,
        }

        let Initialized { protocol_version } = json::object(result.get()).ok()?;
        let revision = Revision::of_server(&protocol_version)?;
        let mut id = headers.get(header::SESSION_ID).cloned();
        id.iter_mut().for_each(|id| id.set_sensitive(true));
        Some(Self { revision: Some(revision), id })
    }

    /// Follows a relayed handshake. Any message but the answer to `initialize` changes nothing.
    pub fn observe(&mut self, headers: &HeaderMap, message: &str) {
        if let Some(Incoming::Result { result, .. }) = Incoming::read(message)
            && let Some(opened) = Self::opened(headers, result)
        {
            *self = opened;
        }
    }

    /// The headers that someone else's message needs. One that is not valid gets the session's,
    /// so that the server can say what is wrong with it.
    pub fn headers_for(&self, message: &str) -> HeaderMap {
        let Ok(envelope) = json::object::<Envelope<'_>>(message) else { return self.headers() };
        let method = envelope.method.and_then(json::string).unwrap_or_default();
        let params = envelope.params().unwrap_or_default();
        let Some(version) = params.meta.and_then(|meta| json::string(meta.version?)) else {
            let opens = method == method::INITIALIZE;
            return if opens { Self::default().headers() } else { self.headers() };
        };
        let mut headers = Self::default().headers();
        headers.insert(header::PROTOCOL_VERSION, header::encode(&version));
        headers.insert(header::METHOD, header::encode(&method));
        if let Some(subject) = params.subject(&method) {
            headers.insert(header::NAME, header::encode(&subject));
        }
        headers
    }

    /// A request from a client that declares no capabilities but those of a call's [`Input`].
    pub fn request(&self, client: Implementation<'_>, id: u64, method: Method<'_>) -> Outgoing {
        let stateless = self.revision.filter(|revision| !revision.has_handshake());
        let mut headers = self.headers();
        let mut out = Writer::for_text(64);
        out.raw(r#"{"jsonrpc":"2.0","id":"#).value(&id);
        out.raw(r#","method":"#).string(method.as_str()).raw(r#","params":{"#);
        let mut capabilities = &Map::new();
        match method {
            Method::Discover | Method::ListTools { cursor: None } => {}
            Method::Initialize => {
                out.member("protocolVersion").string(Revision::NEWEST_WITH_HANDSHAKE.as_str());
                out.member("capabilities").raw("{}").member("clientInfo").value(&client);
            }
            Method::ListTools { cursor: Some(cursor) } => {
                out.member("cursor").string(cursor);
            }
            Method::CallTool { name, arguments, mirrored, input, .. } => {
                out.member("name").string(name).member("arguments").value(arguments);
                if stateless.is_some() {
                    headers.insert(header::NAME, header::encode(name));
                    headers.extend(mirrored.headers(arguments));
                }
                if let Some(input) = input.filter(|_| stateless.is_some()) {
                    capabilities = input.capabilities;
                    if let Some(responses) = input.responses {
                        out.member("inputResponses").value(responses);
                    }
                    if let Some(state) = input.state {
                        out.member("requestState").string(state);
                    }
                }
            }
        }
        let wants_progress = matches!(method, Method::CallTool { wants_progress: true, .. });
        let has_meta = wants_progress || stateless.is_some();
        if has_meta {
            out.member("_meta").raw("{");
        }
        if wants_progress {
            out.member("progressToken").value(&id);
        }
        if let Some(revision) = stateless {
            headers.insert(header::METHOD, HeaderValue::from_static(method.as_str()));
            out.member("io.modelcontextprotocol/protocolVersion").string(revision.as_str());
            out.member("io.modelcontextprotocol/clientInfo").value(&client);
            out.member("io.modelcontextprotocol/clientCapabilities").value(capabilities);
        }
        out.raw(if has_meta { "}}}" } else { "}}" });
        post(headers, out.finish())
    }

    /// The notification that ends the handshake.
    pub fn initialized(&self) -> Outgoing {
        post(self.headers(), r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)
    }

    /// Answers a server's own request as a client without capabilities does. A server that is
    /// left unanswered never finishes the call that it was asking for.
    pub fn answer(&self, id: &RawValue, method: &str) -> Outgoing {
        let mut out = Writer::for_text(0);
        out.raw(r#"{"jsonrpc":"2.0","id":"#).raw(id.get());
        if method == method::PING {
            out.raw(r#","result":{}}"#);
        } else {
            out.raw(r#","error":{"code":"#).value(&code::METHOD_NOT_FOUND);
            out.raw(r#","message":"This client only lists and calls tools."}}"#);
        }
        post(self.headers(), out.finish())
    }

    /// Asks for the rest of a stream that the server closed. It repeats no request.
    pub fn resume(&self, resumption: &Resumption) -> Outgoing {
        let mut request = Outgoing::default();
        *request.headers_mut() = self.headers();
        request.headers_mut().remove(CONTENT_TYPE);
        request.headers_mut().insert("last-event-id", resumption.last_event_id.clone());
        request
    }

    /// `None` for a server that keeps no session.
    pub fn end(&self) -> Option<Outgoing> {
        let mut request = self.id.is_some().then(Outgoing::default)?;
        (*request.method_mut(), *request.headers_mut()) = (http::Method::DELETE, self.headers());
        request.headers_mut().remove(CONTENT_TYPE);
        Some(request)
    }

    fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(8);
        headers.insert(CONTENT_TYPE, header::JSON);
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if let Some(revision) = self.revision.filter(|revision| *revision > Revision::V2025_03_26) {
            headers.insert(header::PROTOCOL_VERSION, HeaderValue::from_static(revision.as_str()));
        }
        if let Some(id) = &self.id {
            headers.insert(header::SESSION_ID, id.clone());
        }
        headers
    }
}

fn post(headers: HeaderMap, body: impl Into<bytes::Bytes>) -> Outgoing {
    let mut request = Outgoing::new(body.into());
    *request.method_mut() = http::Method::POST;
    *request.headers_mut() = headers;
    request
}
