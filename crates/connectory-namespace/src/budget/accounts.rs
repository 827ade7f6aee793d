//! Accounts that last as long as anyone holds them, and can be found again meanwhile.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// So that a key keeps its share when its cached caller is loaded again.
pub(super) struct Accounts<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> Accounts<K, V> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(super) fn open(&self, key: K, new: impl FnOnce() -> V) -> Arc<V> {
        let mut all = self.all();
        let known = all.entry(key).or_default();
        let account = known.upgrade().unwrap_or_else(|| Arc::new(new()));
        *known = Arc::downgrade(&account);
        account
    }

    pub(super) fn sweep(&self) {
        self.all().retain(|_, account| account.strong_count() > 0);
    }

    fn all(&self) -> MutexGuard<'_, HashMap<K, Weak<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
