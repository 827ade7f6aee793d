//! A reply's body as its reader gets it: under the request's deadline, and not compressed.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::{Buf, Bytes};
use connectory_toolkit::{Body, TransportError};
use flate2::{Decompress, FlushDecompress, Status};
use futures_util::stream;
use http::{Response, header};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use tokio::time::Sleep;

use super::root_cause;

const CHUNK_BYTES: usize = 32 * 1024;
const MOST_INFLATED_MIB: usize = 512;
const WINDOW_BITS: u8 = 15;

pub(super) fn open(
    response: Response<Incoming>,
    deadline: Pin<Box<Sleep>>,
    timeout: Duration,
) -> Response<Body> {
    let (mut head, incoming) = response.into_parts();
    let body = Timed { incoming, deadline, timeout }.boxed_unsync();
    let is_gzip = head.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| {
        [&b"gzip"[..], b"x-gzip"].iter().any(|name| coding.as_bytes().eq_ignore_ascii_case(name))
    });
    if !is_gzip {
        return Response::from_parts(head, body);
    }
    head.headers.remove(header::CONTENT_ENCODING);
    head.headers.remove(header::CONTENT_LENGTH);
    let gunzip = Gunzip { body, input: Bytes::new(), member: None, inflated: 0 };
    let frames = stream::try_unfold(gunzip, |mut gunzip| async {
        Ok(gunzip.next().await?.map(|chunk| (Frame::data(chunk), gunzip)))
    });
    Response::from_parts(head, StreamBody::new(frames).boxed_unsync())
}

struct Timed {
    incoming: Incoming,
    deadline: Pin<Box<Sleep>>,
    timeout: Duration,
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
        Pin::new(&mut self.incoming).poll_frame(context).map_err(|error| {
            TransportError::Lost(format!("the reply broke off ({})", root_cause(&error)))
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.incoming.size_hint()
    }
}

/// Inflates only as much as is read, however well the reply is compressed.
struct Gunzip {
    body: Body,
    input: Bytes,
    /// A gzip stream is a series of members. `None` between them.
    member: Option<Decompress>,
    inflated: usize,
}

impl Gunzip {
    async fn next(&mut self) -> Result<Option<Bytes>, TransportError> {
        let lost = |cause: &str| TransportError::Lost(format!("the reply's gzip data {cause}"));
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        while chunk.is_empty() {
            if self.input.is_empty() {
                match self.body.frame().await {
                    Some(frame) => self.input = frame?.into_data().unwrap_or_default(),
                    None if self.member.is_some() => return Err(lost("stops short")),
                    None => return Ok(None),
                }
                continue;
            }
            let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
            let before = member.total_in();
            let status = member
                .decompress_vec(&self.input, &mut chunk, FlushDecompress::None)
                .map_err(|_| lost("is corrupt"))?;
            self.input.advance((member.total_in() - before) as usize);
            if status == Status::StreamEnd {
                self.member = None;
            }
            tokio::task::consume_budget().await;
        }
        self.inflated += chunk.len();
        if self.inflated > MOST_INFLATED_MIB << 20 {
            return Err(lost(&format!("inflates to more than {MOST_INFLATED_MIB} MiB")));
        }
        Ok(Some(chunk.into()))
    }
}
