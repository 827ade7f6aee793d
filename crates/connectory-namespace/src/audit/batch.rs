//! Many calls in one row.
//!
//! A row with its indexes costs about half as much as all the rest of a read call. So calls that
//! are written together share a row, in which each name stands once. Every record keeps its own
//! number and fields. What the row's indexes did is left to [`super::index`].

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::activity::is_failure;
use super::row::{advance_head, toolbox_in};
use super::{AuditEntry, AuditFilter, FAILED, Kind, Record};
use crate::store::{Db, clock, from_json};
use crate::{Error, Result};

/// Fewer calls than this are rows of their own.
pub(super) const SMALLEST_BATCH: usize = 8;
/// A query reads a whole batch for one record of it.
pub(super) const LARGEST_BATCH: usize = 1024;
const LARGEST_TEXT: usize = 256 << 10;

#[derive(sqlx::FromRow)]
pub(super) struct BatchRow {
    /// That of its last record. The others count back from it.
    id: i64,
    written_at: i64,
    calls: Vec<u8>,
}

/// Stored in postcard's format, which has no field names, so these types must never change.
#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    #[serde(borrow)]
    texts: Vec<&'a str>,
    calls: Vec<PackedCall>,
}

#[derive(Serialize, Deserialize)]
struct PackedCall {
    /// How long before the batch was written it began, in milliseconds.
    age: i64,
    micros: i64,
    /// Places in `texts`, in the order of [`Names`].
    names: [usize; 7],
    detail: Option<usize>,
}

/// The project, user, key, target, action, outcome and toolbox, which is empty if there was none.
pub(super) type Names<'a> = [&'a str; 7];
pub(super) const OUTCOME: usize = 5;

pub(super) struct Batch<'a> {
    pub(super) ids: Range<i64>,
    written_at: i64,
    packed: Packed<'a>,
}

/// `db` must be in a transaction, as for [`super::insert_all`].
pub(super) async fn insert(db: &mut Db, mut calls: &[&Record]) -> Result<(), sqlx::Error> {
    let (first_id, written_at) = advance_head(db, calls).await?;
    let mut id = first_id - 1;
    while !calls.is_empty() {
        let packed = pack(calls, written_at);
        calls = &calls[packed.calls.len()..];
        id += packed.calls.len() as i64;
        sqlx::query("INSERT INTO audit_batches (id, written_at, calls) VALUES ($1, $2, $3)")
            .bind(id)
            .bind(written_at)
            .bind(postcard::to_allocvec(&packed).expect("a vector has room for anything"))
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

/// As many of the first calls as one batch holds.
fn pack<'a>(records: &[&'a Record], written_at: i64) -> Packed<'a> {
    let (mut texts, mut text_bytes) = (IndexSet::<_, RandomState>::default(), 0);
    let mut calls = Vec::with_capacity(records.len().min(LARGEST_BATCH));
    for &record in records.iter().take(LARGEST_BATCH) {
        let mut place = |text: &'a str| {
            let (place, is_new) = texts.insert_full(text);
            text_bytes += usize::from(is_new) * text.len();
            place
        };
        let Record { project, user, via, target, action, outcome, .. } = record;
        let toolbox = record.detail.as_deref().and_then(toolbox_in).unwrap_or_default();
        let names: Names<'a> = [project, user, via, target, action, outcome, toolbox];
        calls.push(PackedCall {
            age: written_at - record.at,
            micros: record.micros(),
            names: names.map(&mut place),
            detail: record.detail.as_deref().map(place),
        });
        if text_bytes > LARGEST_TEXT {
            break;
        }
    }
    Packed { texts: Vec::from_iter(texts), calls }
}

impl BatchRow {
    pub(super) fn unpack(&self) -> Result<Batch<'_>> {
        let is_whole = |Packed { texts, calls }: &Packed<'_>| {
            let mut places = calls.iter().flat_map(|call| call.names.iter().chain(&call.detail));
            places.all(|place| *place < texts.len())
        };
        let packed = postcard::from_bytes(&self.calls).ok().filter(is_whole);
        let damaged = || Error::Corrupt(format!("the audit's batch {} is damaged", self.id));
        let packed = packed.ok_or_else(damaged)?;
        let ids = self.id + 1 - packed.calls.len() as i64..self.id + 1;
        Ok(Batch { ids, written_at: self.written_at, packed })
    }
}

impl<'a> Batch<'a> {
    pub(super) fn names(&self) -> impl Iterator<Item = (i64, Names<'a>)> {
        self.ids.clone().zip(self.packed.calls.iter().map(|call| self.names_of(call)))
    }

    /// The records within `ids` that match, newest first.
    pub(super) fn entries(
        &self,
        filter: &AuditFilter,
        ids: &Range<i64>,
    ) -> impl Iterator<Item = Result<AuditEntry>> {
        let numbered = self.ids.clone().rev().zip(self.packed.calls.iter().rev());
        let matching = numbered.filter(move |(id, call)| {
            ids.contains(id)
                && filter.takes(self.names_of(call))
                && filter.covers(self.written_at - call.age)
        });
        matching.map(|(id, call)| self.entry(id, call))
    }

    fn names_of(&self, call: &PackedCall) -> Names<'a> {
        call.names.map(|place| self.packed.texts[place])
    }

    fn entry(&self, id: i64, call: &PackedCall) -> Result<AuditEntry> {
        let [project, user, via, target, action, outcome, _] =
            self.names_of(call).map(str::to_owned);
        Ok(AuditEntry {
            id,
            at: clock::timestamp(self.written_at - call.age),
            project,
            kind: Kind::Call,
            user,
            via,
            target,
            action,
            outcome,
            duration_ms: call.micros as f64 / 1000.0,
            detail: call.detail.map(|place| from_json(self.packed.texts[place])).transpose()?,
        })
    }
}

impl AuditFilter {
    /// In the order of [`Names`].
    pub(super) fn names(&self) -> [Option<&str>; 7] {
        let Self { project, user, target, action, outcome, toolbox, .. } = self;
        [project, user, &None, target, action, outcome, toolbox].map(Option::as_deref)
    }

    fn takes(&self, names: Names<'_>) -> bool {
        (0..).zip(self.names()).all(|(field, wanted)| match (field, wanted) {
            (OUTCOME, Some(FAILED)) => is_failure(names[field]),
            _ => wanted.is_none_or(|wanted| wanted == names[field]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_batch_stays_readable_and_a_damaged_one_is_an_error() {
        let calls = b"\x03\x01a\x02ok\x02{}\x01\x0a\xb8\x17\x00\x00\x00\x00\x00\x01\x00\x01\x02";
        let row = |calls: &[u8]| BatchRow { id: 7, written_at: 1000, calls: calls.to_vec() };
        let (whole, filter) = (row(calls), AuditFilter::default());
        let entry = whole.unpack().unwrap().entries(&filter, &(0..8)).next().unwrap().unwrap();
        assert_eq!((entry.id, entry.at.as_millisecond(), entry.duration_ms), (7, 995, 1.5));
        assert_eq!((&*entry.user, &*entry.outcome), ("a", "ok"));
        assert_eq!(entry.detail, Some(serde_json::json!({})));

        for end in 0..calls.len() {
            assert!(row(&calls[..end]).unpack().is_err());
        }
        assert!(row(&[&calls[..calls.len() - 1], b"\x03"].concat()).unpack().is_err());
    }
}
