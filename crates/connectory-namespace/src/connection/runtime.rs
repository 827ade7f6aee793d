//! What a connection keeps on one replica for as long as it exists.
//!
//! A snapshot is thrown away at every save, and whenever a cache is cleared. The count of calls in
//! flight, sessions and pools must survive both, so they live here, by the connection's id.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use connectory_toolkit::ConnectionState;

use crate::Result;
use crate::store::Store;

#[derive(Default)]
pub(crate) struct Runtime {
    /// The connector's own.
    pub(super) state: ConnectionState,
    calls: AtomicUsize,
}

/// One call in flight.
pub(crate) struct CallSlot<'a>(&'a Runtime);

/// Looked into when a snapshot is made, and never during a call.
#[derive(Default)]
pub(crate) struct Runtimes(Mutex<HashMap<String, Arc<Runtime>>>);

impl Runtime {
    /// `None` if `limit` calls are in flight.
    pub(crate) fn admit(&self, limit: usize) -> Option<CallSlot<'_>> {
        let one_more = |calls| (calls < limit).then_some(calls + 1);
        self.calls.fetch_update(Relaxed, Relaxed, one_more).ok().map(|_| CallSlot(self))
    }
}

impl Drop for CallSlot<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, Relaxed);
    }
}

impl Runtimes {
    pub(super) fn of(&self, id: &str) -> Arc<Runtime> {
        self.all().entry(id.to_owned()).or_default().clone()
    }

    pub(crate) fn end(&self, id: &str) {
        let ended = self.all().remove(id);
        ended.inspect(|runtime| runtime.state.end());
    }

    /// Ends those whose deletion this replica did not hear of.
    pub(crate) async fn sweep(&self, store: &Store) -> Result<()> {
        // Taken first, so that a connection that is made meanwhile is not among them.
        let held = Vec::from_iter(self.all().keys().cloned());
        let existing = sqlx::query_scalar("SELECT id FROM connections");
        let existing = HashSet::<String>::from_iter(existing.fetch_all(store.readers()).await?);
        held.iter().filter(|id| !existing.contains(*id)).for_each(|id| self.end(id));
        Ok(())
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, Arc<Runtime>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
