//! The one way to wait for something that sends no signal, and the bound on every wait.

use std::panic::Location;
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Long enough for a debug build on a busy machine: it only ends tests that have already failed.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Returns once the condition holds, and panics if it has not after two minutes.
#[track_caller]
pub fn eventually(mut condition: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    let polling = Polling::begin();
    async move {
        while !condition().await {
            polling.pause().await;
        }
    }
}

/// [`eventually`] taken apart, for futures that tests spawn: the compiler cannot prove that one is
/// `Send` if it holds an async closure that borrows.
pub(crate) struct Polling {
    caller: &'static Location<'static>,
    start: Instant,
}

impl Polling {
    #[track_caller]
    pub(crate) fn begin() -> Self {
        Self { caller: Location::caller(), start: Instant::now() }
    }

    pub(crate) async fn pause(&self) {
        assert!(self.start.elapsed() < PATIENCE, "waited {PATIENCE:?} in vain at {}", self.caller);
        sleep(POLL_INTERVAL).await;
    }
}
