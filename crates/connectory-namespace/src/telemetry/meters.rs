//! What the namespace counts. Every label's values are words of ours, never a user's names.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use metrics::{Counter, Histogram, counter, histogram};

/// More than there are outcomes: `ok`, `cancelled` and the codes of tool errors.
const MOST_OUTCOMES: usize = 24;

/// Registered at first use and then found by a short scan, so that a call hashes and locks nothing.
static CALLS: [OnceLock<(&str, Counter)>; MOST_OUTCOMES] = [const { OnceLock::new() }; _];
static CALL_DURATION: LazyLock<Histogram> =
    LazyLock::new(|| histogram!("connectory_call_duration_seconds"));

pub(crate) fn count_call(outcome: &'static str, duration: Duration) {
    let register = || (outcome, counter!("connectory_calls_total", "outcome" => outcome));
    let mut counters = CALLS.iter().map(|slot| slot.get_or_init(register));
    if let Some((_, calls)) = counters.find(|(counted, _)| *counted == outcome) {
        calls.increment(1);
    }
    CALL_DURATION.record(duration);
}

pub(crate) fn count_refresh(outcome: &'static str) {
    refreshes(outcome).increment(1);
}

fn refreshes(outcome: &'static str) -> Counter {
    counter!("connectory_refreshes_total", "outcome" => outcome)
}

/// What an operator wants to hear of the first time that it happens.
#[derive(Clone, Copy)]
pub(crate) enum Mishap {
    AuditFailure,
    OverBudget,
    SpanDropped,
}

impl Mishap {
    pub(crate) fn count(self, times: u64) {
        let name = match self {
            Self::AuditFailure => "connectory_audit_failures_total",
            Self::OverBudget => "connectory_over_budget_total",
            Self::SpanDropped => "connectory_spans_dropped_total",
        };
        counter!(name).increment(times);
    }
}

/// An alert on a counter's increase would miss its first, unless the counter was seen at zero.
pub fn start_counters() {
    for mishap in [Mishap::AuditFailure, Mishap::OverBudget, Mishap::SpanDropped] {
        mishap.count(0);
    }
    for outcome in ["failed", "lost"] {
        refreshes(outcome).increment(0);
    }
}
