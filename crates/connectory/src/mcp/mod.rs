//! The MCP endpoint: Streamable HTTP in every revision, with no state kept per client.
//!
//! Whatever must outlast a request travels with the client, sealed, so any replica can take any request.
//! The price is that the server can tell a client nothing between its requests.

pub(crate) mod client_config;
mod cors;
mod elicitation;
mod progress;
mod question;
mod result;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use connectory_mcp::header::SESSION_ID;
use connectory_mcp::server::{Call, Opening, Post, Request, Response, refusal};
use connectory_mcp::{Implementation, Revision};
use connectory_namespace::waiting::new_session_name;
use connectory_namespace::{CallError, Caller, Error, Interaction, Namespace, Server, ServerName};
use connectory_toolkit::{Progress, Reply, Round, ToolError};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use hyper::body::Incoming;
use tokio::sync::mpsc::Sender;

pub(crate) use self::result::{failure, success};
use crate::authorize::challenge;
use crate::body::{charge_response, charge_while_held, read_call};
use crate::request::{Site, bearer, bearer_token, status_of};

/// A body can take minutes, in which the key or the connection may change.
const ADMISSION_HOLDS_FOR: Duration = Duration::from_micros(500);
const US: Implementation<'_> =
    Implementation { name: "connectory", version: env!("CARGO_PKG_VERSION") };

/// A POST whose caller may use its server.
#[derive(Clone, Copy)]
struct Admitted<'a> {
    namespace: &'a Namespace,
    name: &'a ServerName,
    headers: &'a HeaderMap,
    caller: &'a Caller,
    server: &'a Arc<Server>,
    progress: Option<&'a Sender<Progress>>,
}

pub(crate) async fn answer(
    namespace: &Namespace,
    site: &Site,
    name: &ServerName,
    request: http::Request<Incoming>,
) -> http::Response<Body> {
    let (head, body) = request.into_parts();
    let mut response = if site.is_own_origin(&head.headers) {
        answer_request(namespace, name, &head, body).await
    } else {
        Box::pin(cors::answer(namespace, name, &head, body)).await
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        let challenge =
            challenge(namespace, head.uri.path(), bearer_token(&head.headers).is_some());
        response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}

async fn answer_request(
    namespace: &Namespace,
    name: &ServerName,
    head: &Parts,
    body: Incoming,
) -> http::Response<Body> {
    let headers = &head.headers;
    let (arrived, mut admission) = (Instant::now(), admit(namespace, name, headers).await);
    let share = match &admission {
        Ok((caller, _)) => namespace.share(caller),
        Err(error) => return refused(error).map(Body::new),
    };
    if head.method != Method::POST {
        let mut response = refusal(StatusCode::METHOD_NOT_ALLOWED, "This server takes only POST.");
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
        return response.map(Body::new);
    }
    let body = match read_call(body, share).await {
        Ok(body) => body,
        Err((status, message)) => return refusal(status, &message).map(Body::new),
    };
    if arrived.elapsed() > ADMISSION_HOLDS_FOR {
        admission = Box::pin(admit(namespace, name, headers)).await;
    }
    let (caller, server) = match admission {
        Ok(admitted) => admitted,
        Err(error) => return refused(&error).map(Body::new),
    };
    let (caller, server) = (&caller, &server);
    let admitted = Admitted { namespace, name, headers, caller, server, progress: None };
    let post = Post::read(headers, &body);
    if let Some(token) = post.progress_token(headers).filter(|_| server.is_interactive()) {
        return Box::pin(progress::answer(admitted, body.clone(), token)).await;
    }
    let mut response = if post.is_batch() {
        Box::pin(post.answer(|request| admitted.answer_in_batch(request))).await
    } else {
        post.answer(|request| admitted.answer(request)).await
    };
    charge_response(&mut response, namespace.share(caller));
    response.map(Body::new)
}

async fn admit(
    namespace: &Namespace,
    name: &ServerName,
    headers: &HeaderMap,
) -> Result<(Caller, Arc<Server>), Error> {
    let caller = bearer(namespace, headers).await?;
    if !caller.is_agent() {
        let message = "This is an api key or an app's key, which must not be given to an agent. \
                       Make an agent key with `connectory key create`, or an end user's token.";
        return Err(Error::Forbidden(message.into()));
    }
    let server = namespace.server(&caller, name).await?;
    Ok((caller, server))
}

impl Admitted<'_> {
    async fn answer(&self, request: Request<'_>) -> Response {
        match request {
            Request::Open(opening) => self.open(&opening),
            Request::List(listing) => listing.answer(self.server.listing()),
            Request::Call(call) => match call.retry() {
                None => self.conclude(&call, self.run(&call, self.round(&call, None)).await),
                Some(retry) => Box::pin(self.resume(&call, retry)).await,
            },
        }
    }

    /// The result waits in memory for the rest of its batch.
    async fn answer_in_batch(&self, request: Request<'_>) -> Response {
        let mut response = self.answer(request).await;
        charge_while_held(&mut response, self.namespace.share(self.caller));
        response
    }

    /// Nothing is kept under a session's id. The conformance suite of 2025-11-25 expects one.
    fn open(&self, opening: &Opening<'_>) -> Response {
        let mut response = opening.answer(US, self.server.description());
        if opening.revision() == Revision::V2025_11_25 {
            let id = new_session_name().try_into().expect("a session's name is ASCII");
            response.headers_mut().insert(SESSION_ID, id);
        }
        response
    }

    fn run(
        &self,
        call: &Call<'_>,
        round: Option<Box<Round>>,
    ) -> impl Future<Output = Result<Reply, CallError>> {
        let Self { namespace, caller, server, progress, .. } = *self;
        if let Some(traceparent) = call.traceparent() {
            connectory_namespace::telemetry::continue_trace(&traceparent);
        }
        let arguments = Some(call.arguments().get());
        let interaction = Interaction { progress: progress.cloned(), round };
        namespace.call_tool_interactively(caller, server, call.name(), arguments, interaction)
    }

    fn conclude(&self, call: &Call<'_>, outcome: Result<Reply, CallError>) -> Response {
        match outcome {
            Ok(Reply { question: Some(question), .. }) => self.ask(call, &question),
            Ok(reply) => call.answer(&success(&reply)),
            Err(CallError::Failed(ToolError { missing_capability: Some(capability), .. })) => {
                call.missing_capability(capability.as_str())
            }
            Err(CallError::Failed(error)) => {
                self.elicit_for(call, &error).unwrap_or_else(|| call.answer(&failure(&error)))
            }
            Err(CallError::UnknownTool(message)) => call.unknown_tool(&message),
        }
    }
}

fn refused(error: &Error) -> Response {
    refusal(status_of(error), &error.to_string())
}
