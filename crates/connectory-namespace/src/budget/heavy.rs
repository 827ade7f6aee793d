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
    /// Of heavy work. Each [`Urgency`] is a reference to it.
    static URGENCIES: Arc<()>;
}

/// More at once would finish no sooner, and each holds whatever it has parsed.
static TURNS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores().max(2)));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Light,
    /// May compute for long between its waits.
    Heavy,
}

/// While this lasts, heavy work waits for no turn, since it holds a lock that others wait for.
pub(crate) struct Urgency {
    _counted: Option<Arc<()>>,
}

impl Urgency {
    pub(crate) fn new() -> Self {
        Self { _counted: URGENCIES.try_with(Arc::clone).ok() }
    }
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
    pub fn current() -> Self {
        WEIGHT.try_with(Cell::get).unwrap_or(Self::Light)
    }

    /// Runs `work` in place while it is light, and on the blocking pool once it is heavy. It must
    /// not be within another such run, which would need a turn to hand this one its own.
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

/// Moves the current work off the serving thread at its next wait, which a large reply
/// has before its end.
pub(super) fn turn_heavy() {
    let _ = WEIGHT.try_with(|weight| weight.set(Weight::Heavy));
}

async fn run_heavy<T: Send + 'static>(work: Pin<Box<dyn Future<Output = T> + Send>>) -> T {
    debug_assert!(WEIGHT.try_with(|_| ()).is_err(), "runs must not nest");
    let (woken, urgencies) = (Arc::new(Woken::default()), Arc::new(()));
    let counted = Arc::downgrade(&urgencies);
    let mut work = Box::pin(URGENCIES.scope(urgencies, work));
    loop {
        let turn = if counted.strong_count() > 1 { None } else { Some(TURNS.acquire().await) };
        let waker = Waker::from(woken.clone());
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
    async fn work_that_holds_a_lock_goes_on_while_all_turns_are_taken() {
        let (locked, has_locked) = tokio::sync::oneshot::channel();
        let (release, released) = tokio::sync::oneshot::channel();
        let urgent = tokio::spawn(Weight::Heavy.run(async move {
            let _urgency = Urgency::new();
            locked.send(()).unwrap();
            released.await
        }));
        has_locked.await.unwrap();
        let _all = TURNS.acquire_many(cores().max(2) as u32).await;
        release.send(7).unwrap();
        assert_eq!(urgent.await.unwrap(), Ok(7));
    }

    #[tokio::test]
    async fn heavy_work_that_blocks_leaves_the_only_async_thread_free() {
        for at_first in [Weight::Heavy, Weight::Light] {
            let (started, has_started) = tokio::sync::oneshot::channel();
            let (release, released) = std::sync::mpsc::channel();
            let heavy = tokio::spawn(at_first.run(async move {
                let before = Weight::current();
                turn_heavy();
                tokio::task::yield_now().await;
                started.send(()).unwrap();
                (released.recv(), before, Weight::current())
            }));
            has_started.await.unwrap();
            release.send(7).unwrap();
            assert_eq!(heavy.await.unwrap(), (Ok(7), at_first, Weight::Heavy));
        }
    }
}
