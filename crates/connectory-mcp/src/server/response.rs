//! Responses as HTTP carries them: the JSON-RPC envelope, the status and the body.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use http_body::{Frame, SizeHint};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::Writer;
use crate::{Revision, code, header};

pub type Response = http::Response<Body>;

/// A body of known length, in parts, so that responses can share a tool list without copying it.
#[derive(Debug, Default)]
pub struct Body {
    first: Option<Bytes>,
    rest: VecDeque<Bytes>,
}

impl Body {
    pub(super) fn push(&mut self, part: Bytes) {
        match self.first {
            None => self.first = Some(part),
            Some(_) => self.rest.push_back(part),
        }
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Bytes> {
        self.first.iter().chain(&self.rest)
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = self.rest.pop_front();
        Poll::Ready(std::mem::replace(&mut self.first, next).map(|part| Ok(Frame::data(part))))
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.parts().map(|part| part.len() as u64).sum())
    }
}

/// What a response must know of its request.
#[derive(Clone, Copy, Debug)]
pub(super) struct Responder<'a> {
    pub id: &'a RawValue,
    pub revision: Revision,
}

impl Responder<'_> {
    /// Writes up to the first member of a result. The caller ends it with `}}`.
    pub(super) fn begin(self, result_type: &str, text_length: usize) -> Writer {
        let mut out = Writer::for_text(text_length);
        out.raw(r#"{"jsonrpc":"2.0","id":"#).raw(self.id.get()).raw(r#","result":{"#);
        if !self.revision.has_handshake() {
            out.raw(r#""resultType":""#).raw(result_type).raw(r#"","#);
        }
        out
    }

    /// Like [`Self::begin`], for a result that a client could cache. Nothing tells a client of a
    /// change, so none stays fresh; and each is for one caller.
    pub(super) fn begin_cacheable(self) -> Writer {
        let mut out = self.begin(COMPLETE, 0);
        if !self.revision.has_handshake() {
            out.raw(r#""ttlMs":0,"cacheScope":"private","#);
        }
        out
    }

    pub(super) fn empty(self) -> Response {
        let mut out = self.begin(COMPLETE, 0);
        out.raw("}}");
        ok(out)
    }

    pub(super) fn invalid_params(self, message: impl Into<String>) -> Response {
        Fault::new(StatusCode::OK, code::INVALID_PARAMS, message).answer(self.id)
    }
}

pub(super) const COMPLETE: &str = "complete";

/// A JSON-RPC error, with the HTTP status that it travels under.
pub(super) struct Fault {
    status: StatusCode,
    code: i64,
    message: String,
    data: Option<Box<Value>>,
}

impl Fault {
    pub(super) fn new(status: StatusCode, code: i64, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), data: None }
    }

    pub(super) fn bad_request(code: i64, message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }

    pub(super) fn with_data(self, data: Value) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    pub(super) fn answer(self, id: &RawValue) -> Response {
        let mut out = Writer::for_text(self.message.len());
        out.raw(r#"{"jsonrpc":"2.0","id":"#).raw(id.get());
        out.raw(r#","error":{"code":"#).value(&self.code);
        out.raw(r#","message":"#).string(&self.message);
        if let Some(data) = &self.data {
            out.raw(r#","data":"#).value(data);
        }
        out.raw("}}");
        let mut response = ok(out);
        *response.status_mut() = self.status;
        response
    }
}

/// Turns a POST away before its body is read, as for a missing key or a foreign `Origin`.
pub fn refusal(status: StatusCode, message: &str) -> Response {
    let code = if status.is_server_error() { code::INTERNAL_ERROR } else { code::INVALID_REQUEST };
    Fault::new(status, code, message).answer(RawValue::NULL)
}

pub(super) fn ok(json: Writer) -> Response {
    json_response(Body { first: Some(json.finish().into()), rest: VecDeque::new() })
}

/// The answer to a notification, or to a client's own response.
pub(super) fn accepted() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::ACCEPTED;
    response
}

pub(super) fn batch(responses: Vec<Response>) -> Response {
    let mut joined = Body::default();
    for body in responses.into_iter().map(Response::into_body).filter(|body| body.first.is_some()) {
        joined.push(Bytes::from_static(if joined.first.is_none() { b"[" } else { b"," }));
        joined.rest.extend(body.first.into_iter().chain(body.rest));
    }
    if joined.first.is_none() {
        return accepted();
    }
    joined.push(Bytes::from_static(b"]"));
    json_response(joined)
}

fn json_response(body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, header::JSON);
    response
}
