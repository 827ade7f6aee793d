//! Streamable HTTP in front of the programs, for the revisions of MCP that have sessions.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use connectory_mcp::{Revision, code, header::SESSION_ID};
use connectory_toolkit::unknown;
use futures_util::{StreamExt, stream};
use http::header::{ALLOW, AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::message::{self, Envelope};
use crate::session::{Event, Exchange, NotSent};
use crate::sessions::Sessions;
use crate::{Entry, HostError, Limits, launch};

const BODY_WITHIN: Duration = Duration::from_secs(60);
const LARGEST_HEAD: usize = 64 * 1024;
const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);

type Answer = Response<UnsyncBoxBody<Bytes, Infallible>>;

pub struct Host {
    entries: IndexMap<String, Entry>,
    /// Digests are compared, so that the time taken says nothing of the token.
    token_digest: [u8; 32],
    sessions: Sessions,
    limits: Limits,
}

pub(crate) struct Refusal {
    status: StatusCode,
    message: String,
}

impl Host {
    /// Each program's private home is made in `homes`.
    pub fn new(
        entries: IndexMap<String, Entry>,
        token: &str,
        homes: &Path,
        limits: Limits,
    ) -> Result<Self, HostError> {
        launch::check_confinement()?;
        let folder = std::fs::create_dir_all(homes).and_then(|()| homes.canonicalize());
        let folder =
            folder.map_err(|cause| HostError::Homes { folder: homes.to_owned(), cause })?;
        let token_digest = Sha256::digest(token).into();
        Ok(Self { entries, token_digest, sessions: Sessions::new(folder, limits), limits })
    }

    /// Serves until `stop`, then ends every program. It needs a runtime whose threads last.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let host = Arc::new(self);
        tokio::select! {
            () = host.accept(listener) => {}
            () = stop => host.sessions.end_all().await,
        }
    }

    async fn accept(self: &Arc<Self>, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(ACCEPT_AGAIN_AFTER).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let host = self.clone();
            let service = service_fn(move |request| {
                let host = host.clone();
                async move {
                    Ok::<_, Infallible>(
                        host.answer(request).await.unwrap_or_else(Refusal::into_answer),
                    )
                }
            });
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new()).max_buf_size(LARGEST_HEAD);
            tokio::spawn(server.serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Answer, Refusal> {
        let (head, body) = request.into_parts();
        self.check_token(&head.headers)?;
        let path = percent_decode_str(head.uri.path()).decode_utf8_lossy();
        let name =
            path.strip_prefix('/').and_then(|rest| rest.strip_suffix("/mcp")).unwrap_or(&path);
        let entry = self.entries.get(name).ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, unknown("entry", name, self.entries.keys()))
        })?;
        let session = || {
            let id = head.headers.get(SESSION_ID).ok_or_else(|| {
                Refusal::new(
                    StatusCode::BAD_REQUEST,
                    "This host needs a session, so begin with `initialize`.",
                )
            })?;
            self.sessions
                .find(name, id.to_str().unwrap_or_default())
                .ok_or(Refusal::from(NotSent::Ended))
        };
        match head.method {
            Method::POST => {}
            Method::DELETE => {
                session()?.end();
                return Ok(whole(StatusCode::NO_CONTENT, Bytes::new()));
            }
            _ => return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Use POST or DELETE.")),
        }

        let json = self.receive(body).await?;
        let envelope = Envelope::read(&json).ok_or_else(|| {
            Refusal::new(StatusCode::BAD_REQUEST, "The body is not one JSON-RPC message.")
        })?;
        match (&envelope.id, envelope.method.as_deref()) {
            (Some(id), Some("initialize")) => {
                let (session_id, session) = self.sessions.open(name, entry, &head.headers)?;
                let exchange = session.ask(id, &envelope, &json).await?;
                let (mut answer, is_open) = opening(exchange).await;
                if is_open {
                    answer
                        .headers_mut()
                        .extend(session_id.parse().ok().map(|id: HeaderValue| (SESSION_ID, id)));
                } else {
                    session.end();
                }
                Ok(answer)
            }
            (Some(id), Some(_)) => Ok(relay(session()?.ask(id, &envelope, &json).await?).await),
            _ => {
                session()?.tell(&json).await?;
                Ok(whole(StatusCode::ACCEPTED, Bytes::new()))
            }
        }
    }

    fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if token.is_some_and(|(_, token)| Sha256::digest(token.trim())[..] == self.token_digest) {
            return Ok(());
        }
        Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            "Send the host's token, as `Authorization: Bearer TOKEN`.",
        ))
    }

    async fn receive(&self, body: Incoming) -> Result<Bytes, Refusal> {
        let limit = self.limits.line_bytes;
        let received = timeout(BODY_WITHIN, Limited::new(body, limit).collect()).await;
        let slow =
            |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.");
        let large = |_| {
            Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("A message is at most {limit} bytes."),
            )
        };
        Ok(received.map_err(slow)?.map_err(large)?.to_bytes())
    }
}

/// The answer to `initialize`, and whether it is a yes.
async fn opening(mut exchange: Exchange) -> (Answer, bool) {
    while let Some(event) = exchange.events.recv().await {
        let Event::Answer(json) = event else { continue };
        let mut answer: Value = serde_json::from_slice(&json).unwrap_or_default();
        let revision = answer.pointer_mut("/result/protocolVersion");
        let is_open = revision.is_some();
        if let Some(revision) = revision
            && let Some(spoken) = revision.as_str().and_then(Revision::of_server)
        {
            *revision = spoken.as_str().into();
        }
        return (whole(StatusCode::OK, answer.to_string().into()), is_open);
    }
    (lost(), false)
}

/// Plain JSON if the answer comes first, and otherwise a stream of events that ends with it.
async fn relay(mut exchange: Exchange) -> Answer {
    let first = match exchange.events.recv().await {
        Some(Event::Answer(json)) => return whole(StatusCode::OK, json),
        Some(aside) => aside,
        None => return lost(),
    };
    let rest = stream::unfold(exchange, async |mut exchange| {
        Some((exchange.events.recv().await?, exchange))
    });
    let frames =
        stream::iter([first]).chain(rest).map(|(Event::Aside(json) | Event::Answer(json))| {
            Ok(Frame::data([b"data: ", &message::as_line(&json)[..], b"\n"].concat().into()))
        });
    let mut answer = Response::new(StreamBody::new(frames).boxed_unsync());
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    answer
}

fn lost() -> Answer {
    whole(
        StatusCode::OK,
        message::error(&Value::Null, code::INTERRUPTED, "The program gave no answer."),
    )
}

fn whole(status: StatusCode, json: Bytes) -> Answer {
    let mut answer = Response::new(Full::new(json).boxed_unsync());
    *answer.status_mut() = status;
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    answer
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    fn into_answer(self) -> Answer {
        let mut answer =
            whole(self.status, message::error(&Value::Null, code::INVALID_REQUEST, &self.message));
        answer.headers_mut().extend(match self.status {
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::METHOD_NOT_ALLOWED => {
                Some((ALLOW, HeaderValue::from_static("POST, DELETE")))
            }
            _ => None,
        });
        answer
    }
}

impl From<NotSent> for Refusal {
    fn from(reason: NotSent) -> Self {
        match reason {
            NotSent::Ended => Self::new(StatusCode::NOT_FOUND, "This session has ended."),
            NotSent::RepeatedId => {
                Self::new(StatusCode::CONFLICT, "A request with this id is in flight.")
            }
        }
    }
}
