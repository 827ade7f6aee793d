//! Finding calls in batches by their project, user, target, action, outcome or toolbox.
//!
//! Records are numbered in segments. Once a segment is complete, each name that occurs in it gets
//! one row, which lists the records that have it. That is a few hundred rows for thousands of calls,
//! and is written behind them. The newest segment has no index, and is read whole.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use sqlx::{AssertSqlSafe, Row};
use tokio::sync::Notify;

use super::activity::is_failure;
use super::batch::{BatchRow, LARGEST_BATCH, OUTCOME};
use super::row::rows_of_placeholders;
use super::{AuditEntry, AuditFilter, FAILED, Kind, OK};
use crate::Result;
use crate::store::{Db, Store};

/// A batch belongs to the segment of its last record.
const SEGMENT: i64 = 1 << 14;
/// The positions among a call's names of those that can be asked for, the likeliest to be rare first.
const RAREST_FIRST: [usize; 6] = [OUTCOME, 1, 4, 6, 3, 0];
const LONGEST_TERM: usize = 200;
const TERMS_AT_ONCE: usize = 32;
/// A query reads this many rows at first, since they often fill its page, and then ever more.
const FIRST_READ: usize = 2;
const LARGEST_READ: usize = 64;

/// A name with its position. Nearly every outcome is `ok`, so that one is not worth listing.
fn terms(names: [Option<&str>; 7]) -> impl Iterator<Item = (usize, &str)> {
    let given = RAREST_FIRST.into_iter().filter_map(move |field| Some((field, names[field]?)));
    given.filter(|term| *term != (OUTCOME, OK) && !term.1.is_empty())
}

fn stored((field, name): (usize, &str)) -> Vec<u8> {
    [&[field as u8], &name.as_bytes()[..name.len().min(LONGEST_TERM)]].concat()
}

/// The number from which a segment's records are counted, so that each takes two bytes.
fn origin(segment: i64) -> i64 {
    segment * SEGMENT - LARGEST_BATCH as i64
}

/// Runs for good. A failure costs only speed, and the next batch brings another try.
pub(super) async fn keep_up(store: Store, batch_written: Arc<Notify>) {
    loop {
        batch_written.notified().await;
        while index_next_segment(&store).await.inspect_err(|it| it.log()).unwrap_or(false) {}
    }
}

/// Says whether there was a complete segment to index.
pub(super) async fn index_next_segment(store: &Store) -> Result<bool> {
    let mut db = store.reader().await?;
    let (indexed_below, next, last_id): (i64, Option<i64>, i64) = sqlx::query_as(
        "SELECT indexed_below, (SELECT MIN(id) FROM audit_batches WHERE id >= indexed_below), last_id
         FROM audit_index_head, audit_head",
    )
    .fetch_one(&mut *db)
    .await?;
    let Some(segment) = next.map(|id| id / SEGMENT).filter(|it| *it < last_id / SEGMENT) else {
        return Ok(false);
    };
    let lists = Vec::from_iter(list_records(&mut db, segment).await?);
    drop(db);

    let mut tx = store.begin().await?;
    let claim = "UPDATE audit_index_head SET indexed_below = $1 WHERE indexed_below = $2";
    let claim = sqlx::query(claim).bind((segment + 1) * SEGMENT).bind(indexed_below);
    if claim.execute(&mut *tx).await?.rows_affected() == 0 {
        // Another replica was quicker.
        return Ok(true);
    }
    for lists in lists.chunks(TERMS_AT_ONCE) {
        let rows = rows_of_placeholders(lists.len(), 3);
        let sql = format!("INSERT INTO audit_index (term, segment, records) VALUES {rows}");
        let mut insert = sqlx::query(AssertSqlSafe(sql));
        for (term, records) in lists {
            insert = insert.bind(term.as_slice()).bind(segment).bind(records.as_slice());
        }
        insert.execute(&mut *tx).await?;
    }
    tx.commit().await?;
    Ok(true)
}

