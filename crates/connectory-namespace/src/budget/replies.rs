//! Counting an upstream's replies against the share of the key that asked for them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use connectory_toolkit::{Body, Dialer, Request, ToolError, Transport, TransportError};
use futures_util::{TryStreamExt, stream};
use http::Response;
use http_body::Body as _;
use http_body_util::{BodyExt, BodyStream, StreamBody};

use super::heavy::turn_heavy;
use super::{CALL_BYTES, OverBudget, Reservation, Share};

/// A reply is held as it came, as it is shaped, and as it is escaped.
const REPLY_WEIGHT: usize = 3;
/// This much is covered by what every call is charged.
const SMALL_REPLY: usize = CALL_BYTES / 4;
/// Shaping more than this takes milliseconds.
const LARGEST_LIGHT_REPLY: usize = 1 << 20;

pub(crate) struct MeteredTransport<'a, T> {
    inner: T,
    share: &'a Share,
    /// No more of a reply than this is kept in memory.
    most_read: usize,
    /// Made for the first reply that may be large, and kept until the call has its result.
    meter: OnceLock<Arc<Meter>>,
}

struct Meter {
    reservation: Reservation,
    has_refused: AtomicBool,
}

impl Meter {
    /// Counts a reply that has grown from `before` bytes to `after`.
    async fn count(&self, before: usize, after: usize) -> Result<(), TransportError> {
        if after > LARGEST_LIGHT_REPLY {
            turn_heavy().await;
        }
        self.reservation.grow(after.saturating_sub(before) * REPLY_WEIGHT).map_err(|_| {
            self.has_refused.store(true, Relaxed);
            TransportError::Lost("the key's share of memory has no room for the reply".into())
        })
    }
}

impl<'a, T> MeteredTransport<'a, T> {
    pub(crate) fn new(inner: T, share: &'a Share, most_read: usize) -> Self {
        // Whatever a connection's limits allow must fit while the key does nothing else.
        let most_read = most_read.min(share.0.total.limit / 2 / REPLY_WEIGHT);
        Self { inner, share, most_read, meter: OnceLock::new() }
    }

    /// The true reason for a read's failure, if its reply found no room.
    pub(crate) fn refusal(&self) -> Option<ToolError> {
        let meter = self.meter.get().filter(|meter| meter.has_refused.load(Relaxed))?;
        Some(OverBudget(meter.reservation.share.0.total.limit).into())
    }

    async fn metered(&self, body: Body, announced: Option<usize>) -> Body {
        let new = || Meter { reservation: self.share.charge(0), has_refused: false.into() };
        let (meter, most) = (self.meter.get_or_init(|| Arc::new(new())).clone(), self.most_read);
        if let Some(bytes) = announced {
            return match meter.count(0, bytes.min(most)).await {
                Ok(()) => body,
                Err(refusal) => StreamBody::new(stream::iter([Err(refusal)])).boxed_unsync(),
            };
        }
        let mut read = 0;
        let frames = BodyStream::new(body).and_then(move |frame| {
            let (meter, before) = (meter.clone(), read.max(SMALL_REPLY));
            read = most.min(read + frame.data_ref().map_or(0, bytes::Bytes::len));
            async move {
                if read > before {
                    meter.count(before, read).await?;
                }
                Ok(frame)
            }
        });
        BodyExt::boxed_unsync(StreamBody::new(frames))
    }
}

#[async_trait]
impl<T: Transport> Transport for MeteredTransport<'_, T> {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        let response = self.inner.send(request).await?;
        let announced = response.body().size_hint().exact().and_then(|it| it.try_into().ok());
        if announced.is_some_and(|bytes| bytes <= SMALL_REPLY) {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, Box::pin(self.metered(body, announced)).await))
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        self.inner.dialer()
    }
}
