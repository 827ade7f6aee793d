//! What one client's connection is doing, so that one that only takes up room can be closed.
//!
//! The connection notes its progress in atomics, and the listener looks at all of them once a
//! second. That costs a request less than a timer of its own would.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use connectory_namespace::Reservation;
use hyper::body::{Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

/// Longer than load balancers keep an idle connection, so that they close it first.
const IDLE_SECONDS: u32 = 620;
/// For a request's whole head, and for any progress in taking a response.
const STALLED_SECONDS: u32 = 30;

/// hyper's read buffer starts at this size. It grows when a read fills it or a head comes in parts,
/// and never shrinks.
const FIRST_BUFFER: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Activity {
    has_grown: AtomicBool,
    has_begun_head: AtomicBool,
    is_answering: AtomicBool,
    /// The client is not taking what is written to it.
    is_blocked: AtomicBool,
    /// Since the last progress.
    seconds: AtomicU32,
    has_response: AtomicBool,
    /// For a large response, until it has all left.
    response: Mutex<Option<Arc<Reservation>>>,
}

/// From a request's head to the end of its response's body.
pub(super) struct Answering(Arc<Activity>);

pub(super) struct AnswerBody {
    body: Body,
    _answering: Answering,
}

pub(super) struct WatchedStream {
    pub(super) stream: TcpStream,
    pub(super) activity: Arc<Activity>,
    /// Gets a permit when the connection's buffer has grown.
    pub(super) growth: Arc<Semaphore>,
}

impl Activity {
    /// To be called once a second. Says whether the connection has had its time.
    pub(super) fn tick(&self) -> bool {
        let seconds = self.seconds.fetch_add(1, Relaxed);
        if self.is_blocked.load(Relaxed) {
            return seconds >= STALLED_SECONDS;
        }
        let limit = if self.has_begun_head.load(Relaxed) { STALLED_SECONDS } else { IDLE_SECONDS };
        !self.is_answering.load(Relaxed) && seconds >= limit
    }

    /// `None` for a connection that is in use, or has only just been. The greatest is closed first.
    pub(super) fn dispensability(&self) -> Option<(bool, u32)> {
        let (seconds, is_blocked) = (self.seconds.load(Relaxed), self.is_blocked.load(Relaxed));
        let is_in_use = is_blocked || self.is_answering.load(Relaxed) || seconds == 0;
        (!is_in_use).then(|| (self.has_begun_head.load(Relaxed), seconds))
    }

    /// For how long it has kept a grown buffer with no request to answer.
    pub(super) fn seconds_wasteful(&self) -> Option<u32> {
        let is_in_use = self.is_blocked.load(Relaxed) || self.is_answering.load(Relaxed);
        (self.has_grown.load(Relaxed) && !is_in_use).then(|| self.seconds.load(Relaxed))
    }

    pub(super) fn answer(self: &Arc<Self>) -> Answering {
        self.is_answering.store(true, Relaxed);
        self.has_begun_head.store(false, Relaxed);
        Answering(self.clone())
    }

    fn has_read(&self) {
        if !self.is_answering.load(Relaxed) && !self.has_begun_head.load(Relaxed) {
            self.has_begun_head.store(true, Relaxed);
            self.seconds.store(0, Relaxed);
        }
    }

    fn has_written<T>(&self, poll: Poll<T>) -> Poll<T> {
        if poll.is_ready() || !self.is_blocked.load(Relaxed) {
            self.is_blocked.store(poll.is_pending(), Relaxed);
            self.seconds.store(0, Relaxed);
        }
        poll
    }

    fn keep(&self, reservation: Option<Arc<Reservation>>) {
        self.has_response.store(reservation.is_some(), Relaxed);
        *self.response.lock().unwrap_or_else(PoisonError::into_inner) = reservation;
    }
}

impl Answering {
    pub(super) fn with(self, mut response: Response) -> http::Response<AnswerBody> {
        if let Some(reservation) = response.extensions_mut().remove() {
            self.0.keep(Some(reservation));
        }
        response.map(|body| AnswerBody { body, _answering: self })
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.seconds.store(0, Relaxed);
        self.0.is_answering.store(false, Relaxed);
    }
}

impl hyper::body::Body for AnswerBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl AsyncRead for WatchedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        let is_in_parts = self.activity.has_begun_head.load(Relaxed);
        if (is_in_parts || buffer.filled().len() >= FIRST_BUFFER)
            && !self.activity.has_grown.swap(true, Relaxed)
        {
            self.growth.add_permits(1);
        }
        if poll.is_ready() {
            self.activity.has_read();
        }
        poll
    }
}

impl AsyncWrite for WatchedStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.activity.has_written(poll)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper flushes only once it has written all that it holds.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let activity = &self.activity;
        if activity.has_response.load(Relaxed) && !activity.is_answering.load(Relaxed) {
            activity.keep(None);
        }
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl Drop for WatchedStream {
    fn drop(&mut self) {
        self.activity.keep(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `each_second` happening all the while. `None` for a connection that is never closed.
    fn seconds_left(activity: &Activity, each_second: impl Fn(&Activity)) -> Option<u32> {
        (0..10_000).find(|_| {
            each_second(activity);
            activity.tick()
        })
    }

    #[test]
    fn only_a_connection_that_waits_for_its_client_runs_out_of_time() {
        assert_eq!(seconds_left(&Activity::default(), |_| ()), Some(IDLE_SECONDS));
        assert_eq!(seconds_left(&Activity::default(), Activity::has_read), Some(STALLED_SECONDS));

        let activity = Arc::<Activity>::default();
        let _answering = activity.answer();
        assert_eq!((seconds_left(&activity, |_| ()), activity.dispensability()), (None, None));
        let write = |poll: Poll<()>| move |it: &Activity| _ = it.has_written(poll);
        assert_eq!(seconds_left(&activity, write(Poll::Ready(()))), None);
        assert_eq!(seconds_left(&activity, write(Poll::Pending)), Some(STALLED_SECONDS));
    }
}
