//! Counting an upstream's replies against the share of the key that asked for them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use connectory_toolkit::{Body, Dialer, Meter, Request, ToolError, Transport, TransportError};
use futures_util::{StreamExt, stream};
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
    meter: OnceLock<Arc<ReplyMeter>>,
}

struct ReplyMeter {
    reservation: Reservation,
    has_refused: AtomicBool,
}

impl Meter for ReplyMeter {
    fn count(&self, before: usize, after: usize) -> bool {
        if after > LARGEST_LIGHT_REPLY {
            turn_heavy();
        }
        let has_room = self.reservation.grow(after.saturating_sub(before) * REPLY_WEIGHT).is_ok();
        self.has_refused.fetch_or(!has_room, Relaxed);
        has_room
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

    fn reply_meter(&self) -> Arc<ReplyMeter> {
        let new = || ReplyMeter { reservation: self.share.charge(0), has_refused: false.into() };
        self.meter.get_or_init(|| Arc::new(new())).clone()
    }

    fn metered(&self, body: Body) -> Body {
        let most = self.most_read;
        match body.size_hint().exact().and_then(|it| usize::try_from(it).ok()) {
            Some(..=SMALL_REPLY) => body,
            Some(bytes) if self.reply_meter().count(0, bytes.min(most)) => body,
            Some(_) => StreamBody::new(stream::iter([Err(no_room())])).boxed_unsync(),
            None => {
                let (meter, mut read) = (self.reply_meter(), 0);
                let frames = BodyStream::new(body).map(move |frame| {
                    let (frame, before) = (frame?, read.max(SMALL_REPLY));
                    read = most.min(read + frame.data_ref().map_or(0, bytes::Bytes::len));
                    (read <= before || meter.count(before, read))
                        .then_some(frame)
                        .ok_or_else(no_room)
                });
                BodyExt::boxed_unsync(StreamBody::new(frames))
            }
        }
    }
}

fn no_room() -> TransportError {
    TransportError::Lost("the key's share of memory has no room for the reply".into())
}

#[async_trait]
impl<T: Transport> Transport for MeteredTransport<'_, T> {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        Ok(self.inner.send(request).await?.map(|body| self.metered(body)))
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        self.inner.dialer()
    }

    fn meter(&self) -> Option<Arc<dyn Meter>> {
        Some(self.reply_meter())
    }
}
