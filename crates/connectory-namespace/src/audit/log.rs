//! The one task that writes calls to the audit.
//!
//! Reads are collected and written a few times a second. A write waits for its record's commit,
//! and shares that commit with every other write that is waiting.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};

use super::row::{self, LONGEST_FOLD};
use super::{Record, activity, insert_all};
use crate::store::Store;
use crate::{Error, Result};

/// Calls in progress and records not yet written. When it is full, calls are refused: no call goes
/// unrecorded.
const CAPACITY: usize = 200_000;
const LARGEST_BATCH: usize = LONGEST_FOLD;
const GATHER_FOR: Duration = Duration::from_millis(200);
const READER_WAITS: Duration = Duration::from_secs(5);
/// A database that fails over can leave a connection silent for good.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_millis(250);

pub(crate) struct AuditLog {
    queue: mpsc::Sender<Entry>,
    hurry: Arc<Notify>,
}

/// Room for one record, taken before the call so that recording it cannot fail or wait.
pub(crate) struct Slot(mpsc::OwnedPermit<Entry>);

enum Entry {
    Finished(Record),
    /// Someone waits to hear whether this, and all before it, was committed.
    Awaited(Option<Record>, oneshot::Sender<bool>),
}

impl Slot {
    /// A record with a `call_id` completes the one that was written before the call was sent.
    pub(crate) fn fill(self, record: Record) {
        self.0.send(Entry::Finished(record));
    }
}

impl AuditLog {
    pub(crate) fn start(store: Store) -> Self {
        let (queue, entries) = mpsc::channel(CAPACITY);
        let hurry = Arc::new(Notify::new());
        tokio::spawn(write_entries(store, entries, hurry.clone()));
        Self { queue, hurry }
    }

    pub(crate) fn reserve(&self) -> Result<Slot> {
        self.queue.clone().try_reserve_owned().map(Slot).map_err(|_| not_written())
    }

    pub(crate) async fn write_durably(&self, record: Record) -> Result<()> {
        self.commit(Some(record)).await
    }

    pub(crate) async fn flush(&self) -> Result<()> {
        self.commit(None).await
    }

    /// For a reader, who would rather have what is stored than wait long for the rest.
    pub(super) async fn catch_up(&self) {
        let _ = tokio::time::timeout(READER_WAITS, self.flush()).await;
    }

    async fn commit(&self, record: Option<Record>) -> Result<()> {
        let (answer, committed) = oneshot::channel();
        self.reserve()?.0.send(Entry::Awaited(record, answer));
        self.hurry.notify_one();
        if committed.await == Ok(true) { Ok(()) } else { Err(not_written()) }
    }
}

fn not_written() -> Error {
    sqlx::Error::Io(std::io::Error::other("the audit cannot be written")).into()
}

#[derive(Default)]
struct Batch {
    new: Vec<Record>,
    settled: Vec<Record>,
    /// Dropped if the commit fails, since their calls are then not sent.
    intended: Vec<Record>,
    waiting: Vec<oneshot::Sender<bool>>,
}

impl Batch {
    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Finished(record) if record.call_id.is_some() => self.settled.push(record),
            Entry::Finished(record) => self.new.push(record),
            Entry::Awaited(record, answer) => {
                self.intended.extend(record);
                self.waiting.push(answer);
            }
        }
    }

    fn len(&self) -> usize {
        self.new.len() + self.settled.len() + self.intended.len()
    }

    async fn write(&self, store: &Store) -> Result<(), sqlx::Error> {
        if self.len() == 0 {
            return Ok(());
        }
        let mut tx = store.begin().await?;
        insert_all(&mut tx, &self.new).await?;
        insert_all(&mut tx, &self.intended).await?;
        for record in &self.settled {
            row::settle(&mut tx, record).await?;
        }
        activity::count(&mut tx, self.new.iter().chain(&self.settled)).await?;
        tx.commit().await
    }

    fn answer(&mut self, committed: bool) {
        self.intended.clear();
        for answer in self.waiting.drain(..) {
            let _ = answer.send(committed);
        }
    }
}

async fn write_entries(store: Store, mut entries: mpsc::Receiver<Entry>, hurry: Arc<Notify>) {
    while let Some(first) = entries.recv().await {
        let mut batch = Batch::default();
        batch.add(first);
        let mut patience = GATHER_FOR;
        loop {
            take_queued(&mut entries, &mut batch, LARGEST_BATCH);
            if batch.waiting.is_empty() && batch.len() < LARGEST_BATCH {
                let _ = tokio::time::timeout(patience, hurry.notified()).await;
                take_queued(&mut entries, &mut batch, LARGEST_BATCH);
            }
            let written = tokio::time::timeout(WRITE_TIMEOUT, batch.write(&store)).await;
            let Err(cause) = written.unwrap_or(Err(sqlx::Error::PoolTimedOut)) else { break };
            if patience == GATHER_FOR {
                tracing::error!(%cause, held = batch.len(), "the audit cannot be written; trying again");
            }
            metrics::counter!("connectory_audit_failures_total").increment(1);
            // Every write that is waiting, however far back in the queue, hears of it now.
            take_queued(&mut entries, &mut batch, CAPACITY);
            batch.answer(false);
            if batch.len() >= LARGEST_BATCH {
                tokio::time::sleep(RETRY_AFTER).await;
            }
            patience = RETRY_AFTER;
        }
        batch.answer(true);
    }
}

fn take_queued(entries: &mut mpsc::Receiver<Entry>, batch: &mut Batch, up_to: usize) {
    while batch.len() < up_to
        && let Ok(entry) = entries.try_recv()
    {
        batch.add(entry);
    }
}