/// For each term, its records in ascending order.
async fn list_records(db: &mut Db, segment: i64) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let (mut lists, mut from) = (BTreeMap::<_, Vec<u8>>::new(), segment * SEGMENT);
    loop {
        let rows = "SELECT * FROM audit_batches WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3";
        let rows = sqlx::query_as(rows).bind(from).bind((segment + 1) * SEGMENT);
        let rows: Vec<BatchRow> = rows.bind(LARGEST_READ as i64).fetch_all(&mut *db).await?;
        let mut found = HashMap::<_, Vec<u8>, RandomState>::default();
        for row in &rows {
            let batch = row.unpack()?;
            for (id, names) in batch.names() {
                let place = ((id - origin(segment)) as u16).to_be_bytes();
                let failed = is_failure(names[OUTCOME]).then_some((OUTCOME, FAILED));
                for term in terms(names.map(Some)).chain(failed) {
                    found.entry(term).or_default().extend(place);
                }
            }
            from = batch.ids.end;
        }
        for (term, records) in found {
            lists.entry(stored(term)).or_default().extend(records);
        }
        if rows.len() < LARGEST_READ {
            // Long names that are cut to one term have each brought a list of their own.
            lists.values_mut().for_each(|records| records.as_chunks_mut::<2>().0.sort_unstable());
            return Ok(lists);
        }
    }
}

/// A page that is being filled, newest first.
struct Search<'a> {
    filter: &'a AuditFilter,
    /// What has yet to be looked at.
    ids: Range<i64>,
    limit: usize,
    found: Vec<AuditEntry>,
}

/// The newest `limit` of the batches' records that are within `ids` and match.
pub(super) async fn page(
    db: &mut Db,
    filter: &AuditFilter,
    ids: Range<i64>,
    limit: usize,
) -> Result<Vec<AuditEntry>> {
    if filter.kind.is_some_and(|kind| kind != Kind::Call) {
        return Ok(Vec::new());
    }
    let mut search = Search { filter, ids, limit, found: Vec::new() };
    let terms = Vec::from_iter(terms(filter.names()).map(stored));
    if terms.is_empty() {
        search.read_back_to(db, 0).await?;
    } else {
        let indexed_below = sqlx::query_scalar("SELECT indexed_below FROM audit_index_head");
        let indexed_below: i64 = indexed_below.fetch_one(&mut *db).await?;
        search.read_back_to(db, indexed_below).await?;
        search.look_up(db, &terms, indexed_below / SEGMENT).await?;
    }
    Ok(search.found)
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.found.len() == self.limit || self.ids.is_empty()
    }

    /// `rows` are the newest first.
    fn take(&mut self, rows: &[BatchRow]) -> Result<()> {
        for row in rows {
            if self.is_done() {
                break;
            }
            let batch = row.unpack()?;
            for entry in batch.entries(self.filter, &self.ids).take(self.limit - self.found.len()) {
                self.found.push(entry?);
            }
            self.ids.end = self.ids.end.min(batch.ids.start);
        }
        Ok(())
    }

    async fn read_back_to(&mut self, db: &mut Db, lowest: i64) -> Result<()> {
        let mut at_once = FIRST_READ;
        while !self.is_done() {
            // The batch that holds the range's last record may end beyond it.
            let rows = sqlx::query_as(
                "SELECT * FROM audit_batches WHERE id >= $1
                 AND id <= COALESCE((SELECT MIN(id) FROM audit_batches WHERE id >= $2), $2)
                 ORDER BY id DESC LIMIT $3",
            );
            let rows = rows.bind(lowest.max(self.ids.start)).bind(self.ids.end - 1);
            let rows: Vec<BatchRow> = rows.bind(at_once as i64).fetch_all(&mut *db).await?;
            self.take(&rows)?;
            if rows.len() < at_once {
                break;
            }
            at_once = LARGEST_READ.min(at_once * 4);
        }
        Ok(())
    }

    async fn look_up(&mut self, db: &mut Db, terms: &[Vec<u8>], mut below: i64) -> Result<()> {
        let mut at_once = FIRST_READ;
        while !self.is_done() {
            below = below.min(self.ids.end.saturating_add(LARGEST_BATCH as i64) / SEGMENT + 1);
            let segments = self.ids.start / SEGMENT..below;
            let listed = records_with(db, terms, segments, at_once).await?;
            let mut ids = listed.iter().flat_map(|(_, ids)| ids).copied();
            while !self.is_done() {
                let next = ids.by_ref().filter(|id| self.ids.contains(id));
                let next =
                    Vec::from_iter(next.take(LARGEST_READ.min(self.limit - self.found.len())));
                if next.is_empty() {
                    break;
                }
                self.take(&batches_with(db, &next).await?)?;
            }
            match listed.last() {
                Some((oldest, _)) if listed.len() == at_once => below = *oldest,
                _ => break,
            }
            at_once = LARGEST_READ.min(at_once * 4);
        }
        Ok(())
    }
}

