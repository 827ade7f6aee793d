//! How calls reach the audit, through the one task that writes it.
//!
//! A read's record is handed in and written within a moment. A write waits for its record's commit,
//! and shares that commit with every other write that is waiting. Nobody waits for long: a write
//! that is not recorded in time is refused, and so is never sent.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout;

use super::Record;
use super::refusals::Refusals;
use super::writer::Writer;
use crate::store::failure::Failure;
use crate::store::{Db, Store};
use crate::{Error, Result};

/// Calls in progress and records not yet written. When it is full, calls are refused: no call goes
/// unrecorded.
const CAPACITY: usize = 200_000;
const COMMIT_WITHIN: Duration = Duration::from_secs(5);
/// Orchestrators give a probe one second.
const PROBE_WITHIN: Duration = Duration::from_millis(500);
/// Probes need no key, so one commit answers all that come within this time.
const COMMIT_PROVES_FOR: Duration = Duration::from_millis(250);
/// Waiting for a lock is no fault of this replica's, until it lasts longer than anyone may hold one.
const BUSY_FOR: Duration = Duration::from_secs(20);

pub(crate) struct AuditLog(Arc<Shared>);

pub(super) struct Shared {
    queue: mpsc::UnboundedSender<Entry>,
    pub(super) hurry: Notify,
    /// Slots that are taken, and records that wait to be written.
    pub(super) held: AtomicUsize,
    pub(super) refusals: Refusals,
    health: Mutex<Health>,
}

#[derive(Clone, Copy)]
pub(super) struct Health {
    /// The last commit if the last attempt worked, and else the first failure since.
    pub(super) since: Instant,
    pub(super) failure: Option<Failure>,
}

/// Room for one record, taken before the call so that recording it cannot fail or wait.
pub(crate) struct Slot(Arc<Shared>);

pub(super) type Answer = oneshot::Sender<Result<(), Failure>>;

pub(super) enum Entry {
    Finished(Record),
    /// Committed only while its call still waits.
    Intended(Record, Answer),
    /// Answered once all before it is committed.
    Flush(Answer),
    /// Asks for a commit, even of nothing.
    Probe(Answer),
    /// The first refusal of its kind was counted, and will have to be written.
    Counted,
}

impl Slot {
    /// A record with a `call_id` completes the one that was written before the call was sent, and
    /// has in its detail only what is to be added.
    pub(crate) fn fill(self, mut record: Record) {
        // Arguments must not pile up in an outage.
        let is_large = record.detail.as_ref().is_some_and(|detail| detail.len() > 256);
        if is_large && self.0.health().failure.is_some() {
            record.detail = None;
        }
        self.0.held.fetch_add(1, Relaxed);
        let _ = self.0.queue.send(Entry::Finished(record));
    }

    /// For a call that a limit turned away, of which a client can make any number.
    pub(crate) fn count(self, record: Record) {
        if self.0.refusals.count(record) {
            let _ = self.0.queue.send(Entry::Counted);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.held.fetch_sub(1, Relaxed);
    }
}

impl Shared {
    pub(super) fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AuditLog {
    pub(crate) fn start(store: Store) -> Self {
        let (queue, entries) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            queue,
            hurry: Notify::new(),
            held: AtomicUsize::new(0),
            refusals: Refusals::default(),
            health: Mutex::new(Health { since: Instant::now(), failure: None }),
        });
        tokio::spawn(Writer::new(store, shared.clone(), entries).run());
        Self(shared)
    }

    /// Takes early the lock that writing a record takes, which lasts until `db` commits.
    pub(crate) async fn lock(db: &mut Db) -> Result<(), sqlx::Error> {
        sqlx::query("UPDATE audit_head SET last_id = last_id").execute(db).await.map(drop)
    }

    pub(crate) fn reserve(&self) -> Result<Slot> {
        let (held, slot) = (self.0.held.fetch_add(1, Relaxed), Slot(self.0.clone()));
        if held < CAPACITY { Ok(slot) } else { Err(self.last_failure().into()) }
    }

    /// After a failure the record may yet have been committed, so it is still to be completed.
    pub(crate) async fn write_durably(&self, record: Record) -> Result<()> {
        self.ask(|answer| Entry::Intended(record, answer), COMMIT_WITHIN).await
    }

    pub(crate) async fn flush(&self) -> Result<()> {
        self.ask(Entry::Flush, COMMIT_WITHIN).await
    }

    /// As [`Self::flush`], and with the refusals that were counted so far.
    pub(crate) async fn flush_all(&self) -> Result<()> {
        for record in self.0.refusals.take() {
            self.0.held.fetch_add(1, Relaxed);
            let _ = self.0.queue.send(Entry::Finished(record));
        }
        self.flush().await
    }

    /// For a reader, who would rather have what is stored than wait long for the rest.
    pub(super) async fn catch_up(&self) {
        let _ = self.flush_all().await;
    }

    /// Why writes cannot be recorded, if they cannot. Only a commit shows that they can.
    pub(crate) async fn probe(&self) -> Option<Failure> {
        let before = *self.0.health();
        if before.failure.is_none() && before.since.elapsed() > COMMIT_PROVES_FOR {
            let _ = self.ask(Entry::Probe, PROBE_WITHIN).await;
        }
        let Health { since, failure } = *self.0.health();
        failure.filter(|failure| *failure != Failure::Busy || since.elapsed() > BUSY_FOR)
    }

    async fn ask(&self, entry: impl FnOnce(Answer) -> Entry, within: Duration) -> Result<()> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.queue.send(entry(answer));
        self.0.hurry.notify_one();
        match timeout(within, answered).await {
            Ok(Ok(outcome)) => Ok(outcome?),
            _ => Err(self.last_failure().into()),
        }
    }

    fn last_failure(&self) -> Failure {
        self.0.health().failure.unwrap_or(Failure::Busy)
    }
}

/// For a write whose record is committed with its approval, and not through the log.
pub(crate) async fn recorded_in_time<T>(recording: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(COMMIT_WITHIN, recording).await.unwrap_or_else(|_| Err(Error::from(Failure::Busy)))
}
