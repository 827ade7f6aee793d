//! The memory that requests and replies in flight may take, and each key's share of it.
//!
//! A key may hold twice as much as is left for everyone else. So a key that is alone can use two
//! thirds of the budget, shares shrink as the server fills, and a key that holds little finds room
//! long after the greedy ones are refused. Nothing queues, since whatever waits holds memory too.
//! The amounts are estimates from sizes on the wire, which cost two atomics and no allocator hook.

mod heavy;
mod replies;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytes::Bytes;
use connectory_toolkit::{ErrorCode, ToolError};

pub use self::heavy::Weight;
pub(crate) use self::replies::MeteredTransport;
use crate::{Caller, Namespace};

/// Working on JSON takes up to this many times its size, the text included.
pub const JSON_WEIGHT: usize = 10;
/// What a call takes whatever its size: its task, and the buffers of its upstream's socket.
const CALL_BYTES: usize = 32 << 10;
const KEY_TO_FREE: usize = 2;
/// Higher than a key's, so that a key at its share leaves places for a connection's other users.
const CONNECTION_TO_FREE: usize = 4;
/// For the database, the log and name lookups.
const SPARE_FILES: usize = 128;

/// What one replica may take on at once.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub bytes: usize,
    /// The process's limit on open files.
    pub files: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { bytes: 256 << 20, files: usize::MAX }
    }
}

impl Capacity {
    /// Each has a client's socket and an upstream's, and leaves room for one that is idle.
    fn calls(self) -> usize {
        (self.bytes / CALL_BYTES).min(self.sockets() / 3).max(1)
    }

    /// More than there can be calls, so that some are always idle and can make way.
    pub fn clients(self) -> usize {
        (self.bytes / CALL_BYTES * 5 / 4).min(self.sockets() / 2).max(2)
    }

    fn sockets(self) -> usize {
        self.files.saturating_sub(SPARE_FILES).max(self.files / 2)
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "This key's requests and replies in flight have used up its share of the server's {} MiB. Let \
     some finish, and try again.", .0 >> 20
)]
pub struct OverBudget(usize);

impl From<OverBudget> for ToolError {
    fn from(refusal: OverBudget) -> Self {
        Self::new(ErrorCode::Throttled, refusal.to_string()).with_retry_after(Some(1))
    }
}

/// A user, and the id of their key.
type Holder = (Arc<str>, Arc<str>);

pub(crate) struct Budget {
    total: Arc<Total>,
    /// So that a key keeps its share when its cached caller is loaded again.
    shares: Mutex<HashMap<Holder, Weak<Held>>>,
    anonymous: Share,
}

#[derive(Debug)]
struct Total {
    limit: usize,
    /// Where open files run out before memory does, a call is priced so that both end together.
    call_bytes: usize,
    used: AtomicUsize,
}

#[derive(Debug)]
struct Held {
    total: Arc<Total>,
    bytes: AtomicUsize,
}

/// One key's account with the budget.
#[derive(Clone, Debug)]
pub struct Share(Arc<Held>);

/// Memory that counts against a share until this is dropped.
#[derive(Debug)]
pub struct Reservation {
    share: Share,
    bytes: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(capacity: Capacity) -> Self {
        let (limit, call_bytes) = (capacity.bytes, capacity.bytes / capacity.calls());
        let total = Arc::new(Total { limit, call_bytes, used: AtomicUsize::new(0) });
        Self { anonymous: Share::new(&total), total, shares: Mutex::default() }
    }

    fn share_of(&self, holder: Holder) -> Share {
        let mut shares = self.shares();
        let known = shares.entry(holder).or_default();
        let share = known.upgrade().map_or_else(|| Share::new(&self.total), Share);
        *known = Arc::downgrade(&share.0);
        share
    }

    /// How many calls one connection may have in flight now, whoever makes them.
    pub(crate) fn calls_for_a_connection(&self) -> usize {
        let Total { limit, call_bytes, used } = &*self.total;
        limit.saturating_sub(used.load(Relaxed)) * CONNECTION_TO_FREE / call_bytes
    }

    pub(crate) fn sweep(&self) {
        self.shares().retain(|_, share| share.strong_count() > 0);
    }

