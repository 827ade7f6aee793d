//! Waiting for a person to decide.

use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, timeout_at};

use super::attempt::CallAttempt;
use super::view::ApprovalRow;
use super::{Approval, ApprovalState};
use crate::{Error, Namespace, Person, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How soon a decision at another replica is seen.
const POLL_EVERY: Duration = Duration::from_millis(250);

/// Bounds what the polling costs the database. Past it, a wait is answered after one more look.
static WAITS: Semaphore = Semaphore::const_new(1024);

pub(crate) enum ApprovalProgress {
    Pending,
    /// It was decided, has run out, or is gone.
    Over,
    Used(CallAttempt),
}

impl Namespace {
    /// Answers as soon as the approval is no longer pending, or else after `wait` or at shutdown.
    pub async fn approval_when_decided(
        &self,
        person: &Person,
        id: &str,
        wait: Duration,
    ) -> Result<Approval> {
        if wait > LONGEST_WAIT {
            let seconds = LONGEST_WAIT.as_secs();
            return Err(Error::in_field(
                "wait",
                format!("Wait at most {seconds}s, and ask again."),
            ));
        }
        ApprovalRow::load(&mut *self.store.reader().await?, person, id).await?;
        let is_pending = |progress: &_| matches!(progress, ApprovalProgress::Pending);
        self.look_while(id, wait, || self.approval_progress(id), is_pending).await?;
        self.approval(person, id).await
    }

    /// What the last look found, once the person behind the link `id` has acted, or has had their
    /// time, or at shutdown.
    pub(crate) async fn look_while<T, F: Future<Output = Result<T>>>(
        &self,
        id: &str,
        patience: Duration,
        look: impl Fn() -> F,
        is_waiting: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let room = WAITS.try_acquire();
        let deadline =
            Instant::now() + if room.is_ok() { patience } else { patience.min(POLL_EVERY) };
        let mut decided = self.approvals.signals().decided.subscribe();
        loop {
            let found = look().await?;
            if !is_waiting(&found) || Instant::now() >= deadline || self.draining.is_cancelled() {
                return Ok(found);
            }
            let next_look = deadline.min(Instant::now() + POLL_EVERY);
            let _ = timeout_at(next_look, hear_of(id, &mut decided)).await;
        }
    }

    pub(crate) async fn approval_progress(&self, id: &str) -> Result<ApprovalProgress> {
        let row: Option<(String, i64, Option<i64>, Option<String>)> = sqlx::query_as(
            "SELECT state, expires_at, used_at, outcome FROM approvals WHERE id = $1",
        )
        .bind(id)
        .fetch_optional(self.store.readers())
        .await?;
        let Some((state, expires_at, used_at, outcome)) = row else {
            return Ok(ApprovalProgress::Over);
        };
        Ok(match (ApprovalState::of_row(&state, expires_at)?, used_at) {
            (_, Some(used_at)) => ApprovalProgress::Used(CallAttempt::new(used_at, outcome)),
            (ApprovalState::Pending, _) => ApprovalProgress::Pending,
            _ => ApprovalProgress::Over,
        })
    }
}

/// Also returns if some decisions were missed, since it may have been among them.
async fn hear_of(id: &str, decided: &mut Receiver<String>) {
    while decided.recv().await.is_ok_and(|other| other != id) {}
}
