//! Reading the audit, newest first, and forgetting it when its time is up.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::AssertSqlSafe;
use utoipa::{IntoParams, ToSchema};

use super::activity::WAITING;
use super::row::{LONGEST_FOLD, Moment, Row};
use super::{Kind, OK, index};
use crate::identity::check_project;
use crate::store::clock;
use crate::store::{Db, Store};
use crate::{Error, Namespace, Person, Result, Role};

/// As a filter's outcome, every call that the charts count as an error.
pub const FAILED: &str = "failed";
const USUAL_PAGE: u32 = 100;
pub const LARGEST_AUDIT_PAGE: u32 = 10_000;
const ROWS_AT_ONCE: i64 = 128;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: Timestamp,
    /// Empty for a change to the whole namespace.
    pub project: String,
    pub kind: Kind,
    pub user: String,
    /// The id of the key that was used, `browser` or `server`.
    pub via: String,
    /// The connection that was called, or whatever was changed.
    pub target: String,
    /// The tool that was called, or a verb such as `connection.update`.
    pub action: String,
    /// `ok`, `cancelled` or a tool error's code. A write is `outcome_unknown` until it is answered.
    pub outcome: String,
    pub duration_ms: f64,
    pub detail: Option<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    /// Without it, an admin reads the whole namespace's audit.
    pub project: Option<String>,
    pub kind: Option<Kind>,
    pub user: Option<String>,
    pub target: Option<String>,
    /// The calls that came through this toolbox, and its own changes.
    pub toolbox: Option<String>,
    /// A tool may also be named as a toolbox of the project names it.
    pub action: Option<String>,
    /// One outcome, or `failed` for every call that neither worked nor waits for a person.
    pub outcome: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// The `id` of the last entry of the page before.
    pub before: Option<i64>,
    /// 100 unless given, and at most 10,000.
    pub limit: Option<u32>,
}

impl Namespace {
    pub async fn audit(&self, person: &Person, filter: &AuditFilter) -> Result<Vec<AuditEntry>> {
        match &filter.project {
            Some(project) => {
                person.require(Role::Manager, project)?;
                check_project(&mut *self.store.reader().await?, project).await?;
            }
            None => person.require_admin()?,
        }
        let limit = filter.limit.unwrap_or(USUAL_PAGE);
        if !(1..=LARGEST_AUDIT_PAGE).contains(&limit) {
            let message = format!("A page has 1 to {LARGEST_AUDIT_PAGE} entries.");
            return Err(Error::in_field("limit", message));
        }
        self.audit.catch_up().await;
        let filter = &self.as_recorded(person, filter).await?;
        let mut db = self.store.reader().await?;
        let mut ids = ids(&mut db, filter).await?;
        if !person.is_admin() {
            // What an earlier project of the same name did is not this one's managers' to read.
            ids.start = ids.start.max(last_deletion(&mut db, filter.project.as_deref()).await? + 1);
        }
        page(&mut db, filter, ids, limit as usize).await
    }
}

/// The newest `limit` records within `ids` that match, whether they are in rows or in batches.
pub(super) async fn page(
    db: &mut Db,
    filter: &AuditFilter,
    mut ids: Range<i64>,
    limit: usize,
) -> Result<Vec<AuditEntry>> {
    let mut entries = page_of_rows(db, filter, ids.clone(), limit).await?;
    if let Some(oldest) = entries.get(limit - 1) {
        ids.start = oldest.id;
    }
    entries.extend(index::page(db, filter, ids, limit).await?);
    entries.sort_by_key(|entry| Reverse(entry.id));
    entries.truncate(limit);
    Ok(entries)
}

async fn page_of_rows(
    db: &mut Db,
    filter: &AuditFilter,
    ids: Range<i64>,
    limit: usize,
) -> Result<Vec<AuditEntry>> {
    let (equalities, values) = equalities(filter);
    // A row is filed under its newest record, so one above the range may hold records within it.
    let mut below = ids.end.saturating_add(LONGEST_FOLD as i64);
    let mut found = BTreeMap::new();
    loop {
        let sql = format!(
            "SELECT * FROM audit WHERE id >= $1 AND id < $2 AND (id < $3 OR folded IS NOT NULL)
             {equalities} ORDER BY id DESC LIMIT {ROWS_AT_ONCE}"
        );
        // Unprepared, since the best plan depends on the values.
        let query = sqlx::query_as(AssertSqlSafe(sql)).persistent(false);
        let query = query.bind(ids.start).bind(below).bind(ids.end);
        let query = values.iter().fold(query, |query, value| query.bind(value.as_str()));
        let rows: Vec<Row> = query.fetch_all(&mut *db).await?;
        let is_last = rows.len() < ROWS_AT_ONCE as usize;
        below = rows.last().map_or(below, |row| row.id);
        for row in rows.into_iter().filter(|row| filter.takes_toolbox_of(row)).map(Arc::new) {
            if found.len() == limit && found.keys().next().is_some_and(|oldest| *oldest > row.id) {
                break;
            }
            let wanted = |it: &Moment| ids.contains(&it.id) && filter.covers(it.at);
            for moment in row.moments()?.into_iter().filter(wanted) {
                found.insert(moment.id, (row.clone(), moment));
                if found.len() > limit {
                    found.pop_first();
                }
            }
        }
        let is_full = found.len() == limit && found.keys().next().is_some_and(|it| *it >= below);
        if is_last || is_full {
            return found.into_values().rev().map(|(row, moment)| row.entry(moment)).collect();
        }
    }
}

