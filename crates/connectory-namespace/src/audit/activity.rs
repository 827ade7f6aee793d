//! Calls by the hour, counted as they are recorded, so that a chart need not read the audit.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::{ASKED, OK, Record};
use crate::store::clock;
use crate::store::{Db, Store};
use crate::{Error, Namespace, Person, Result, Role};

const HOUR: i64 = 3_600_000;
/// The outcomes of calls that wait for a person, and so have not failed.
pub(super) const WAITING: [&str; 3] = ["consent_required", "approval_required", ASKED];
const MOST_HOURS: u32 = 366 * 24;

#[derive(Clone, Debug)]
pub struct ActivityHour {
    pub start: Timestamp,
    pub calls: u64,
    /// A call that waits for consent or approval has not failed.
    pub errors: u64,
    pub mean_ms: f64,
    pub max_ms: f64,
}

#[derive(Clone, Copy, Default, sqlx::FromRow)]
struct Totals {
    hour: i64,
    calls: i64,
    errors: i64,
    micros: i64,
    longest_micros: i64,
}

impl Namespace {
    /// The last `hours` hours, oldest first, up to the one that is under way.
    pub async fn activity(
        &self,
        person: &Person,
        project: &str,
        hours: u32,
    ) -> Result<Vec<ActivityHour>> {
        person.require(Role::Manager, project)?;
        if hours > MOST_HOURS {
            return Err(Error::in_field("hours", format!("Ask for at most {MOST_HOURS} hours.")));
        }
        self.audit.catch_up().await;
        let latest = clock::now() / HOUR;
        let first = latest + 1 - i64::from(hours);
        let rows: Vec<Totals> =
            sqlx::query_as("SELECT * FROM audit_hours WHERE project = $1 AND hour >= $2")
                .bind(project)
                .bind(first)
                .fetch_all(self.store.readers())
                .await?;
        let mut by_hour: BTreeMap<_, _> =
            rows.into_iter().map(|totals| (totals.hour, totals)).collect();
        // A call is counted when it ends, which a write that a crash has cut off never does.
        let cut_off: Vec<(i64, i64)> = sqlx::query_as(
            "SELECT at / $3, COUNT(*) FROM audit
             WHERE outcome <> 'ok' AND outcome = 'outcome_unknown' AND micros = 0
               AND project || '' = $1 AND at >= $2 GROUP BY 1",
        )
        .bind(project)
        .bind(first * HOUR)
        .bind(HOUR)
        .fetch_all(self.store.readers())
        .await?;
        for (hour, count) in cut_off {
            let totals = by_hour.entry(hour).or_default();
            totals.calls += count;
            totals.errors += count;
        }
        let activity = (first..=latest).map(|hour| {
            let totals = by_hour.get(&hour).copied().unwrap_or_default();
            ActivityHour {
                start: clock::timestamp(hour * HOUR),
                calls: totals.calls.unsigned_abs(),
                errors: totals.errors.unsigned_abs(),
                mean_ms: totals.micros as f64 / totals.calls.max(1) as f64 / 1000.0,
                max_ms: totals.longest_micros as f64 / 1000.0,
            }
        });
        Ok(activity.collect())
    }
}

pub(super) fn is_failure(outcome: &str) -> bool {
    outcome != OK && !WAITING.contains(&outcome)
}

pub(super) async fn count(
    db: &mut Db,
    calls: impl Iterator<Item = &Record> + Send,
) -> Result<(), sqlx::Error> {
    // In order, so that replicas lock the rows they share in the same order.
    let mut hours: BTreeMap<(&str, i64), Totals> = BTreeMap::new();

    for call in calls {
        let totals = hours.entry((&call.project, call.at / HOUR)).or_default();
        totals.calls += call.count;
        totals.errors += call.count * i64::from(is_failure(call.outcome));
        totals.micros += call.micros();
        totals.longest_micros = totals.longest_micros.max(call.micros());
    }
    for ((project, hour), totals) in hours {
        sqlx::query(
            "INSERT INTO audit_hours AS was (project, hour, calls, errors, micros, longest_micros)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (project, hour) DO UPDATE SET calls = was.calls + $3,
               errors = was.errors + $4, micros = was.micros + $5,
               longest_micros = CASE WHEN was.longest_micros > $6 THEN was.longest_micros ELSE $6 END",
        )
        .bind(project)
        .bind(hour)
        .bind(totals.calls)
        .bind(totals.errors)
        .bind(totals.micros)
        .bind(totals.longest_micros)
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

pub(super) async fn sweep(store: &Store, retention: Duration) -> Result<()> {
    store.sweep("audit_hours", "hour < $1", clock::before(retention) / HOUR).await
}

/// A later project of the same name has made none of these calls.
pub(crate) async fn forget_activity(db: &mut Db, project: &str) -> Result<()> {
    let hours = sqlx::query("DELETE FROM audit_hours WHERE project = $1").bind(project);
    Ok(hours.execute(db).await.map(drop)?)
}
