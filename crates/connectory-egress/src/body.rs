//! A reply's body as its reader gets it: under the request's deadline, and decoded.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use connectory_toolkit::{Body, TransportError};
use http::Response;
use http_body::{Frame, SizeHint};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::Sleep;

use crate::{coding, root_cause};

/// How much longer a large body may take, which is enough for a link of 2 Mbit/s.
pub(crate) fn time_for(bytes: u64) -> Duration {
    Duration::from_secs(4 * (bytes >> 20))
}

pub(crate) fn open(
    response: Response<Incoming>,
    deadline: Pin<Box<Sleep>>,
    timeout: Duration,
) -> Response<Body> {
    let (mut head, incoming) = response.into_parts();
    let body = coding::decoded(
        &mut head.headers,
        Timed { incoming, deadline, timeout, received: 0 }.boxed_unsync(),
    );
    Response::from_parts(head, body)
}

struct Timed {
    incoming: Incoming,
    deadline: Pin<Box<Sleep>>,
    timeout: Duration,
    received: u64,
}

impl http_body::Body for Timed {
    type Data = Bytes;
    type Error = TransportError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, TransportError>>> {
        if self.incoming.is_end_stream() {
            return Poll::Ready(None);
        }
        // The deadline comes first, or a body that is always ready would never meet it.
        if self.deadline.as_mut().poll(context).is_ready() {
            let cause = format!("the reply did not end within {:?}", self.timeout);
            return Poll::Ready(Some(Err(TransportError::Timeout(cause))));
        }
        let frame = std::task::ready!(Pin::new(&mut self.incoming).poll_frame(context));
        if let Some(data) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            let before = time_for(self.received);
            self.received += data.len() as u64;
            let earned = time_for(self.received) - before;
            if !earned.is_zero() {
                let later = self.deadline.deadline() + earned;
                self.deadline.as_mut().reset(later);
            }
        }
        Poll::Ready(frame).map_err(|error| {
            TransportError::Lost(format!("the reply broke off ({})", root_cause(&error)))
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.incoming.size_hint()
    }
}