/// Conditions from `$4` on, with their values. Only the one most likely to be rare may use its
/// index: SQLite has no statistics to choose by.
fn equalities(filter: &AuditFilter) -> (String, Vec<String>) {
    let outcome = filter.outcome.as_deref().filter(|outcome| *outcome != FAILED);
    let kind = filter.kind.map(Kind::as_str);
    let rarest_first = [
        ("outcome <> 'ok' AND outcome", outcome.filter(|outcome| *outcome != OK)),
        ("kind <> 'call' AND kind", kind.filter(|kind| *kind != Kind::Call.as_str())),
        ("user_name", filter.user.as_deref()),
        ("action", filter.action.as_deref()),
        ("target", filter.target.as_deref()),
        ("project", filter.project.as_deref()),
        ("outcome", outcome.filter(|outcome| *outcome == OK)),
        ("kind", kind.filter(|kind| *kind == Kind::Call.as_str())),
    ];
    let given = rarest_first.into_iter().filter_map(|(column, value)| Some((column, value?)));
    let conditions = given.enumerate().map(|(rank, (column, value))| {
        let without_index = if rank == 0 { "" } else { " || ''" };
        (format!(" AND {column}{without_index} = ${}", rank + 4), value.to_owned())
    });
    let (mut conditions, mut values): (String, Vec<_>) = conditions.unzip();
    if filter.outcome.as_deref() == Some(FAILED) {
        let waiting = WAITING.join("', '");
        let _ = write!(
            conditions,
            " AND outcome <> 'ok' AND outcome NOT IN ('{waiting}') AND kind || '' = 'call'"
        );
    }
    if let Some(toolbox) = &filter.toolbox {
        let (name, pattern) = (values.len() + 4, values.len() + 5);
        let _ = write!(conditions, " AND (target || '' = ${name} OR detail LIKE ${pattern})");
        values.extend([toolbox.clone(), format!("%\"toolbox\":\"{toolbox}\"%")]);
    }
    (conditions, values)
}

/// The ids that can match. Records are numbered as they are written, which is after they happen
/// and at most `longest_delay` after.
async fn ids(db: &mut Db, filter: &AuditFilter) -> Result<Range<i64>> {
    let (last_id, longest_delay): (i64, i64) =
        sqlx::query_as("SELECT last_id, longest_delay FROM audit_head").fetch_one(&mut *db).await?;
    let mut ids = 0..filter.before.unwrap_or(i64::MAX).min(last_id + 1);
    if let Some(since) = filter.since {
        ids.start = last_written_before(db, since.as_millisecond()).await? + 1;
    }
    if let Some(until) = filter.until {
        let written_by = until.as_millisecond() + longest_delay + 1;
        ids.end = ids.end.min(last_written_before(db, written_by).await? + 1);
    }
    Ok(ids)
}

async fn last_deletion(db: &mut Db, project: Option<&str>) -> Result<i64> {
    let id = sqlx::query_scalar(
        "SELECT COALESCE(MAX(id), 0) FROM audit
         WHERE action = 'project.delete' AND kind || '' = 'change' AND project || '' = $1",
    );
    Ok(id.bind(project).fetch_one(db).await?)
}

async fn last_written_before(db: &mut Db, at: i64) -> Result<i64> {
    let ids = sqlx::query_as(
        "SELECT
         (SELECT id FROM audit WHERE written_at < $1 ORDER BY written_at DESC, id DESC LIMIT 1),
         (SELECT id FROM audit_batches WHERE written_at < $1 ORDER BY written_at DESC, id DESC LIMIT 1)",
    );
    let (row, batch): (Option<i64>, Option<i64>) = ids.bind(at).fetch_one(db).await?;
    Ok(row.max(batch).unwrap_or(0))
}

impl AuditFilter {
    /// The query can only tell that the name stands somewhere in the row.
    fn takes_toolbox_of(&self, row: &Row) -> bool {
        self.toolbox.as_ref().is_none_or(|wanted| row.toolbox().as_ref() == Some(wanted))
    }

    pub(super) fn covers(&self, at: i64) -> bool {
        let at = clock::timestamp(at);
        self.since.is_none_or(|since| at >= since) && self.until.is_none_or(|until| at < until)
    }
}

/// How a call that was recorded before it was sent has turned out.
pub(crate) async fn outcome_of(db: &mut Db, call_id: &str) -> Result<Option<String>> {
    let outcome = sqlx::query_scalar("SELECT outcome FROM audit WHERE call_id = $1").bind(call_id);
    Ok(outcome.fetch_optional(db).await?)
}

pub(crate) async fn sweep(store: &Store, retention: Duration) -> Result<()> {
    store.sweep("audit", "written_at < $1", clock::before(retention)).await?;
    store.sweep("audit_batches", "written_at < $1", clock::before(retention)).await?;
    index::sweep(store).await?;
    super::activity::sweep(store, retention).await
}

#[cfg(test)]
mod tests;
