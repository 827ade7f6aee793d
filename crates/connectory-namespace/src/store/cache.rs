//! What a warm call reads in place of the database.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Bounded and sharded. A value that was being loaded while something was forgotten is not kept,
/// since it may have been read before the change.
pub(crate) struct Cache<K, V> {
    entries: quick_cache::sync::Cache<K, V>,
    forgettings: AtomicU64,
}

impl<K: Eq + Hash + Clone, V: Clone> Cache<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { entries: quick_cache::sync::Cache::new(capacity), forgettings: AtomicU64::new(0) }
    }

    /// Callers that miss together share one load. Failures are not remembered.
    pub(crate) async fn get_or_load<E, F>(&self, key: &K, load: impl FnOnce() -> F) -> Result<V, E>
    where
        F: Future<Output = Result<V, E>>,
    {
        match self.entries.get(key) {
            Some(value) => Ok(value),
            // Boxed, so that the warm path does not carry the cold one's state.
            None => Box::pin(self.load(key, load())).await,
        }
    }

    async fn load<E>(&self, key: &K, load: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let vacancy = match self.entries.get_value_or_guard_async(key).await {
            Ok(value) => return Ok(value),
            Err(vacancy) => vacancy,
        };
        let before = self.forgettings.load(SeqCst);
        let value = load.await?;
        if self.forgettings.load(SeqCst) == before {
            let _ = vacancy.insert(value.clone());
        }
        if self.forgettings.load(SeqCst) != before {
            self.entries.remove(key);
        }
        Ok(value)
    }

    pub(crate) fn forget(&self, key: &K) {
        self.forgettings.fetch_add(1, SeqCst);
        self.entries.remove(key);
    }

    pub(crate) fn forget_where(&self, stale: impl Fn(&K, &V) -> bool) {
        self.forgettings.fetch_add(1, SeqCst);
        self.entries.retain(|key, value| !stale(key, value));
    }

    pub(crate) fn forget_all(&self) {
        self.forget_where(|_, _| true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_value_loaded_across_a_change_is_not_kept() {
        let cache = Cache::new(16);
        let racing = || async {
            cache.forget_all();
            Ok::<_, ()>("stale")
        };
        assert_eq!(cache.get_or_load(&1, racing).await, Ok("stale"));
        assert_eq!(cache.get_or_load(&1, || async { Ok::<_, ()>("fresh") }).await, Ok("fresh"));
        assert_eq!(cache.get_or_load(&1, || async { Err(()) }).await, Ok("fresh"));
    }
}
