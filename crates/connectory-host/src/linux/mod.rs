//! What only Linux can do: confine a program, and end everything that it has started.
//!
//! Landlock and seccomp need no privilege, no helper program and no namespaces, so they work in an
//! ordinary container. They hide what files and processes hold, and not that they exist.

mod confinement;
mod supervisor;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::process::{Pid, Signal, getppid, kill_process, set_parent_process_death_signal};

use crate::HostError;
use crate::access::Access;
use crate::launch::{Launch, Stage};

pub(crate) fn run(launch: Launch) -> io::Result<ExitCode> {
    match launch.stage {
        Stage::Supervise => supervisor::run(launch),
        Stage::Confine => {
            let Launch { parent, program, args, env, cwd, access, .. } = launch;
            confinement::apply(&access).map_err(io::Error::other)?;
            follow_parent(parent, Signal::KILL)?;
            Err(Command::new(program).args(args).env_clear().envs(env).current_dir(cwd).exec())
        }
    }
}

/// Tries it on a thread of its own, since it cannot be undone.
pub(crate) fn check_confinement() -> Result<(), HostError> {
    let nothing = Access { readable: [].into(), writable: [].into(), network: false };
    let trial = std::thread::spawn(move || confinement::apply(&nothing)).join();
    trial
        .expect("confining does not panic")
        .map_err(|cause| HostError::CannotConfine(cause.to_string()))
}

pub(crate) fn ask_to_end(supervisor: &tokio::process::Child) {
    if let Some(pid) = supervisor.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
        // It may have ended already.
        kill_process(pid, Signal::TERM).ok();
    }
}

/// Has the kernel send `signal` when `parent` ends, however it ends.
fn follow_parent(parent: u32, signal: Signal) -> io::Result<()> {
    set_parent_process_death_signal(Some(signal))?;
    if Pid::as_raw(getppid()).cast_unsigned() == parent {
        return Ok(());
    }
    Err(io::Error::other("the host has ended"))
}
