//! The memory that requests and replies in flight may take, and each key's share of it.
//!
//! A key may hold twice as much as is left for everyone else. So a key that is alone can use two
//! thirds of the budget, shares shrink as the server fills, and a key that holds little finds room
//! long after the greedy ones are refused. All the keys of one user, or of one app's end users, may
//! together hold four times what is left. Nothing queues, since whatever waits holds memory too.
//! The amounts are estimates from sizes on the wire, which cost three atomics and no allocator hook.

mod accounts;
mod capacity;
mod heavy;
mod replies;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use connectory_toolkit::{ErrorCode, ToolError};

use self::accounts::Accounts;
pub use self::capacity::Capacity;
pub(crate) use self::heavy::Urgency;
pub use self::heavy::Weight;
pub(crate) use self::replies::MeteredTransport;
use crate::telemetry::meters::Mishap;
use crate::{Caller, Namespace};

/// Working on JSON takes up to this many times its size, the text included.
pub(crate) const JSON_WEIGHT: usize = 10;
/// Bytes for one value, in all the copies that a gated call makes.
const VALUE_WEIGHT: usize = 200;
/// What a call takes whatever its size: its task, and the buffers of its upstream's socket.
const CALL_BYTES: usize = 32 << 10;
const KEY_TO_FREE: usize = 2;
/// Higher than a key's, so that a key at its share leaves room for its owner's other keys, and for
/// its connection's other users.
const GROUP_TO_FREE: usize = 4;
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "The requests and replies in flight of this key, its user or its app have used up their share \
     of the server's {} MiB. Let some finish, and try again.", .0 >> 20
)]
pub struct OverBudget(usize);

impl From<OverBudget> for ToolError {
    fn from(refusal: OverBudget) -> Self {
        Self::new(ErrorCode::Throttled, refusal.to_string()).with_retry_after(Some(1))
    }
}

/// A user, and the id of their key.
type Holder = (Arc<str>, Arc<str>);

/// Whoever can make any number of keys.
#[derive(PartialEq, Eq, Hash)]
enum Owner {
    User(Arc<str>),
    App(String),
}

pub(crate) struct Budget {
    total: Arc<Total>,
    keys: Accounts<Holder, Held>,
    owners: Accounts<Owner, AtomicUsize>,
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
    owners_bytes: Arc<AtomicUsize>,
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

/// What working on a text takes beside the text. Many small values weigh more than their length.
pub fn weight_of(length: usize, values: usize) -> usize {
    (length * (JSON_WEIGHT - 1)).max(values * VALUE_WEIGHT)
}

impl Budget {
    pub(crate) fn new(capacity: Capacity) -> Self {
        let (limit, call_bytes) = (capacity.bytes, capacity.bytes / capacity.calls());
        let total = Arc::new(Total { limit, call_bytes, used: AtomicUsize::new(0) });
        let anonymous = Share(Held::new(&total, Arc::default()).into());
        Self { anonymous, total, keys: Accounts::new(), owners: Accounts::new() }
    }

    fn share_of(&self, holder: Holder, owner: Owner) -> Share {
        let owners_bytes = self.owners.open(owner, AtomicUsize::default);
        Share(self.keys.open(holder, || Held::new(&self.total, owners_bytes)))
    }

    /// How many calls one connection may have in flight now, whoever makes them.
    pub(crate) fn calls_for_a_connection(&self) -> usize {
        let Total { limit, call_bytes, used } = &*self.total;
        limit.saturating_sub(used.load(Relaxed)) * GROUP_TO_FREE / call_bytes
    }

    pub(crate) fn sweep(&self) {
        self.keys.sweep();
        self.owners.sweep();
    }
}

impl Namespace {
    pub fn share<'a>(&self, caller: &'a Caller) -> &'a Share {
        caller.share().get_or_init(|| {
            let user = caller.shared_user();
            let owner =
                caller.app().map_or(Owner::User(user.clone()), |it| Owner::App(it.id.clone()));
            self.budget.share_of((user, caller.via()), owner)
        })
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

impl Held {
    fn new(total: &Arc<Total>, owners_bytes: Arc<AtomicUsize>) -> Self {
        Self { total: total.clone(), bytes: AtomicUsize::new(0), owners_bytes }
    }
}

impl Share {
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
        let [held, owned, used] = self.sums().map(|sum| sum.fetch_add(bytes, Relaxed) + bytes);
        let free = self.0.total.limit.saturating_sub(used);
        // A few greedy end users must not cost their app's others a small call.
        let is_modest = held <= 2 * self.0.total.call_bytes;
        held <= free * KEY_TO_FREE && (is_modest || owned <= free * GROUP_TO_FREE)
    }

    fn remove(&self, bytes: usize) {
        for sum in self.sums() {
            sum.fetch_sub(bytes, Relaxed);
        }
    }

    fn sums(&self) -> [&AtomicUsize; 3] {
        [&self.0.bytes, &self.0.owners_bytes, &self.0.total.used]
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
        Mishap::OverBudget.count(1);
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
        let user = key.split('/').next().unwrap();
        let share = budget.share_of((user.into(), key.into()), Owner::User(user.into()));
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
    fn however_many_keys_one_owner_has_they_leave_a_fifth_but_for_small_calls() {
        let budget = Budget::new(Capacity { bytes: 2700 * CALL_BYTES, files: usize::MAX });
        let held = ["a/1", "a/2", "a/3", "b"].map(|key| fill(&budget, key));
        assert_eq!(held.each_ref().map(Vec::len), [1800, 360, 2, 358]);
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
