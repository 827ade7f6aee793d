//! The task that commits calls' records in batches, and holds them through an outage.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::batch::{self, SMALLEST_BATCH};
use super::log::{Answer, Entry, Health, Shared};
use super::{Kind, Record, activity, health, index, insert_all, row};
use crate::store::Store;
use crate::store::failure::Failure;
use crate::telemetry::meters::Mishap;

const LARGEST_COMMIT: usize = 8192;
const GATHER_FOR: Duration = Duration::from_millis(200);
const COUNT_REFUSALS_FOR: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_millis(250);
/// However many calls ask for another try.
const LEAST_PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Writer {
    store: Store,
    shared: Arc<Shared>,
    entries: UnboundedReceiver<Entry>,
    finished: VecDeque<Record>,
    /// These go ahead of any backlog, since their calls are waiting.
    intended: Vec<(Record, Answer)>,
    /// Each with the number of finished records that must be written first.
    flushes: Vec<(usize, Answer)>,
    probes: Vec<Answer>,
    refusals_due: Option<Instant>,
    /// Halved until a record that the database rejects is alone in its commit.
    commit_size: usize,
    is_failing: bool,
    batch_written: Arc<Notify>,
}

impl Writer {
    pub(super) fn new(
        store: Store,
        shared: Arc<Shared>,
        entries: UnboundedReceiver<Entry>,
    ) -> Self {
        Self {
            store,
            shared,
            entries,
            finished: VecDeque::new(),
            intended: Vec::new(),
            flushes: Vec::new(),
            probes: Vec::new(),
            refusals_due: None,
            commit_size: LARGEST_COMMIT,
            is_failing: false,
            batch_written: Arc::default(),
        }
    }

    pub(super) async fn run(mut self) {
        tokio::spawn(index::keep_up(self.store.clone(), self.batch_written.clone()));
        loop {
            self.gather().await;
            let intended = self.intended.len().min(self.commit_size);
            let finished = self.finished.len().min(self.commit_size - intended);
            if intended + finished == 0 && self.probes.is_empty() && !self.is_failing {
                self.committed(0, 0);
                continue;
            }
            match self.write(intended, finished).await {
                Ok(()) => {
                    self.report(None);
                    self.committed(intended, finished);
                }
                Err(cause)
                    if Failure::of(&cause) == Failure::Rejected && intended + finished > 0 =>
                {
                    self.isolate(intended, finished, &cause);
                }
                Err(cause) => {
                    self.failed(&cause);
                    sleep(LEAST_PAUSE).await;
                }
            }
        }
    }

    /// Returns when there is reason to write.
    async fn gather(&mut self) {
        if self.finished.is_empty() && !self.is_awaited() && !self.is_failing {
            self.finished.shrink_to(LARGEST_COMMIT);
            let next = match self.refusals_due {
                Some(due) => timeout_at(due, self.entries.recv()).await.ok().flatten(),
                None => self.entries.recv().await,
            };
            next.into_iter().for_each(|entry| self.add(entry));
        }
        self.take_queued();
        let is_ready = !self.is_failing && self.finished.len() >= self.commit_size;
        if !self.is_awaited() && !is_ready {
            let patience = if self.is_failing { RETRY_AFTER } else { GATHER_FOR };
            let _ = timeout(patience, self.shared.hurry.notified()).await;
            self.take_queued();
        }
        if !self.is_failing && self.refusals_due.take_if(|due| *due <= Instant::now()).is_some() {
            let counted = self.shared.refusals.take();
            self.shared.held.fetch_add(counted.len(), Relaxed);
            self.finished.extend(counted);
        }
        self.intended.retain(|(_, call)| !call.is_closed());
    }

    fn is_awaited(&self) -> bool {
        !(self.intended.is_empty() && self.flushes.is_empty() && self.probes.is_empty())
    }