/// The newest `limit` segments that have the first term, each with its records that have them all.
async fn records_with(
    db: &mut Db,
    terms: &[Vec<u8>],
    segments: Range<i64>,
    limit: usize,
) -> Result<Vec<(i64, Vec<i64>)>> {
    let mut sql = "SELECT segment, records".to_owned();
    for number in 5..terms.len() + 4 {
        let _ = write!(
            sql,
            ", (SELECT records FROM audit_index WHERE term = ${number} AND segment = rarest.segment)"
        );
    }
    sql += " FROM audit_index rarest WHERE term = $4 AND segment >= $1 AND segment < $2
             ORDER BY segment DESC LIMIT $3";
    let query = sqlx::query(AssertSqlSafe(sql)).bind(segments.start).bind(segments.end);
    let query = terms.iter().fold(query.bind(limit as i64), |query, it| query.bind(it.as_slice()));
    let intersect = |row: sqlx::any::AnyRow| {
        let (segment, rarest): (i64, Vec<u8>) = (row.try_get(0)?, row.try_get(1)?);
        let mut places = rarest.as_chunks::<2>().0.to_vec();
        for column in 2..=terms.len() {
            let others = row.try_get::<Option<Vec<u8>>, _>(column)?.unwrap_or_default();
            places.retain(|place| others.as_chunks().0.binary_search(place).is_ok());
        }
        let id = |place| origin(segment) + i64::from(u16::from_be_bytes(place));
        Ok((segment, places.into_iter().rev().map(id).collect()))
    };
    query.fetch_all(db).await?.into_iter().map(intersect).collect()
}

async fn batches_with(db: &mut Db, ids: &[i64]) -> Result<Vec<BatchRow>> {
    let holder = |number| format!("(SELECT MIN(id) FROM audit_batches WHERE id >= ${number})");
    let holders = Vec::from_iter((1..=LARGEST_READ).map(holder)).join(", ");
    let sql = format!("SELECT * FROM audit_batches WHERE id IN ({holders}) ORDER BY id DESC");
    // Always as many, so that the statement is prepared once.
    let ids = ids.iter().cycle().take(LARGEST_READ);
    let query = ids.fold(sqlx::query_as(AssertSqlSafe(sql)), |query, id| query.bind(id));
    Ok(query.fetch_all(db).await?)
}

/// Forgets the segments whose batches are all gone.
pub(super) async fn sweep(store: &Store) -> Result<()> {
    let oldest = "SELECT COALESCE((SELECT MIN(id) FROM audit_batches), last_id) FROM audit_head";
    let oldest: i64 = sqlx::query_scalar(oldest).fetch_one(store.readers()).await?;
    store.sweep("audit_index", "segment < $1", oldest / SEGMENT).await
}
