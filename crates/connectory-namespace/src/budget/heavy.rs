//! Work on a large request, kept off the threads that serve everyone.
//!
//! Parsing, checking and encoding are spread all through a call. Rather than have each step decide
//! where to run, every poll of the whole request runs on the blocking pool. While it waits, as for
//! a slow upload, it holds no thread.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::Notify;

use crate::namespace::off_thread;

tokio::task_local! {
    static HEAVY: ();
}

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Runs `work` where it may compute for long between its waits.
pub async fn run_heavy<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (mut work, woken) = (Box::pin(HEAVY.scope((), work)), Arc::new(Woken::default()));
    loop {
        let waker = Waker::from(woken.clone());
        let poll = move || match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => Ok(output),
            Poll::Pending => Err(work),
        };
        match off_thread(poll).await {
            Ok(output) => return output,
            Err(unfinished) => work = unfinished,
        }
        woken.0.notified().await;
    }
}

/// Whether this is within [`run_heavy`], so that a task started for the same work should be too.
pub(crate) fn is_heavy() -> bool {
    HEAVY.try_with(|()| ()).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn heavy_work_that_blocks_leaves_the_only_async_thread_free() {
        let (started, has_started) = tokio::sync::oneshot::channel();
        let (release, released) = std::sync::mpsc::channel();
        let heavy = tokio::spawn(run_heavy(async move {
            tokio::task::yield_now().await;
            started.send(()).unwrap();
            (released.recv(), is_heavy())
        }));
        has_started.await.unwrap();
        release.send(7).unwrap();
        assert_eq!(heavy.await.unwrap(), (Ok(7), true));
    }
}
