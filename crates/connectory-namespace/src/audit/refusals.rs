//! Calls that a limit turned away, counted by key and tool.
//!
//! A client can be refused far faster than it can be served. If each refusal were a record, the
//! client that is most over its limit would fill the disk, and delay everyone else's writes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::json;

use super::Record;

/// The user, key, project, target and action.
type Alike = [Arc<str>; 5];

#[derive(Default)]
pub(super) struct Refusals(Mutex<HashMap<Alike, Record>>);

impl Refusals {
    /// Says whether it is the first of its kind since the last were taken.
    pub(super) fn count(&self, record: Record) -> bool {
        let Record { user, via, project, target, action, .. } = &record;
        match self.firsts().entry([user, via, project, target, action].map(Arc::clone)) {
            Entry::Occupied(mut first) => {
                first.get_mut().count += 1;
                false
            }
            Entry::Vacant(none) => {
                none.insert(Record { detail: None, duration: Duration::ZERO, ..record });
                true
            }
        }
    }

    /// The first of each kind, with the number that it stands for.
    pub(super) fn take(&self) -> Vec<Record> {
        let mut firsts = Vec::from_iter(std::mem::take(&mut *self.firsts()).into_values());
        firsts.sort_by_key(|first| first.at);
        for first in &mut firsts {
            first.detail = Some(json!({ "count": first.count }).to_string());
        }
        firsts
    }

    fn firsts(&self) -> MutexGuard<'_, HashMap<Alike, Record>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
