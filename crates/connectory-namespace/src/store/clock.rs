//! Time as the store keeps it: milliseconds since 1970, the same in every database.

use std::time::Duration;

use jiff::Timestamp;

pub(crate) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub(crate) fn after(duration: Duration) -> i64 {
    now().saturating_add(millis(duration))
}

pub(crate) fn before(duration: Duration) -> i64 {
    now().saturating_sub(millis(duration))
}

pub(crate) fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}

fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}
