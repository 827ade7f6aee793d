//! Records as the store holds them.
//!
//! Indexing a row costs about as much as the rest of a read call. So records that are written
//! together and differ only in their time share one row, which lists each one's number, time and
//! duration. Nothing is lost, and reading gives them back one by one.

use std::borrow::Borrow;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{AuditEntry, Kind, Record};
use crate::Result;
use crate::store::clock;
use crate::store::{Db, from_json, from_word, to_json};

/// The records of one row are numbered within this distance of each other.
pub(super) const LONGEST_FOLD: usize = 4096;
const COLUMNS: usize = 14;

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
#[derive(Serialize, Deserialize)]
struct Folded(i64, i64, i64);

/// A row to be: one of its records, and the moments of all, oldest first.
type Fold<'a> = (&'a Record, Vec<Moment>);

impl Row {
    pub(super) fn moments(&self) -> Result<Vec<Moment>> {
        let Self { id, at, micros, .. } = *self;
        let folded: Vec<Folded> = self.folded.as_ref().map_or(Ok(Vec::new()), from_json)?;
        let unfold = |Folded(ids, millis, micros)| Moment { id: id - ids, at: at - millis, micros };
        Ok(folded.into_iter().map(unfold).chain([Moment { id, at, micros }]).collect())
    }

    /// The one that a call came through, or that was changed.
    pub(super) fn toolbox(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Detail {
            toolbox: String,
        }
        if self.kind != Kind::Call.as_str() {
            return self.action.starts_with("toolbox.").then(|| self.target.clone());
        }
        let detail = self.detail.as_ref().and_then(|it| from_json::<Detail>(it).ok());
        detail.map(|it| it.toolbox)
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

/// `db` must be in a transaction. The lock on the head that it then holds makes records appear in
/// the order of their numbers, so that paging misses none.
pub(crate) async fn insert_all(
    db: &mut Db,
    records: &[impl Borrow<Record> + Sync],
) -> Result<(), sqlx::Error> {
    for records in records.chunks(LONGEST_FOLD) {
        let records = &Vec::from_iter(records.iter().map(Borrow::borrow));
        let (first_id, written_at) = advance_head(db, records).await?;
        let folds = fold(records, first_id);
        let mut folds = folds.as_slice();
        for (rows, sql) in &*INSERTS {
            while let Some((chunk, rest)) = folds.split_at_checked(*rows) {
                insert(db, sql.clone(), chunk, written_at).await?;
                folds = rest;
            }
        }
    }
    Ok(())
}

/// Completes the record that was written before this call was sent. Says whether there was one.
pub(super) async fn settle(db: &mut Db, record: &Record) -> Result<bool, sqlx::Error> {
    sqlx::query("UPDATE audit SET outcome = $2, micros = $3 WHERE call_id = $1")
        .bind(record.call_id.as_deref())
        .bind(record.outcome)
        .bind(record.micros())
        .execute(db)
        .await
        .map(|settled| settled.rows_affected() > 0)
}

/// The first record's number, and a time of writing that never goes back, whatever the clocks do.
async fn advance_head(db: &mut Db, records: &[&Record]) -> Result<(i64, i64), sqlx::Error> {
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

fn fold<'a>(records: &[&'a Record], first_id: i64) -> Vec<Fold<'a>> {
    let mut folds = IndexMap::new();
    for (id, &record) in (first_id..).zip(records) {
        let Record { project, kind, user, via, target, action, outcome, call_id, detail, .. } =
            record;
        let alike = (project, kind, user, via, target, action, outcome, call_id, detail);
        let (_, moments) = folds.entry(alike).or_insert((record, Vec::new()));
        moments.push(Moment { id, at: record.at, micros: record.micros() });
    }
    folds.into_values().collect()
}

async fn insert(
    db: &mut Db,
    sql: Arc<str>,
    folds: &[Fold<'_>],
    written_at: i64,
) -> Result<(), sqlx::Error> {
    let mut query = sqlx::query(AssertSqlSafe(sql));
    for (record, moments) in folds {
        let (newest, earlier) = moments.split_last().expect("a fold has a record");
        let behind = |it: &Moment| Folded(newest.id - it.id, newest.at - it.at, it.micros);
        let folded =
            (!earlier.is_empty()).then(|| to_json(&Vec::from_iter(earlier.iter().map(behind))));
        query = query
            .bind(newest.id)
            .bind(written_at)
            .bind(newest.at)
            .bind(newest.micros)
            .bind(&*record.project)
            .bind(record.kind.as_str())
            .bind(&*record.user)
            .bind(&*record.via)
            .bind(&*record.target)
            .bind(&*record.action)
            .bind(record.outcome)
            .bind(record.call_id.as_deref())
            .bind(record.detail.as_deref())
            .bind(folded);
    }
    query.execute(db).await.map(drop)
}

fn insert_statement(rows: usize) -> String {
    let mut sql = "INSERT INTO audit (id, written_at, at, micros, project, kind, user_name, via,
                   target, action, outcome, call_id, detail, folded) VALUES ("
        .to_owned();
    for number in 1..=rows * COLUMNS {
        let after = match number % COLUMNS {
            0 if number == rows * COLUMNS => ")",
            0 => "),(",
            _ => ",",
        };
        let _ = write!(sql, "${number}{after}");
    }
    sql
}
