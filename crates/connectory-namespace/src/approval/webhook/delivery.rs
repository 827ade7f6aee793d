//! Emptying the outbox: for each project one post at a time, by whichever replica has the lease.
//!
//! A receiver that asks for a pause holds back all of its events, in their order. Any other failure
//! puts off only that event, so that one which a receiver will never take blocks no other.

use std::time::Duration;

use connectory_toolkit::{Transport, retry_after};
use http::StatusCode;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use super::receiver::Receiver;
use super::{Event, Subject};
use crate::store::{Db, clock, from_json};
use crate::vault::Table;
use crate::{Error, Namespace, Result};

const POLL_EVERY: Duration = Duration::from_secs(1);
const POST_WITHIN: Duration = Duration::from_secs(10);
const LEASE: Duration = Duration::from_secs(15);
const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);
/// After a failure, before any other event is tried.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A burst is over after this much quiet, or when it has gone on for `LONGEST_BURST`.
const QUIET: Duration = Duration::from_secs(3);
const LONGEST_BURST: Duration = Duration::from_secs(30);

#[derive(sqlx::FromRow)]
struct Unsent {
    serial: i64,
    id: String,
    burst: Option<String>,
    payload: String,
    created_at: i64,
    tries: i64,
}

#[derive(sqlx::FromRow)]
struct Lease {
    id: String,
    sealed: Vec<u8>,
    busy_until: i64,
    /// How many posts in a row have failed.
    failures: i64,
}

struct FailedPost {
    cause: String,
    /// The receiver is busy, and has nothing against this event.
    is_throttled: bool,
    retry_after: Option<Duration>,
}

impl Namespace {
    pub(crate) async fn deliver_events(self) {
        loop {
            let due = self.projects_with_events_due().await.inspect_err(Error::log);
            for project in due.unwrap_or_default() {
                self.in_background(self.clone().drain_outbox(project));
            }
            let _ = timeout(POLL_EVERY, self.approvals.signals().new_events.notified()).await;
        }
    }

