//! Work on a large request or reply, kept off the threads that serve everyone.
//!
//! Parsing, checking and encoding are spread all through a call. Rather than have each step decide
//! where to run, every poll of a heavy request runs on the blocking pool. While it waits, as for a
//! slow upload, it holds no thread.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::{Notify, Semaphore};

use crate::threads::{cores, off_thread};

tokio::task_local! {
    static WEIGHT: Cell<Weight>;
}

/// More at once would finish no sooner, and each holds whatever it has parsed.
static TURNS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores().max(2)));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Light,
    /// May compute for long between its waits.
    Heavy,
}

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Weight {
    /// That of the work being run, which a task started for the same work should have too.
    pub(crate) fn current() -> Self {
        WEIGHT.try_with(Cell::get).unwrap_or(Self::Light)
    }

    /// Runs `work` in place while it is light, and on the blocking pool once it is heavy.
    pub fn run<T: Send + 'static>(
        self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> impl Future<Output = T> {
        let mut work = Box::pin(work);
        async move {
            let while_light = poll_fn(|context| match self.poll(work.as_mut(), context) {
                (Poll::Pending, Self::Heavy) => Poll::Ready(None),
                (poll, _) => poll.map(Some),
            });
            if self == Self::Light
                && let Some(output) = while_light.await
            {
                return output;
            }
            Box::pin(run_heavy(work)).await
        }
    }

    /// Also gives the weight that `work` has come to have.
    fn poll<T>(
        self,
        work: Pin<&mut (impl Future<Output = T> + ?Sized)>,
        context: &mut Context<'_>,
    ) -> (Poll<T>, Self) {
        WEIGHT.sync_scope(self.into(), || (work.poll(context), Self::current()))
    }
}

/// Moves the rest of the current work off the serving thread.
pub(super) async fn turn_heavy() {
    if WEIGHT.try_with(|weight| weight.replace(Weight::Heavy)).is_ok_and(|was| was == Weight::Light)
    {
        tokio::task::yield_now().await;
    }
}

async fn run_heavy<T: Send + 'static>(mut work: Pin<Box<dyn Future<Output = T> + Send>>) -> T {
    let woken = Arc::new(Woken::default());
    loop {
        let (waker, turn) = (Waker::from(woken.clone()), TURNS.acquire().await);
        let poll = move || {
            let _turn = turn;
            match Weight::Heavy.poll(work.as_mut(), &mut Context::from_waker(&waker)).0 {
                Poll::Ready(output) => Ok(output),
                Poll::Pending => Err(work),
            }
        };
        match off_thread(poll).await {
            Ok(output) => return output,
            Err(unfinished) => work = unfinished,
        }
        woken.0.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn heavy_work_that_blocks_leaves_the_only_async_thread_free() {
        for at_first in [Weight::Heavy, Weight::Light] {
            let (started, has_started) = tokio::sync::oneshot::channel();
            let (release, released) = std::sync::mpsc::channel();
            let heavy = tokio::spawn(at_first.run(async move {
                let before = Weight::current();
                turn_heavy().await;
                started.send(()).unwrap();
                (released.recv(), before, Weight::current())
            }));
            has_started.await.unwrap();
            release.send(7).unwrap();
            assert_eq!(heavy.await.unwrap(), (Ok(7), at_first, Weight::Heavy));
        }
    }
}
