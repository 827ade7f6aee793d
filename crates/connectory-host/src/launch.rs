//! Starting a program, by way of two more runs of this same binary.
//!
//! The first is a supervisor, which stays outside the confinement to end all that the program
//! starts. The second confines itself and then becomes the program.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};

use crate::Entry;
use crate::access::{Access, TRUST_VARIABLES};

/// The binary must answer this argument by calling [`launch`].
pub const LAUNCH_COMMAND: &str = "host-launch";
/// Carries the [`Launch`], since arguments are open to every account on the machine.
const VARIABLE: &str = "CONNECTORY_HOST_LAUNCH";
/// All of the host's own environment that a program gets.
const INHERITED: [&str; 4] = ["LANG", "LC_ALL", "PATH", "TZ"];
/// Without these, a package runner that has no network tries for minutes before it fails.
const OFFLINE: [(&str, &str); 2] = [("npm_config_offline", "true"), ("UV_OFFLINE", "1")];

#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) stage: Stage,
    /// The process that started this stage.
    pub(crate) parent: u32,
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) cwd: PathBuf,
    /// Made by the supervisor, and removed when the program ends.
    pub(crate) home: PathBuf,
    pub(crate) access: Access,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Stage {
    Supervise,
    Confine,
}

impl Launch {
    /// `own` are the entry's variables, filled in.
    pub(crate) fn new(entry: &Entry, own: Vec<(String, String)>, home: &Path) -> Self {
        let mut access = entry.access.clone();
        access.writable.insert(home.to_owned());
        let trust = TRUST_VARIABLES.into_iter().filter(|_| access.network);
        let inherited = INHERITED.into_iter().chain(trust);
        let inherited = inherited.filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let private = ["HOME", "TMPDIR"].map(|name| (name, home.display().to_string()));
        let offline = OFFLINE.map(|(name, value)| (name, value.to_owned()));
        let usual = inherited.chain(private).chain(offline.into_iter().filter(|_| !access.network));
        Self {
            stage: Stage::Supervise,
            parent: std::process::id(),
            program: entry.program.clone(),
            args: entry.args.clone(),
            env: usual.map(|(name, value)| (name.to_owned(), value)).chain(own).collect(),
            cwd: entry.cwd.clone().unwrap_or_else(|| home.to_owned()),
            home: home.to_owned(),
            access,
        }
    }

    pub(crate) fn command(&self) -> io::Result<std::process::Command> {
        // This path holds even after an upgrade has replaced the binary's file.
        let mut command = std::process::Command::new("/proc/self/exe");
        command.arg(LAUNCH_COMMAND).env_clear().env(VARIABLE, serde_json::to_string(self)?);
        Ok(command)
    }

    /// The supervisor ends with the thread that calls this, so that must be one that lasts.
    pub(crate) fn spawn(&self) -> io::Result<Child> {
        let mut command = Command::from(self.command()?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }
}

/// Runs the stage that the environment describes.
pub fn launch() -> ExitCode {
    let described = std::env::var(VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok());
    let outcome =
        described.ok_or_else(|| io::Error::other("only the host runs this command")).and_then(run);
    outcome.unwrap_or_else(|error| {
        eprintln!("The program could not be started: {error}");
        ExitCode::FAILURE
    })
}

#[cfg(target_os = "linux")]
pub(crate) use crate::linux::{ask_to_end, check_confinement, run};

#[cfg(not(target_os = "linux"))]
pub(crate) fn check_confinement() -> Result<(), crate::HostError> {
    Err(crate::HostError::CannotConfine("this is not Linux".into()))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn ask_to_end(_: &Child) {}

#[cfg(not(target_os = "linux"))]
fn run(_: Launch) -> io::Result<ExitCode> {
    Err(io::ErrorKind::Unsupported.into())
}