    fn shares(&self) -> MutexGuard<'_, HashMap<Holder, Weak<Held>>> {
        self.shares.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Namespace {
    pub fn share<'a>(&self, caller: &'a Caller) -> &'a Share {
        caller.share().get_or_init(|| self.budget.share_of((caller.shared_user(), caller.via())))
    }

    /// One share for all the requests that come with no key.
    pub fn anonymous_share(&self) -> &Share {
        &self.budget.anonymous
    }

    pub fn capacity(&self) -> Capacity {
        self.config.capacity
    }

    pub fn bytes_in_flight(&self) -> usize {
        self.budget.total.used.load(Relaxed)
    }
}

impl Share {
    fn new(total: &Arc<Total>) -> Self {
        Self(Arc::new(Held { total: total.clone(), bytes: AtomicUsize::new(0) }))
    }

    /// For a request that stays a while: its place among the calls, and `bytes` more.
    pub fn admit(&self, bytes: usize) -> Result<Reservation, OverBudget> {
        let reservation = self.charge(0);
        reservation.grow(self.0.total.call_bytes.saturating_add(bytes))?;
        Ok(reservation)
    }

    /// For memory that is taken already. It cannot be refused, and so the key's next request is.
    pub fn charge(&self, bytes: usize) -> Reservation {
        if bytes > 0 {
            self.add(bytes);
        }
        Reservation { share: self.clone(), bytes: bytes.into() }
    }

    /// Refuses a key that [`Self::charge`] has taken past all that a key can be given.
    pub fn check(&self) -> Result<(), OverBudget> {
        let (held, limit) = (self.0.bytes.load(Relaxed), self.0.total.limit);
        let is_crowding = held > self.0.total.call_bytes && self.0.total.used.load(Relaxed) > limit;
        if held > limit / 4 * 3 || is_crowding { Err(OverBudget(limit)) } else { Ok(()) }
    }

    /// Says whether the share is still a fair one.
    fn add(&self, bytes: usize) -> bool {
        let held = self.0.bytes.fetch_add(bytes, Relaxed) + bytes;
        let used = self.0.total.used.fetch_add(bytes, Relaxed) + bytes;
        held <= self.0.total.limit.saturating_sub(used) * KEY_TO_FREE
    }

    fn remove(&self, bytes: usize) {
        self.0.bytes.fetch_sub(bytes, Relaxed);
        self.0.total.used.fetch_sub(bytes, Relaxed);
    }
}

impl Reservation {
    pub fn grow(&self, bytes: usize) -> Result<(), OverBudget> {
        let limit = self.share.0.total.limit;
        // A share that is plainly full is left alone, so that refusing it costs others no room.
        let held = self.share.0.bytes.load(Relaxed).saturating_add(bytes);
        if held <= limit / (KEY_TO_FREE + 1) * KEY_TO_FREE {
            if self.share.add(bytes) {
                self.bytes.fetch_add(bytes, Relaxed);
                return Ok(());
            }
            self.share.remove(bytes);
        }
        metrics::counter!("connectory_over_budget_total").increment(1);
        Err(OverBudget(limit))
    }

    /// Lasts as long as any part of `bytes` does.
    pub fn attach(self, bytes: Bytes) -> Bytes {
        Bytes::from_owner(Attached { bytes, _reservation: self })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.share.remove(*self.bytes.get_mut());
    }
}

struct Attached {
    bytes: Bytes,
    _reservation: Reservation,
}

impl AsRef<[u8]> for Attached {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(budget: &Budget, key: &str) -> Vec<Reservation> {
        let share = budget.share_of(("alice".into(), key.into()));
        std::iter::from_fn(|| share.admit(0).ok()).collect()
    }

    #[test]
    fn each_greedy_key_leaves_a_third_of_what_it_found() {
        let budget = Budget::new(Capacity { bytes: 2700 * CALL_BYTES, files: usize::MAX });
        let held = ["a", "b", "c", "a"].map(|key| fill(&budget, key));
        assert_eq!(held.each_ref().map(Vec::len), [1800, 600, 200, 0]);
        drop(held);
        assert_eq!(fill(&budget, "c").len(), 1800);
    }

    #[test]
    fn calls_and_clients_fit_in_the_open_files() {
        for files in [64, 256, 1024, 4096, 1 << 20] {
            let capacity = Capacity { files, ..Capacity::default() };
            let budget = Budget::new(capacity);
            let held = Vec::from_iter((0..50).flat_map(|key| fill(&budget, &key.to_string())));
            assert!(held.len() < capacity.clients() && held.len() + capacity.clients() < files);
        }
    }
}
