//! Child processes that keep a log and never outlive their test.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::{NamedTempFile, TempDir};

use crate::wait::Polling;

const NOBODY: u32 = 65_534;

/// How much of its log a process shows when a test fails.
const LINES_ON_FAILURE: usize = 40;

/// The path in one of the variables that `.ci/install` exports, such as `CONNECTORY_TEST_NODE`.
pub fn installed(variable: &str) -> PathBuf {
    let path = env::var_os(variable);
    path.unwrap_or_else(|| panic!("{variable} is not set: run `source .ci/install`")).into()
}

/// A server of any kind. It is killed when dropped, and shows its log if the test is failing.
pub struct Process {
    program: PathBuf,
    child: Child,
    log: NamedTempFile,
    last_signal: Signal,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a log file");
        let output = || log.as_file().try_clone().expect("a handle on the log file");
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self { program: command.get_program().into(), child, log, last_signal: Signal::KILL }
    }

    /// For a server that must be given the chance to end its own children.
    pub(crate) fn dropped_with(mut self, signal: Signal) -> Self {
        self.last_signal = signal;
        self
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).expect("a readable log")).into_owned()
    }

    /// Waits for a whole line that holds `marker`, and gives what follows the marker on that line.
    /// If the process ends without printing one, the error is its log.
    pub async fn line_after(&mut self, marker: &str) -> Result<String, String> {
        let rest = |log: String| Some(log.split_once(marker)?.1.split_once('\n')?.0.to_owned());
        let polling = Polling::begin();
        while self.status().is_none() && rest(self.log()).is_none() {
            polling.pause().await;
        }
        rest(self.log()).ok_or_else(|| self.log())
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("the status of a child")
    }

    pub(crate) fn assert_running(&mut self) {
        assert_eq!(self.status(), None, "{} ended early", self.program.display());
    }

    /// Sends `SIGTERM` and returns at once.
    pub fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    /// Ctrl-C.
    pub fn interrupt(&mut self) {
        self.signal(Signal::INT);
    }

    /// Stops it where it is, with its connections open, as a paused virtual machine does.
    pub fn freeze(&mut self) {
        self.signal(Signal::STOP);
    }

    pub fn thaw(&mut self) {
        self.signal(Signal::CONT);
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.exit().await;
    }

    /// Waits for the process to end.
    pub async fn exit(&mut self) -> ExitStatus {
        let polling = Polling::begin();
        while self.status().is_none() {
            polling.pause().await;
        }
        self.status().expect("an ended process")
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        // Once a child is reaped, its id may be another process's.
        if self.status().is_none() {
            kill_process(Pid::from_child(&self.child), signal).expect("to signal our own child");
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(self.last_signal);
        self.child.wait().expect("to reap our own child");
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(LINES_ON_FAILURE)..].join("\n");
            eprintln!("---- log of {} ----\n{tail}", self.program.display());
        }
    }
}

/// A temporary home for a program that refuses to run as root, as Gitea and PostgreSQL do.
pub(crate) struct UnprivilegedHome(TempDir);

impl UnprivilegedHome {
    pub(crate) fn new() -> Self {
        let directory = TempDir::new().expect("a temporary directory");
        if geteuid().is_root() {
            std::os::unix::fs::chown(&directory, Some(NOBODY), Some(NOBODY))
                .expect("to hand the directory to nobody");
        }
        Self(directory)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Runs in this home, as `nobody` if we are root.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("HOME", self.path());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
        }
        command
    }
}
