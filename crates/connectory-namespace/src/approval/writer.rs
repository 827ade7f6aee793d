//! The one task that changes approvals, so that a commit is shared by all who are waiting.
//!
//! A batch holds the audit's lock, which its records would take anyway. Its steps therefore run
//! with no other replica's in between, and each can check and write as if it were alone.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use tokio::sync::{Notify, broadcast, mpsc, oneshot};

use super::webhook::{Event, Subscription};
use crate::Result;
use crate::audit::{self, AuditLog, Record};
use crate::store::failure::Failure;
use crate::store::{Db, Store, Transaction};

/// After this a batch takes no more steps, since other writes wait for its lock.
const BATCH_TIME: Duration = Duration::from_millis(20);
const DECISIONS_KEPT: usize = 1024;

pub(crate) struct ApprovalWriter {
    steps: mpsc::UnboundedSender<Box<dyn QueuedChange>>,
    signals: Arc<Signals>,
}

/// What this replica has just committed. Other replicas' commits are found by asking again.
pub(super) struct Signals {
    /// The ids of approvals that were decided.
    pub(super) decided: broadcast::Sender<String>,
    pub(super) new_events: Notify,
}

pub(super) struct Batch {
    tx: Transaction,
    records: Vec<Record>,
    /// By project.
    subscriptions: HashMap<String, Subscription>,
    decided: Vec<String>,
    has_events: bool,
}

trait QueuedChange: Send {
    fn apply<'a>(&'a mut self, batch: &'a mut Batch) -> BoxFuture<'a, sqlx::Result<()>>;
    fn answer(self: Box<Self>, committed: Result<(), Failure>);
}

struct Queued<F, T> {
    work: Option<F>,
    output: Option<T>,
    waiter: oneshot::Sender<Result<T, Failure>>,
}

impl ApprovalWriter {
    pub(crate) fn start(store: Store) -> Self {
        let (steps, queue) = mpsc::unbounded_channel();
        let decided = broadcast::Sender::new(DECISIONS_KEPT);
        let signals = Arc::new(Signals { decided, new_events: Notify::new() });
        tokio::spawn(write_steps(store, queue, signals.clone()));
        Self { steps, signals }
    }

    pub(super) fn signals(&self) -> &Signals {
        &self.signals
    }

    /// Returns once `work` is committed, or fails within seconds. Work that has not begun by then
    /// never does. It must not fail for any cause but the database, since that undoes its batch.
    pub(super) async fn commit<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send + 'static,
    {
        let (waiter, answered) = oneshot::channel();
        let _ = self.steps.send(Box::new(Queued { work: Some(work), output: None, waiter }));
        audit::recorded_in_time(async { Ok(answered.await.unwrap_or(Err(Failure::Other))?) }).await
    }
}

impl Batch {
    pub(super) fn db(&mut self) -> &mut Db {
        &mut self.tx
    }

    pub(super) fn record(&mut self, record: Record) {
        self.records.push(record);
    }

    pub(super) fn decided(&mut self, id: &str) {
        self.decided.push(id.to_owned());
    }

    pub(super) async fn announce(&mut self, event: Event) -> sqlx::Result<()> {
        if !self.subscriptions.contains_key(&event.project) {
            let subscription = Subscription::load(&mut self.tx, &event.project).await?;
            self.subscriptions.insert(event.project.clone(), subscription);
        }
        self.has_events |= self.subscriptions[&event.project].offer(&mut self.tx, event).await?;
        Ok(())
    }
}

impl<F, T> QueuedChange for Queued<F, T>
where
    T: Send,
    F: FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send,
{
    fn apply<'a>(&'a mut self, batch: &'a mut Batch) -> BoxFuture<'a, sqlx::Result<()>> {
        Box::pin(async move {
            if let Some(work) = self.work.take().filter(|_| !self.waiter.is_closed()) {
                self.output = Some(work(batch).await?);
            }
            Ok(())
        })
    }

    fn answer(self: Box<Self>, committed: Result<(), Failure>) {
        let Self { output, waiter, .. } = *self;
        let _ = waiter.send(committed.and_then(|()| output.ok_or(Failure::Busy)));
    }
}

type Queue = mpsc::UnboundedReceiver<Box<dyn QueuedChange>>;

async fn write_steps(store: Store, mut queue: Queue, signals: Arc<Signals>) {
    while let Some(first) = queue.recv().await {
        let mut steps = vec![first];
        let committed =
            write_batch(&store, &mut steps, &mut queue, &signals).await.map_err(|cause| {
                let failure = Failure::of(&cause);
                crate::Error::Database(cause).log();
                // Those behind would only wait to hear the same.
                steps.extend(std::iter::from_fn(|| queue.try_recv().ok()));
                failure
            });
        steps.into_iter().for_each(|step| step.answer(committed));
    }
}

/// Applies the one step in `steps`, and adds to them those that arrive meanwhile.
async fn write_batch(
    store: &Store,
    steps: &mut Vec<Box<dyn QueuedChange>>,
    queue: &mut Queue,
    signals: &Signals,
) -> sqlx::Result<()> {
    let mut tx = store.begin_audit().await?;
    AuditLog::lock(&mut tx).await?;
    let (records, subscriptions, decided) = Default::default();
    let mut batch = Batch { tx, records, subscriptions, decided, has_events: false };
    let started = Instant::now();
    while let Some(step) = steps.last_mut() {
        step.apply(&mut batch).await?;
        match (started.elapsed() < BATCH_TIME).then(|| queue.try_recv()) {
            Some(Ok(next)) => steps.push(next),
            _ => break,
        }
    }
    audit::insert_all(&mut batch.tx, &batch.records).await?;
    batch.tx.commit().await?;
    for id in batch.decided {
        let _ = signals.decided.send(id);
    }
    if batch.has_events {
        signals.new_events.notify_one();
    }
    Ok(())
}