    fn take_queued(&mut self) {
        while let Ok(entry) = self.entries.try_recv() {
            self.add(entry);
        }
    }

    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Finished(record) => self.finished.push_back(record),
            Entry::Intended(record, answer) => self.intended.push((record, answer)),
            Entry::Flush(answer) => self.flushes.push((self.finished.len(), answer)),
            Entry::Probe(answer) => self.probes.push(answer),
            Entry::Counted => {
                self.refusals_due.get_or_insert_with(|| Instant::now() + COUNT_REFUSALS_FOR);
            }
        }
    }

    async fn write(&self, intended: usize, finished: usize) -> Result<(), sqlx::Error> {
        let mut tx = self.store.begin_audit().await?;
        let (mut calls, mut rows) = (Vec::with_capacity(finished), Vec::new());
        for record in self.finished.range(..finished) {
            match record.call_id {
                None if record.kind == Kind::Call => calls.push(record),
                Some(_) if row::settle(&mut tx, record).await? => {}
                _ => rows.push(record),
            }
        }
        let has_batch = calls.len() >= SMALLEST_BATCH;
        if has_batch {
            batch::insert(&mut tx, &std::mem::take(&mut calls)).await?;
        }
        rows.extend(self.intended[..intended].iter().map(|(record, _)| record));
        insert_all(&mut tx, &[calls, rows].concat()).await?;
        activity::count(&mut tx, self.finished.range(..finished)).await?;
        health::follow(&mut tx, self.finished.range(..finished)).await?;
        if intended + finished == 0 {
            sqlx::query("UPDATE audit_head SET probes = probes + 1").execute(&mut *tx).await?;
        }
        tx.commit().await?;
        if has_batch {
            self.batch_written.notify_one();
        }
        Ok(())
    }

    fn committed(&mut self, intended: usize, finished: usize) {
        self.finished.drain(..finished);
        self.shared.held.fetch_sub(finished, Relaxed);
        self.commit_size = LARGEST_COMMIT.min(self.commit_size * 2);
        let flushed = self.flushes.extract_if(.., |(ahead, _)| {
            *ahead = ahead.saturating_sub(finished);
            *ahead == 0
        });
        let answers = flushed.map(|(_, answer)| answer).chain(self.probes.drain(..));
        for answer in answers.chain(self.intended.drain(..intended).map(|(_, answer)| answer)) {
            let _ = answer.send(Ok(()));
        }
    }

    /// No record may keep the others out, so one that the database will not take gives way.
    fn isolate(&mut self, intended: usize, finished: usize, cause: &sqlx::Error) {
        if intended + finished > 1 {
            self.commit_size = (intended + finished) / 2;
            return;
        }
        Mishap::AuditFailure.count(1);
        if intended == 1 {
            tracing::error!(%cause, "the database rejects a write's record, so it is not sent");
            let _ = self.intended.remove(0).1.send(Err(Failure::Rejected));
        } else if !self.finished[0].simplify() {
            tracing::error!(%cause, record = ?self.finished[0], "the database rejects a record");
            self.committed(0, 1);
        }
    }

    fn failed(&mut self, cause: &sqlx::Error) {
        if !self.is_failing {
            let held = self.finished.len();
            tracing::error!(%cause, held, "the audit cannot be written; trying again");
        }
        Mishap::AuditFailure.count(1);
        let failure = Failure::of(cause);
        self.report(Some(failure));
        let answers = self.intended.drain(..).map(|(_, answer)| answer);
        let answers = answers.chain(self.flushes.drain(..).map(|(_, answer)| answer));
        for answer in answers.chain(self.probes.drain(..)) {
            let _ = answer.send(Err(failure));
        }
    }

    fn report(&mut self, failure: Option<Failure>) {
        let mut health = self.shared.health();
        let goes_on = self.is_failing && failure.is_some();
        let since = if goes_on { health.since } else { std::time::Instant::now() };
        *health = Health { since, failure };
        if self.is_failing && failure.is_none() {
            tracing::info!("the audit is being written again");
        }
        self.is_failing = failure.is_some();
    }
}
