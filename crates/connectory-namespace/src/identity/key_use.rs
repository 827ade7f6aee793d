//! When each key was last used. A call only notes that in memory, and seldom, and the notes are
//! written together later. So the time may be some minutes early, and a crash loses the newest.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::store::{Store, clock};
use crate::{Caller, Result};

const NOTE_EVERY_MS: i64 = 10 * 60 * 1000;
/// So that other writers get their turn.
const KEYS_PER_TRANSACTION: usize = 500;

/// By the key's id.
#[derive(Default)]
pub(crate) struct KeyUses(Mutex<HashMap<Arc<str>, i64>>);

impl KeyUses {
    pub(super) fn note(&self, caller: &Caller) {
        let now = clock::now();
        if caller.noted_at().load(Relaxed) < now - NOTE_EVERY_MS {
            caller.noted_at().store(now, Relaxed);
            self.unwritten().insert(caller.via(), now);
        }
    }

    /// A use that has yet to be written.
    pub(super) fn latest(&self, key: &str) -> Option<i64> {
        self.unwritten().get(key).copied()
    }

    pub(crate) async fn write(&self, store: &Store) -> Result<()> {
        let mut uses = Vec::from_iter(self.unwritten().clone());
        // Replicas then lock the rows in one order.
        uses.sort();
        for batch in uses.chunks(KEYS_PER_TRANSACTION) {
            let mut tx = store.begin().await?;
            for (key, at) in batch {
                sqlx::query(
                    "UPDATE keys SET used_at = $2 WHERE id = $1 AND coalesce(used_at, 0) < $2",
                )
                .bind(&**key)
                .bind(at)
                .execute(&mut *tx)
                .await?;
            }
            tx.commit().await?;
            let mut unwritten = self.unwritten();
            for (key, _) in batch {
                unwritten.remove(key);
            }
        }
        Ok(())
    }

    fn unwritten(&self) -> MutexGuard<'_, HashMap<Arc<str>, i64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
