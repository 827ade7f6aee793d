//! The real `connectory` binary, serving a namespace of a test's own.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use tempfile::TempDir;

use crate::launch::Store;
use crate::transcript::{Entry, Transcript};
use crate::{Account, Database, Launch, Port, Process};

const READY: &str = "Connectory is running at ";
const ADMIN_LINK: &str = "Sign in as admin: ";

/// A running server, killed when dropped. It dereferences to its admin's [`Account`].
pub struct Connectory {
    // Declared first, so that it ends before its files and its database go.
    process: Process,
    earlier_logs: String,
    port: Port,
    data_dir: PathBuf,
    launch: Launch,
    admin: Account,
}

impl Connectory {
    /// Starts a server that may dial loopback, on the store that `CONNECTORY_TEST_DATABASE` names.
    pub async fn start(binary: impl AsRef<Path>) -> Self {
        Self::launch(binary).start().await
    }

    /// As [`Self::start`], with the settings to be changed first.
    pub fn launch(binary: impl AsRef<Path>) -> Launch {
        Launch::new(binary.as_ref())
    }

    pub(crate) async fn run(launch: Launch) -> Result<Self, String> {
        let scratch = Arc::new(TempDir::new().expect("a temporary directory"));
        let data_dir = launch.data_dir.clone().unwrap_or_else(|| scratch.path().join("data"));
        let port = Port::reserve();
        let mut process = Process::spawn(&mut launch.command(&port, &data_dir));
        process.line_after(READY).await?;
        // A server that joins a namespace made by another has no key of its own.
        let own_key = fs::read_to_string(data_dir.join("admin.key")).unwrap_or_default();
        let admin = Account {
            binary: launch.binary.clone(),
            url: port.url(),
            key: launch.admin_key.clone().unwrap_or_else(|| own_key.trim().to_owned()),
            project: None,
            cli_dir: data_dir.clone(),
            scratch,
            transcript: launch.transcript.clone(),
        };
        Ok(Self { process, earlier_logs: String::new(), port, data_dir, launch, admin })
    }

    /// Another server with the same settings, PostgreSQL database and master key.
    pub fn replica(&self) -> Launch {
        assert!(self.database().is_some(), "replicas need PostgreSQL: launch with `.postgres()`");
        let mut launch = self.launch.clone();
        launch.data_dir = None;
        launch.admin_key = Some(self.key.clone());
        launch.master_key_file.get_or_insert_with(|| self.data_dir.join("master.key"));
        launch
    }

    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// `None` on SQLite.
    pub fn database(&self) -> Option<&Database> {
        match &self.launch.store {
            Store::Postgres(database) => Some(database),
            Store::Sqlite | Store::FreshPostgres => None,
        }
    }

    /// For its id, or to signal it without waiting.
    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    /// The redirect URI to register with a provider.
    pub fn callback_url(&self) -> String {
        format!("{}/oauth/callback", self.url)
    }

    /// The sign-in link that the first start printed.
    pub async fn admin_link(&mut self) -> String {
        self.process.line_after(ADMIN_LINK).await.expect("a sign-in link")
    }

    /// All that the server has printed, across restarts.
    pub fn logs(&self) -> String {
        self.earlier_logs.clone() + &self.process.log()
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.process.kill().await;
    }

    /// Sends `SIGTERM`, and waits for the end.
    pub async fn stop(&mut self) -> ExitStatus {
        self.process.terminate();
        self.process.exit().await
    }

    /// Starts again on the same port and data, after a graceful stop if it is still running.
    pub async fn restart(&mut self) {
        let restarted = self.restart_with(|launch| launch).await;
        restarted.unwrap_or_else(|log| panic!("the server did not restart:\n{log}"));
    }

    /// As [`Self::restart`], with changed settings. If it refuses, the error is what it printed.
    pub async fn restart_with(
        &mut self,
        change: impl FnOnce(Launch) -> Launch,
    ) -> Result<(), String> {
        self.stop().await;
        self.earlier_logs = self.logs();
        let launch = change(self.launch.clone());
        self.process = Process::spawn(&mut launch.command(&self.port, &self.data_dir));
        self.process.line_after(READY).await?;
        self.launch = launch;
        Ok(())
    }

    /// Says where each of the secrets can be read: in the data directory, the database, the logs,
    /// the audit, or any reply or output that came through the testbed. The server must be running.
    pub async fn leaks(&self, secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        let audit = self.command(["audit", "list", "--jsonl"]).recording(Transcript::default());
        let mut entries = self.transcript.entries();
        entries.push(Entry::new("the audit", audit.run().await.success()));
        entries.push(Entry::new("the logs", self.logs()));
        entries.extend(files_under(&self.data_dir));
        if let Some(database) = self.database() {
            entries.push(Entry::new("the database", database.dump().await));
        }
        let mut leaks = Vec::new();
        for secret in secrets {
            let secret = secret.as_ref();
            let places = entries.iter().filter(|entry| entry.holds(secret));
            leaks.extend(places.map(|entry| format!("{secret} is in {}", entry.place)));
        }
        leaks
    }
}

impl Deref for Connectory {
    type Target = Account;

    fn deref(&self) -> &Account {
        &self.admin
    }
}

fn files_under(path: &Path) -> Vec<Entry> {
    if path.is_dir() {
        let children = fs::read_dir(path).expect("a readable directory");
        children.flat_map(|child| files_under(&child.expect("a directory entry").path())).collect()
    } else {
        vec![Entry::new(path.display().to_string(), fs::read(path).expect("a readable file"))]
    }
}
