//! The process between the host and a program, which sees to it that nothing is left behind.
//!
//! Every orphan below it becomes its child, even one that has left its process group. It is told
//! when the host ends, even by `kill -9`.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::process::ExitCode;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, setsid, wait,
};
use tokio::signal::unix::{SignalKind, signal};

use super::follow_parent;
use crate::launch::{Launch, Stage};

/// For a program to save its work, once its input is closed.
const GRACE: Duration = Duration::from_millis(500);
/// As a shell reports a death by a signal.
const SIGNALLED: i32 = 128;

pub(super) fn run(launch: Launch) -> io::Result<ExitCode> {
    // Away from the host's terminal, and from signals that are sent to its group.
    setsid()?;
    set_child_subreaper(Some(getpid()))?;
    let home = launch.home.clone();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let code = runtime.block_on(watch(launch));
    end_descendants()?;
    fs::remove_dir_all(home).ok();
    code.map(|code| ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX)))
}

/// Until the program ends, or has had its chance to.
async fn watch(launch: Launch) -> io::Result<i32> {
    let (mut asked_to_end, mut child_ended) =
        (signal(SignalKind::terminate())?, signal(SignalKind::child())?);
    follow_parent(launch.parent, Signal::TERM)?;
    DirBuilder::new().mode(0o700).create(&launch.home)?;
    let next = Launch { stage: Stage::Confine, parent: std::process::id(), ..launch };
    let program = Pid::from_child(&next.command()?.spawn()?);

    let ended = async {
        loop {
            child_ended.recv().await;
            while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
                if pid == program {
                    let signalled = status.terminating_signal().map(|signal| SIGNALLED + signal);
                    return Ok(status.exit_status().or(signalled).unwrap_or_default());
                }
            }
        }
    };
    let given_up = async {
        asked_to_end.recv().await;
        kill_process(program, Signal::TERM).ok();
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        code = ended => code,
        () = given_up => Ok(0),
    }
}

/// Killing a child hands its own children to this process, so each round goes one level down.
fn end_descendants() -> io::Result<()> {
    loop {
        for child in children()? {
            kill_process(child, Signal::KILL).ok();
        }
        if wait(WaitOptions::empty()).is_err() {
            return Ok(());
        }
    }
}

fn children() -> io::Result<impl Iterator<Item = Pid>> {
    let parent = format!("\nPPid:\t{}\n", std::process::id());
    Ok(fs::read_dir("/proc")?.flatten().filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // A process chooses its own name, which need not be UTF-8.
        let status = fs::read(entry.path().join("status")).ok()?;
        String::from_utf8_lossy(&status).contains(&parent).then_some(pid)
    }))
}
