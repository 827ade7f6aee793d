//! One request to a remote server, followed through to its answer.

use std::time::Duration;

use bytes::Bytes;
use connectory_mcp::client::{Incoming, Method, Outgoing, ReplyReader, RpcError, Session};
use connectory_mcp::{Revision, code};
use connectory_toolkit::{
    Answer, Body, Capability, Effect, ErrorCode, Exchange, ProgressSink, Round, ToolError,
    Upstream, asked_wait, failure_code, receive,
};
use http::{HeaderMap, Response, StatusCode};
use http_body_util::BodyExt;
use serde_json::value::RawValue;

use super::challenge::bearer_parameter;
use super::{CLIENT, LONGEST_QUOTE, Server, moved_to, one_line, partial, quote};

/// How often a server may interrupt one answer with a request of its own, or by closing the stream.
const MAX_INTERRUPTIONS: usize = 100;
const DRAIN_TIME: Duration = Duration::from_secs(1);
const DRAIN_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Conversation<'a> {
    pub server: &'a Server,
    pub upstream: &'a Upstream<'a>,
    pub effect: Effect,
    pub max_bytes: usize,
    /// Whether the start of a result that passes `max_bytes` is better than none.
    pub takes_start: bool,
    pub progress: Option<ProgressSink<'a>>,
    pub round: Option<&'a Round>,
}

pub(super) struct Answered {
    pub headers: HeaderMap,
    pub result: Box<RawValue>,
    /// The size of the whole reply.
    pub bytes: usize,
    pub revision: Option<Revision>,
    /// The reply passed its limit, and `result` is what could be saved of it.
    pub stops_short: bool,
}

pub(super) enum Failure {
    /// The server turned the request away with an HTTP status.
    Status(Box<Response<Bytes>>),
    Rpc(RpcError),
    /// The server took the request, and its reply holds no answer, for this reason.
    Unanswered(String),
    /// No reply came, or only part of one.
    Transport(ToolError),
}

impl<'a> Conversation<'a> {
    /// For the protocol's own requests, which change nothing.
    pub(super) fn reading(
        server: &'a Server,
        upstream: &'a Upstream<'a>,
        max_bytes: usize,
    ) -> Self {
        Self {
            server,
            upstream,
            effect: Effect::Read,
            max_bytes,
            takes_start: false,
            progress: None,
            round: None,
        }
    }

    pub(super) async fn ask(
        self,
        session: &Session,
        method: Method<'_>,
    ) -> Result<Answered, Failure> {
        let id = self.server.next_id();
        let (head, mut body) = self.send(&session.request(CLIENT, id, method)).await?.into_parts();
        let mut reader = ReplyReader::new(&head.headers, self.max_bytes);
        let aside = Self { effect: Effect::Read, ..self };
        let mut interruptions = 0..MAX_INTERRUPTIONS;
        let too_many = || format!("it interrupted its reply more than {MAX_INTERRUPTIONS} times");
        loop {
            let (messages, ended) = match self.read(&mut body, &mut reader).await {
                Err(Failure::Unanswered(mut too_large)) if self.takes_start => {
                    let start = reader.unfinished().and_then(|message| partial::result(&message));
                    // A write has run, so it must not be asked for again in a smaller form.
                    too_large += if self.effect == Effect::Read { ". Ask for less" } else { "" };
                    let (result, stops_short) = start.ok_or(Failure::Unanswered(too_large))?;
                    let (headers, revision) = (head.headers, session.revision());
                    let bytes = reader.received();
                    return Ok(Answered { headers, result, bytes, revision, stops_short });
                }
                read => read?,
            };
            for message in messages {
                let Some(incoming) = Incoming::read(&message) else { continue };
                let is_answer = incoming.answers(id);
                match incoming {
                    Incoming::Result { result, .. } if is_answer => {
                        if !ended {
                            drain(body);
                        }
                        let (result, bytes) = (result.to_owned(), reader.received());
                        let (headers, revision) = (head.headers, session.revision());
                        return Ok(Answered {
                            headers,
                            result,
                            bytes,
                            revision,
                            stops_short: false,
                        });
                    }
                    Incoming::Error { error, .. } if is_answer => return Err(Failure::Rpc(error)),
                    Incoming::Request { id, method } => {
                        interruptions.next().ok_or_else(|| Failure::Unanswered(too_many()))?;
                        // Whether the server took this shows in how the stream goes on.
                        aside.send(&session.answer(id, &method)).await.ok();
                    }
                    Incoming::Progress(report) => {
                        if let Some(progress) = self.progress
                            && let Ok(report) = serde_json::from_str(report.get())
                        {
                            progress(report);
                        }
                    }
                    _ => {}
                }
            }
            if ended {
                let cut =
                    || Failure::Unanswered("its reply ended without a JSON-RPC response".into());
                let resumption = reader.resume().ok_or_else(cut)?;
                interruptions.next().ok_or_else(|| Failure::Unanswered(too_many()))?;
                tokio::time::sleep(resumption.pause).await;
                // However this fails, the request itself has been taken.
                body =
                    aside.send(&session.resume(&resumption)).await.map_err(|_| cut())?.into_body();
            }
        }
    }

    pub(super) async fn send(self, outgoing: &Outgoing) -> Result<Response<Body>, Failure> {
        let build = |credential: &_| self.server.address(outgoing.clone(), credential);
        match self.upstream.send(Exchange::new(self.effect), build).await {
            Ok(Answer::Success(response)) if response.status().is_success() => Ok(response),
            Ok(Answer::Success(moved)) => Err(Failure::Status(moved.map(|_| Bytes::new()).into())),
            Ok(Answer::Failure(response)) => Err(Failure::Status(response.into())),
            Err(error) => Err(Failure::Transport(error)),
        }
    }