    async fn projects_with_events_due(&self) -> Result<Vec<String>> {
        let due = sqlx::query_scalar(
            "SELECT id FROM webhooks WHERE busy_until <= $1 AND EXISTS (
               SELECT 1 FROM webhook_events WHERE project = webhooks.id AND due_at <= $1)",
        );
        Ok(due.bind(clock::now()).fetch_all(&mut *self.store.reader().await?).await?)
    }

    async fn drain_outbox(self, project: String) {
        loop {
            match self.take_turn(&project).await {
                Ok(Some(pause)) if pause <= LONGEST_PAUSE => sleep(pause).await,
                Ok(_) => return,
                Err(error) => return error.log(),
            }
        }
    }

    /// How long to pause before the next turn, or `None` if there is nothing for this replica to do.
    async fn take_turn(&self, project: &str) -> Result<Option<Duration>> {
        let lease = sqlx::query_as(
            "UPDATE webhooks SET busy_until = $3 WHERE id = $1 AND busy_until <= $2
             RETURNING id, sealed, busy_until, failures",
        );
        let lease = lease.bind(project).bind(clock::now()).bind(clock::after(LEASE));
        let leases: Vec<Lease> = lease.fetch_all(self.store.writers()).await?;
        let Some(lease) = leases.first() else { return Ok(None) };
        let pause = self.post_next(lease).await?;
        sqlx::query("UPDATE webhooks SET busy_until = $3 WHERE id = $1 AND busy_until = $2")
            .bind(project)
            .bind(lease.busy_until)
            .bind(pause.filter(|it| !it.is_zero()).map_or(0, clock::after))
            .execute(self.store.writers())
            .await?;
        Ok(pause)
    }

    async fn post_next(&self, lease: &Lease) -> Result<Option<Duration>> {
        let next: Option<Unsent> = sqlx::query_as(
            "SELECT * FROM webhook_events WHERE project = $1 AND due_at <= $2
             ORDER BY due_at, serial LIMIT 1",
        )
        .bind(&lease.id)
        .bind(clock::now())
        .fetch_optional(self.store.readers())
        .await?;
        let Some(event) = next else { return Ok(None) };
        if event.created_at < clock::before(KEEP_FOR) {
            self.give_up_old_events(&lease.id).await?;
        } else if let Some(burst) = &event.burst {
            self.gather_burst(&lease.id, burst).await?;
        } else {
            let receiver = self.vault.unseal(Table::Webhooks, &lease.id, &lease.sealed).await?;
            match self.post(&receiver, &event).await? {
                Ok(()) => self.note_delivered_post(lease, &event).await?,
                Err(failed) => return self.note_failed_post(lease, &event, failed).await.map(Some),
            }
        }
        Ok(Some(Duration::ZERO))
    }

    async fn post(&self, receiver: &Receiver, event: &Unsent) -> Result<Result<(), FailedPost>> {
        let request = receiver.request(&event.id, &event.payload)?;
        Ok(match self.egress.open(POST_WITHIN).send(request).await {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(FailedPost {
                cause: format!("It answered {}.", response.status()),
                is_throttled: response.status() == StatusCode::TOO_MANY_REQUESTS,
                retry_after: retry_after(response.headers()).map(Duration::from_secs),
            }),
            Err(error) => {
                Err(FailedPost { cause: error.to_string(), is_throttled: false, retry_after: None })
            }
        })
    }

    async fn note_delivered_post(&self, lease: &Lease, event: &Unsent) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let note = sqlx::query("UPDATE webhooks SET failures = 0, delivered_at = $2 WHERE id = $1");
        note.bind(&lease.id).bind(clock::now()).execute(&mut *tx).await?;
        let done = sqlx::query("DELETE FROM webhook_events WHERE serial = $1 AND id = $2");
        done.bind(event.serial).bind(&event.id).execute(&mut *tx).await?;
        if lease.failures > 1 {
            hurry(&mut tx, &lease.id).await?;
        }
        Ok(tx.commit().await?)
    }

    async fn note_failed_post(
        &self,
        lease: &Lease,
        event: &Unsent,
        failed: FailedPost,
    ) -> Result<Duration> {
        let FailedPost { cause, is_throttled, retry_after } = failed;
        if lease.failures == 0 && !is_throttled {
            tracing::warn!(project = lease.id, cause, "a webhook was not delivered; trying again");
        }
        let mut tx = self.store.begin().await?;
        let note = sqlx::query(
            "UPDATE webhooks SET failures = failures + 1, failure = $2, failed_at = $3 WHERE id = $1",
        );
        note.bind(&lease.id).bind(cause).bind(clock::now()).execute(&mut *tx).await?;
        if !is_throttled && retry_after.is_none() {
            let later =
                "UPDATE webhook_events SET tries = tries + 1, due_at = $2 WHERE serial = $1";
            let due_at = clock::after(doubled(FIRST_RETRY, event.tries).min(LONGEST_RETRY));
            sqlx::query(later).bind(event.serial).bind(due_at).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        let usual = doubled(FIRST_PAUSE, lease.failures).min(LONGEST_PAUSE);
        Ok(retry_after.map_or(usual, |asked| asked.clamp(FIRST_PAUSE, KEEP_FOR)))
    }

    async fn give_up_old_events(&self, project: &str) -> Result<()> {
        let old = sqlx::query(
            "DELETE FROM webhook_events WHERE serial IN (
               SELECT serial FROM webhook_events WHERE project = $1 AND created_at < $2 LIMIT 1000)",
        );
        let old = old.bind(project).bind(clock::before(KEEP_FOR));
        let count = old.execute(self.store.writers()).await?.rows_affected() as i64;
        tracing::warn!(project, count, "webhook events were dropped after a day of tries");
        let note = sqlx::query("UPDATE webhooks SET given_up = given_up + $2 WHERE id = $1");
        note.bind(project).bind(count).execute(self.store.writers()).await?;
        Ok(())
    }

    /// Once a burst is over, makes one event of it, whose id and body stay the same at every try.
    async fn gather_burst(&self, project: &str, burst: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Requested {
            approval: Subject,
        }

        let mut tx = self.store.begin().await?;
        let events: Vec<Unsent> = sqlx::query_as(
            "SELECT * FROM webhook_events WHERE project = $1 AND burst = $2 ORDER BY serial LIMIT 1000",
        )
        .bind(project)
        .bind(burst)
        .fetch_all(&mut *tx)
        .await?;
        let (Some(first), Some(last)) = (events.first(), events.last()) else { return Ok(()) };
        let after = |event: &Unsent, time: Duration| event.created_at + time.as_millis() as i64;
        let over_at = after(last, QUIET).min(after(first, LONGEST_BURST));
        if over_at > clock::now() {
            let wait = "UPDATE webhook_events SET due_at = $3 WHERE project = $1 AND burst = $2";
            sqlx::query(wait).bind(project).bind(burst).bind(over_at).execute(&mut *tx).await?;
            return Ok(tx.commit().await?);
        }
        let Requested { approval } = from_json(&first.payload)?;
        let payload = match Vec::from_iter(events.iter().map(|event| event.id.as_str())).as_slice()
        {
            [_] => first.payload.clone(),
            ids => Event::burst(&approval, ids).payload.to_string(),
        };
        let keep = "UPDATE webhook_events SET burst = NULL, payload = $2 WHERE serial = $1";
        sqlx::query(keep).bind(first.serial).bind(payload).execute(&mut *tx).await?;
        let rest = "DELETE FROM webhook_events WHERE project = $1 AND burst = $2 AND serial <= $3";
        sqlx::query(rest).bind(project).bind(burst).bind(last.serial).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

/// For a receiver that is back: what was put off need not wait any longer.
pub(super) async fn hurry(db: &mut Db, project: &str) -> sqlx::Result<()> {
    let now = "UPDATE webhook_events SET due_at = $2 WHERE project = $1 AND due_at > $2";
    sqlx::query(now).bind(project).bind(clock::now()).execute(db).await.map(drop)
}

fn doubled(first: Duration, times: i64) -> Duration {
    first * (1 << times.clamp(0, 20))
}
