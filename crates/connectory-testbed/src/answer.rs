//! What a [`Recorder`](crate::Recorder) does with a request: a reply, or a fault.

use std::io;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, Response, StatusCode};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::watch;

/// Holds answers back until it is opened.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    async fn opened(&self) {
        self.0.subscribe().wait_for(|open| *open).await.expect("a gate that we hold");
    }
}

#[derive(Clone, Copy, Default)]
enum Delivery {
    #[default]
    Whole,
    Endless,
    Stalled,
    CutShort,
    Dropped,
}

#[derive(Clone, Default)]
#[must_use = "an answer does nothing until a recorder is given it"]
pub struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    delivery: Delivery,
    gate: Option<Gate>,
}

impl Answer {
    /// This status, and no body.
    pub fn empty(status: u16) -> Self {
        Self::default().status(status)
    }

    /// Status 200, unless changed.
    pub fn body(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..Self::default() }.header("content-type", content_type)
    }

    pub fn json(body: &Value) -> Self {
        Self::body("application/json", body.to_string())
    }

    pub fn text(body: &str) -> Self {
        Self::body("text/plain; charset=utf-8", body)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::empty(status).header("location", location)
    }

    /// Reads the whole request, then closes the connection without a word.
    pub fn drop_connection() -> Self {
        Self { delivery: Delivery::Dropped, ..Self::default() }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status: StatusCode::from_u16(status).expect("an HTTP status"), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        let name: HeaderName = name.parse().expect("a header name");
        self.headers.append(name, value.parse().expect("a header value"));
        self
    }

    /// Does nothing, after recording the request, until the gate opens.
    pub fn held_by(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Repeats the body for as long as the client reads.
    pub fn endless(self) -> Self {
        Self { delivery: Delivery::Endless, ..self }
    }

    /// Sends the body, then neither ends the reply nor closes the connection.
    pub fn stalled(self) -> Self {
        Self { delivery: Delivery::Stalled, ..self }
    }

    /// Sends the body, then closes the connection without ending the reply.
    pub fn cut_short(self) -> Self {
        Self { delivery: Delivery::CutShort, ..self }
    }

    /// An error makes hyper close the connection.
    pub(crate) async fn deliver(self) -> io::Result<Response<Body>> {
        if let Some(gate) = &self.gate {
            gate.opened().await;
        }
        let chunks = stream::repeat(self.body.clone()).map(io::Result::Ok);
        let body = match self.delivery {
            Delivery::Whole => Body::from(self.body),
            Delivery::Endless => Body::from_stream(chunks),
            Delivery::Stalled => Body::from_stream(chunks.take(1).chain(stream::pending())),
            Delivery::CutShort => Body::from_stream(chunks.take(1).chain(stream::once(async {
                // Lets hyper flush what came before.
                tokio::task::yield_now().await;
                Err(io::ErrorKind::ConnectionAborted.into())
            }))),
            Delivery::Dropped => return Err(io::ErrorKind::ConnectionAborted.into()),
        };
        let mut response = Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        Ok(response)
    }
}