    /// The messages that the next part of `body` completes, and whether it was the last.
    async fn read(
        self,
        body: &mut Body,
        reader: &mut ReplyReader,
    ) -> Result<(Vec<String>, bool), Failure> {
        let Some(frame) = body.frame().await else {
            return Ok((Vec::from_iter(reader.finish()), true));
        };
        let frame =
            frame.map_err(|error| Failure::Transport(Exchange::new(self.effect).failed(error)))?;
        let messages = reader.push(&frame.into_data().unwrap_or_default());
        Ok((messages.map_err(|too_large| Failure::Unanswered(too_large.to_string()))?, false))
    }
}

impl Failure {
    /// Whether the server declined the request for its form, and so did not run it.
    pub(super) fn is_rejection(&self) -> bool {
        matches!(self, Self::Status(response) if matches!(response.status().as_u16(), 400 | 404))
    }

    /// Whether a new session would fare better.
    pub(super) fn outlived(&self, session: &Session) -> bool {
        let Self::Status(response) = self else { return false };
        match response.status() {
            StatusCode::NOT_FOUND => session.has_id(),
            StatusCode::BAD_REQUEST => {
                // Servers that follow the official SDKs' examples say 400 for an unknown session.
                let words = String::from_utf8_lossy(response.body()).to_lowercase();
                (session.has_id()
                    && ["session id", "not initialized"].iter().any(|w| words.contains(w)))
                    || rpc_error(response).is_some_and(|e| e.code == code::UNSUPPORTED_VERSION)
            }
            _ => false,
        }
    }

    /// Whether a server might answer so merely for not knowing the request's revision.
    pub(super) fn allows_fallback(&self) -> bool {
        match self {
            Self::Status(response) => !matches!(response.status().as_u16(), 401 | 429 | 502..=504),
            Self::Rpc(_) | Self::Unanswered(_) => true,
            Self::Transport(_) => false,
        }
    }

    /// What the server refused for want of, if the agent could declare it and has not.
    pub(super) fn missing_capability(&self, round: &Round) -> Option<Capability> {
        let error = match self {
            Self::Rpc(error) => error.clone(),
            Self::Status(response) => rpc_error(response)?,
            Self::Unanswered(_) | Self::Transport(_) => return None,
        };
        error.missing_capabilities().filter_map(Capability::named).find(|it| !round.offers(*it))
    }

    /// What a manager can do about the challenge that came with a refusal.
    pub(super) fn advice(&self, is_anonymous: bool) -> Option<String> {
        let Self::Status(response) = self else { return None };
        let parameter = |name| bearer_parameter(response.headers(), name);
        if is_anonymous && response.status() == StatusCode::UNAUTHORIZED {
            let advice = "It wants a credential, though it lists its tools to anyone. A manager must \
                          set the connection's `auth.kind`, to `oauth2` if the server has OAuth.";
            return Some(advice.to_owned());
        }
        let scope = parameter("scope")
            .filter(|_| parameter("error").as_deref() == Some("insufficient_scope"))?;
        Some(format!(
            "It needs the scope `{}`, which a manager must add to the connection's `auth.scopes`.",
            quote(&scope)
        ))
    }

    /// What this means for a request with that effect.
    pub(super) fn into_error(self, effect: Effect) -> ToolError {
        match self {
            Self::Transport(error) => error,
            Self::Rpc(error) if error.code == code::INTERRUPTED => {
                Self::Unanswered(one_line(error.message.trim_end_matches('.'))).into_error(effect)
            }
            Self::Rpc(error) => ToolError::upstream(format!(
                "The MCP server refused: {}",
                one_line(&error.to_string())
            ))
            .cut_at(LONGEST_QUOTE),
            Self::Unanswered(reason) if effect == Effect::Read => {
                ToolError::upstream(format!("The MCP server gave no usable answer: {reason}."))
            }
            Self::Unanswered(reason) => ToolError::outcome_unknown(format_args!(
                "the MCP server gave no usable answer ({reason})"
            )),
            Self::Status(response) => status_error(&response, effect),
        }
    }
}

/// A stream usually ends just after its answer, and only then can its connection be used again.
fn drain(body: Body) {
    tokio::spawn(tokio::time::timeout(DRAIN_TIME, receive(body, DRAIN_BYTES)));
}

fn rpc_error(response: &Response<Bytes>) -> Option<RpcError> {
    match Incoming::read(str::from_utf8(response.body()).ok()?)? {
        Incoming::Error { error, .. } => Some(error),
        _ => None,
    }
}

fn status_error(response: &Response<Bytes>, effect: Effect) -> ToolError {
    let status = response.status();
    let code = match failure_code(status, response.headers(), effect) {
        // It is the endpoint that was not found, not something that the agent asked for.
        Ok(ErrorCode::NotFound) => ErrorCode::UpstreamError,
        Ok(code) => code,
        Err(unknown) => return unknown,
    };
    let detail = match (rpc_error(response), moved_to(status, response.headers())) {
        (Some(error), _) => one_line(&error.to_string()),
        (None, Some(place)) => {
            format!("If it has moved to {place}, a manager must make that the `base_url`.")
        }
        _ if matches!(status.as_u16(), 404 | 405) => {
            "A manager should check that `base_url` is its Streamable HTTP endpoint.".to_owned()
        }
        _ => one_line(&String::from_utf8_lossy(response.body())),
    };
    ToolError::new(code, format!("The MCP server answered {status}. {detail}").trim_end())
        .cut_at(LONGEST_QUOTE)
        .with_retry_after(asked_wait(response.headers()))
}
