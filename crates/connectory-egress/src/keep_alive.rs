//! Which upstreams may be sent a write on a connection that has been used before.
//!
//! A write that meets a connection just as the upstream closes it may or may not have run, and
//! cannot be sent again. Some upstreams close after every reply without saying so, and some within
//! milliseconds. So each write gets a new connection until its upstream has been seen to leave one
//! open, and after that it reuses only a connection that has been idle for half as long.

use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use quick_cache::sync::Cache;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::site;

pub(crate) const WRITE_IDLE: Duration = Duration::from_millis(200);
const TRIAL: Duration = WRITE_IDLE.saturating_mul(2);
const MOST_UPSTREAMS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    OnTrial,
    KeepsOpen,
}

pub(crate) struct KeepAlive(Cache<String, Verdict>);

impl KeepAlive {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self(Cache::new(MOST_UPSTREAMS)))
    }

    pub(crate) fn is_proven(&self, uri: &Uri) -> bool {
        self.0.get(&site(uri)) == Some(Verdict::KeepsOpen)
    }

    pub(crate) fn trust(&self, uri: &Uri) {
        self.0.insert(site(uri), Verdict::KeepsOpen);
    }

    pub(crate) fn distrust(&self, uri: &Uri) {
        self.0.remove(&site(uri));
    }

    /// Sees whether the upstream leaves `finished` open. One connection is watched at a time.
    pub(crate) fn watch(
        self: Arc<Self>,
        uri: Uri,
        mut finished: impl AsyncRead + Send + Unpin + 'static,
    ) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if self.0.contains_key(&site(&uri)) {
            return;
        }
        self.0.insert(site(&uri), Verdict::OnTrial);
        runtime.spawn(async move {
            match tokio::time::timeout(TRIAL, finished.read_u8()).await {
                Err(_silent) => self.trust(&uri),
                Ok(_) => self.distrust(&uri),
            }
        });
    }
}
