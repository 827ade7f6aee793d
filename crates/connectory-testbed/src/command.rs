//! One run of a program to its end, with all that it printed kept.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use serde_json::Value;

use crate::transcript::Transcript;
use crate::wait::PATIENCE;

/// A command that inherits none of Connectory's settings from the developer's shell.
pub(crate) fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"CONNECTORY_") {
            command.env_remove(name);
        }
    }
    command
}

#[must_use = "a command does nothing until it is run"]
pub struct Invocation {
    command: Command,
    transcript: Transcript,
}

impl Invocation {
    /// Runs with no standard input and no `CONNECTORY_*` variable, unless given some.
    pub fn new(program: impl AsRef<Path>) -> Self {
        Self::from(isolated(program.as_ref()))
    }

    pub(crate) fn recording(self, transcript: Transcript) -> Self {
        Self { transcript, ..self }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).expect("to write the input");
        self.command.stdin(file);
        self
    }

    /// For a command that keeps running, to give to [`Process::spawn`](crate::Process::spawn).
    pub fn into_command(self) -> Command {
        self.command
    }

    pub async fn run(self) -> Output {
        let words: Vec<_> = self.command.get_args().take(2).map(OsStr::to_string_lossy).collect();
        let name = format!("`{} {}`", self.command.get_program().display(), words.join(" "));
        let mut command = tokio::process::Command::from(self.command);
        let output = tokio::time::timeout(PATIENCE, command.kill_on_drop(true).output())
            .await
            .unwrap_or_else(|_| panic!("{name} did not end within {PATIENCE:?}"))
            .unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        self.transcript.keep(format!("the output of {name}"), format!("{stdout}{stderr}"));
        Output { status: output.status, stdout, stderr }
    }

    /// Runs it with `--json`, and gives the document that it printed or the failure's message.
    pub async fn json(self) -> Result<Value, String> {
        let Output { status, stdout, stderr } = self.args(["--json"]).run().await;
        if !status.success() {
            return Err(format!("{stderr}{stdout}").trim().to_owned());
        }
        Ok(serde_json::from_str(&stdout)
            .unwrap_or_else(|error| panic!("--json printed {stdout:?}: {error}")))
    }
}

impl From<Command> for Invocation {
    fn from(mut command: Command) -> Self {
        command.stdin(Stdio::null());
        Self { command, transcript: Transcript::default() }
    }
}

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Standard output. Panics if the command failed.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{}:\n{}{}", self.status, self.stdout, self.stderr);
        self.stdout
    }
}
