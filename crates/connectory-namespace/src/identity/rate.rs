//! A rate limit in one atomic, by the generic cell rate algorithm.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

const SECOND: u64 = 1_000_000_000;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The moment, in nanoseconds, until which the calls made so far have used the allowance.
#[derive(Debug, Default)]
pub(crate) struct Rate(AtomicU64);

#[derive(Debug, thiserror::Error)]
#[error("This {whose} is past its limit of {calls_per_second} calls a second. Try again shortly.")]
pub struct RateExceeded {
    pub(crate) whose: &'static str,
    pub(crate) calls_per_second: u64,
}

impl Rate {
    /// Admits `per_second` calls a second, all at once if need be. Zero sets no limit.
    pub(crate) fn admit(&self, per_second: u64, now: Instant) -> bool {
        SECOND.checked_div(per_second).is_none_or(|cost| self.spend(cost, SECOND, now))
    }

    fn spend(&self, cost: u64, credit: u64, now: Instant) -> bool {
        let now = now.saturating_duration_since(*EPOCH).as_nanos() as u64;
        let spend = |used: u64| Some(used.max(now) + cost).filter(|used| *used <= now + credit);
        self.0.fetch_update(Relaxed, Relaxed, spend).is_ok()
    }
}

/// How often something that needs no credential may happen, for everyone together.
pub struct Allowance {
    used: Rate,
    at_once: u64,
    cost: u64,
}

impl Allowance {
    pub const fn new(at_once: u64, then_per_second: u64) -> Self {
        Self { used: Rate(AtomicU64::new(0)), at_once, cost: SECOND / then_per_second }
    }

    pub fn admit(&self) -> bool {
        self.used.spend(self.cost, self.cost * self.at_once, Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn admits_a_second_of_calls_at_once_and_then_keeps_the_pace() {
        let rate = Rate::default();
        let admitted = |after_ms| {
            let now = *EPOCH + Duration::from_millis(after_ms);
            (0..100).filter(|_| rate.admit(10, now)).count()
        };
        assert_eq!([admitted(0), admitted(300), admitted(60_000)], [10, 3, 10]);
    }
}
