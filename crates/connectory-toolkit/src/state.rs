//! What a connection keeps between calls and across saves, such as sessions or a pool.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Values = HashMap<TypeId, (String, Arc<dyn Any + Send + Sync>)>;

/// One value of each type. It is read when a connector is bound, and never during a call.
#[derive(Default)]
pub struct ConnectionState(Mutex<Values>);

impl ConnectionState {
    /// The `T` that was made for the same `settings`, or else a new one in its place. A value that
    /// is replaced is dropped when the last call that uses it ends.
    pub fn get_or_make<T: Any + Send + Sync>(
        &self,
        settings: &str,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let mut values = self.values();
        let kept = values.get(&TypeId::of::<T>()).filter(|(made_for, _)| made_for == settings);
        kept.and_then(|(_, value)| value.clone().downcast().ok()).unwrap_or_else(|| {
            let value = Arc::new(make());
            values.insert(TypeId::of::<T>(), (settings.to_owned(), value.clone()));
            value
        })
    }

    /// Lets go of every value, since the connection is gone.
    pub fn end(&self) {
        self.values().clear();
    }

    fn values(&self) -> MutexGuard<'_, Values> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lasts_until_its_settings_change_or_the_connection_ends() {
        let state = ConnectionState::default();
        assert_eq!(*state.get_or_make("a", || 1), 1);
        assert_eq!(*state.get_or_make("a", || 2), 1);
        let second = Arc::downgrade(&state.get_or_make("b", || 3));
        assert_eq!(second.upgrade().as_deref(), Some(&3));
        state.end();
        assert!(second.upgrade().is_none());
    }
}
