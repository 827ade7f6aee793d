//! Looking after a server: its keys, its backups and its manual.

mod backup;
mod vault;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{CommandFactory, Subcommand};

use super::{Cli, Context};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Replace the keys that seal every secret
    #[command(subcommand)]
    Vault(vault::Command),
    /// Copy a running SQLite namespace to a file
    Backup(backup::Backup),
    /// Write a man page for every command
    #[command(after_help = "Example:\n  connectory manual /usr/local/share/man/man1")]
    Manual { directory: PathBuf },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Vault(command) => command.run(context),
            Self::Backup(backup) => backup.run(context),
            Self::Manual { directory } => {
                let shown = directory.display();
                std::fs::create_dir_all(&directory)
                    .and_then(|()| clap_mangen::generate_to(Cli::command(), &directory))
                    .with_context(|| format!("Cannot write to {shown}"))?;
                context.out.done(&format!("Wrote the man pages to {shown}."))
            }
        }
    }
}
