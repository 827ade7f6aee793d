//! What makes this process a server: its log, its limits, its threads and its signals.

use std::time::Duration;

use anyhow::Result;
use tokio::runtime::{Builder, Runtime};

use super::logs::{self, LogFormat};
use super::prometheus;

const RETURN_MEMORY_EVERY: Duration = Duration::from_secs(1);

pub(crate) fn block_on(
    format: Option<LogFormat>,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    let _log = logs::start(format);
    let runtime = runtime()?;
    runtime.spawn(return_memory());
    let outcome = runtime.block_on(async {
        prometheus::start();
        work.await
    });
    // All that matters has finished. A name lookup that hangs is not waited for.
    runtime.shutdown_background();
    outcome
}

/// Raises the limit on open files as far as it goes, and gives it. Each call that waits on an
/// upstream holds two sockets.
pub(super) fn most_open_files() -> usize {
    const USUAL: u64 = 1024;
    let raised = rlimit::increase_nofile_limit(u64::MAX).unwrap_or_else(|cause| {
        tracing::warn!(%cause, "the limit on open files could not be raised");
        USUAL
    });
    usize::try_from(raised).unwrap_or(usize::MAX)
}

fn runtime() -> std::io::Result<Runtime> {
    // On one core there is nobody to steal work from, and being ready to costs each call.
    let has_one_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1);
    let mut builder =
        if has_one_core { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    // What was freed by a thread that parsed definitions is returned only once that thread ends.
    builder.enable_all().thread_keep_alive(RETURN_MEMORY_EVERY).build()
}

/// The allocator gives memory back only while it is busy, so an import's would otherwise stay.
async fn return_memory() {
    loop {
        tokio::time::sleep(RETURN_MEMORY_EVERY).await;
        mimalloc::collect(true);
    }
}

/// Listens from now on, so that a signal right after the start is not missed.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { drop(interrupt.recv().await) })
}
