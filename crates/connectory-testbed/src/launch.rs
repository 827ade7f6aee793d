//! How a test's server is to be started.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::command::isolated;
use crate::transcript::Transcript;
use crate::{Connectory, Database, Port};

#[derive(Clone)]
pub(crate) enum Store {
    Sqlite,
    FreshPostgres,
    Postgres(Arc<Database>),
}

/// The settings of `connectory serve`.
#[derive(Clone)]
#[must_use = "a server does nothing until it is started"]
pub struct Launch {
    pub(crate) binary: PathBuf,
    pub(crate) store: Store,
    pub(crate) data_dir: Option<PathBuf>,
    pub(crate) master_key_file: Option<PathBuf>,
    /// Known beforehand for a replica, whose own data directory gets none.
    pub(crate) admin_key: Option<String>,
    pub(crate) transcript: Transcript,
    wrapper: Vec<OsString>,
    networks: Vec<String>,
    args: Vec<OsString>,
    env: Vec<(String, OsString)>,
}

impl Launch {
    pub(crate) fn new(binary: &Path) -> Self {
        let store = match std::env::var("CONNECTORY_TEST_DATABASE").as_deref() {
            Ok("postgres") => Store::FreshPostgres,
            Ok("sqlite") | Err(_) => Store::Sqlite,
            Ok(other) => {
                panic!("CONNECTORY_TEST_DATABASE is `sqlite` or `postgres`, not `{other}`")
            }
        };
        Self {
            binary: binary.to_owned(),
            store,
            data_dir: None,
            master_key_file: None,
            admin_key: None,
            transcript: Transcript::default(),
            wrapper: Vec::new(),
            networks: vec!["127.0.0.0/8".to_owned()],
            args: Vec::new(),
            env: Vec::new(),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// A command, such as `prlimit …`, that is given the server's command line to `exec`.
    pub fn under(self, wrapper: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { wrapper: wrapper.into_iter().map(|word| word.as_ref().to_owned()).collect(), ..self }
    }

    /// Replaces the default, `127.0.0.0/8`. With none, the server refuses to dial loopback.
    pub fn allow_networks(self, networks: &[&str]) -> Self {
        Self { networks: networks.iter().map(ToString::to_string).collect(), ..self }
    }

    /// SQLite, whatever `CONNECTORY_TEST_DATABASE` says.
    pub fn sqlite(self) -> Self {
        Self { store: Store::Sqlite, ..self }
    }

    /// A fresh PostgreSQL database, whatever `CONNECTORY_TEST_DATABASE` says.
    pub fn postgres(self) -> Self {
        Self { store: Store::FreshPostgres, ..self }
    }

    pub fn database(self, database: impl Into<Arc<Database>>) -> Self {
        Self { store: Store::Postgres(database.into()), ..self }
    }

    /// In place of a temporary directory of the server's own.
    pub fn data_dir(self, path: impl Into<PathBuf>) -> Self {
        Self { data_dir: Some(path.into()), ..self }
    }

    pub fn master_key_file(self, path: impl Into<PathBuf>) -> Self {
        Self { master_key_file: Some(path.into()), ..self }
    }

    pub async fn start(self) -> Connectory {
        self.try_start().await.unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// If the server ends before it is ready, the error is all that it printed.
    pub async fn try_start(mut self) -> Result<Connectory, String> {
        if matches!(self.store, Store::FreshPostgres) {
            self = self.database(Database::fresh().await);
        }
        Connectory::run(self).await
    }

    pub(crate) fn command(&self, port: &Port, data_dir: &Path) -> Command {
        let mut words = self.wrapper.iter().map(Path::new).chain([self.binary.as_path()]);
        let mut command = isolated(words.next().expect("a program"));
        command.args(words);
        command.args(["serve", "--listen", &port.address().to_string()]);
        command.arg("--data-dir").arg(data_dir);
        for network in &self.networks {
            command.args(["--allow-network", network]);
        }
        if let Store::Postgres(database) = &self.store {
            command.args(["--database-url", database.url()]);
        }
        if let Some(file) = &self.master_key_file {
            command.arg("--master-key-file").arg(file);
        }
        command.args(&self.args).envs(self.env.iter().cloned());
        command
    }
}
