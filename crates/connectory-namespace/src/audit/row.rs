//! A record as a row of its own: a change, a write, or a call that had little company.
//!
//! Format 1 folded records that differed only in their time into one row. None is written so any
//! more, and reading gives them back one by one.

use std::borrow::Borrow;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::{AuditEntry, Kind, Record};
use crate::Result;
use crate::store::clock;
use crate::store::{Db, from_json, from_word};

/// The records of one row are numbered within this distance of each other.
pub(super) const LONGEST_FOLD: usize = 4096;
const COLUMNS: usize = 13;

/// Two sizes, so that each is prepared once. SQLite binds a parameter in time that grows with
/// their number, so longer statements are slower.
static INSERTS: LazyLock<[(usize, Arc<str>); 2]> =
    LazyLock::new(|| [8, 1].map(|rows| (rows, insert_statement(rows).into())));

#[derive(sqlx::FromRow)]
pub(super) struct Row {
    /// With `at` and `micros`, that of the row's newest record.
    pub(super) id: i64,
    at: i64,
    micros: i64,
    project: String,
    kind: String,
    user_name: String,
    via: String,
    target: String,
    action: String,
    outcome: String,
    detail: Option<String>,
    folded: Option<String>,
}

/// What tells one record of a row from the others.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) id: i64,
    pub(super) at: i64,
    micros: i64,
}

/// An earlier record: how far its number and its time are behind the row's, and its duration.
#[derive(Deserialize)]
struct Folded(i64, i64, i64);

impl Row {
    pub(super) fn moments(&self) -> Result<Vec<Moment>> {
        let Self { id, at, micros, .. } = *self;
        let folded: Vec<Folded> = self.folded.as_ref().map_or(Ok(Vec::new()), from_json)?;
        let unfold = |Folded(ids, millis, micros)| Moment { id: id - ids, at: at - millis, micros };
        Ok(folded.into_iter().map(unfold).chain([Moment { id, at, micros }]).collect())
    }

    /// The one that a call came through, or that was changed.
    pub(super) fn toolbox(&self) -> Option<String> {
        if self.kind != Kind::Call.as_str() {
            return self.action.starts_with("toolbox.").then(|| self.target.clone());
        }
        self.detail.as_deref().and_then(toolbox_in).map(str::to_owned)
    }

    pub(super) fn entry(&self, moment: Moment) -> Result<AuditEntry> {
        Ok(AuditEntry {
            id: moment.id,
            at: clock::timestamp(moment.at),
            project: self.project.clone(),
            kind: from_word(&self.kind)?,
            user: self.user_name.clone(),
            via: self.via.clone(),
            target: self.target.clone(),
            action: self.action.clone(),
            outcome: self.outcome.clone(),
            duration_ms: moment.micros as f64 / 1000.0,
            detail: self.detail.as_ref().map(from_json).transpose()?,
        })
    }
}

/// The toolbox that a call's detail names.
pub(super) fn toolbox_in(detail: &str) -> Option<&str> {
    #[derive(Deserialize)]
    struct Detail<'a> {
        toolbox: &'a str,
    }
    serde_json::from_str::<Detail<'_>>(detail).ok().map(|detail| detail.toolbox)
}

/// `db` must be in a transaction. The lock on the head that it then holds makes records appear in
/// the order of their numbers, so that paging misses none.
pub(crate) async fn insert_all(
    db: &mut Db,
    records: &[impl Borrow<Record> + Sync],
) -> Result<(), sqlx::Error> {
    if records.is_empty() {
        return Ok(());
    }
    let records = Vec::from_iter(records.iter().map(Borrow::borrow));
    let (mut id, written_at) = advance_head(db, &records).await?;
    let mut records = records.as_slice();
    for (rows, sql) in &*INSERTS {
        while let Some((chunk, rest)) = records.split_at_checked(*rows) {
            insert(db, sql.clone(), chunk, id, written_at).await?;
            (records, id) = (rest, id + chunk.len() as i64);
        }
    }
    Ok(())
}

/// Completes the record that was written before this call was sent. Says whether there was one.
pub(super) async fn settle(db: &mut Db, record: &Record) -> Result<bool, sqlx::Error> {
    // Its detail holds only what came after, and is joined to the stored object once.
    sqlx::query(
        "UPDATE audit SET outcome = $2, micros = $3, detail = CASE
           WHEN $4 = '' OR micros <> 0 THEN detail
           WHEN COALESCE(detail, '{}') = '{}' THEN $4
           ELSE substr(detail, 1, length(detail) - 1) || ',' || substr($4, 2) END
         WHERE call_id = $1",
    )
    .bind(record.call_id.as_deref())
    .bind(record.outcome)
    .bind(record.micros())
    .bind(record.detail.as_deref().unwrap_or_default())
    .execute(db)
    .await
    .map(|settled| settled.rows_affected() > 0)
}

/// The first record's number, and a time of writing that never goes back, whatever the clocks do.
pub(super) async fn advance_head(
    db: &mut Db,
    records: &[&Record],
) -> Result<(i64, i64), sqlx::Error> {
    let times = records.iter().map(|record| record.at);
    let (earliest, now) = (times.clone().min(), times.fold(clock::now(), i64::max));
    sqlx::query_as(
        "UPDATE audit_head SET last_id = last_id + $1,
           written_at = CASE WHEN written_at > $2 THEN written_at ELSE $2 END,
           longest_delay = CASE
             WHEN written_at > $2 AND written_at - $3 > longest_delay THEN written_at - $3
             WHEN $2 - $3 > longest_delay THEN $2 - $3 ELSE longest_delay END
         RETURNING last_id - $1 + 1, written_at",
    )
    .bind(records.len() as i64)
    .bind(now)
    .bind(earliest.unwrap_or(now))
    .fetch_one(db)
    .await
}

async fn insert(
    db: &mut Db,
    sql: Arc<str>,
    records: &[&Record],
    first_id: i64,
    written_at: i64,
) -> Result<(), sqlx::Error> {
    let mut query = sqlx::query(AssertSqlSafe(sql));
    for (id, record) in (first_id..).zip(records) {
        query = query
            .bind(id)
            .bind(written_at)
            .bind(record.at)
            .bind(record.micros())
            .bind(&*record.project)
            .bind(record.kind.as_str())
            .bind(&*record.user)
            .bind(&*record.via)
            .bind(&*record.target)
            .bind(&*record.action)
            .bind(record.outcome)
            .bind(record.call_id.as_deref())
            .bind(record.detail.as_deref());
    }
    query.execute(db).await.map(drop)
}

fn insert_statement(rows: usize) -> String {
    format!(
        "INSERT INTO audit (id, written_at, at, micros, project, kind, user_name, via, target,
                            action, outcome, call_id, detail) VALUES {}",
        rows_of_placeholders(rows, COLUMNS)
    )
}

/// `($1,$2),($3,$4)` and so on.
pub(super) fn rows_of_placeholders(rows: usize, columns: usize) -> String {
    let numbers = Vec::from_iter((1..=rows * columns).map(|number| format!("${number}")));
    Vec::from_iter(numbers.chunks(columns).map(|row| format!("({})", row.join(",")))).join(",")
}
