//! Looking after a server: its keys, its backups, its admins and its manual.

mod backup;
mod vault;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{CommandFactory, Subcommand};

use super::{Cli, Context};
use crate::serve::Recovery;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Replace the keys that seal every secret
    #[command(subcommand)]
    Vault(vault::Command),
    /// Copy a running SQLite namespace to a file
    Backup(backup::Backup),
    /// Make a user an admin, with the master key, when no admin can sign in
    #[command(after_help = "Example:\n  connectory recover-admin alice")]
    RecoverAdmin(Box<Recovery>),
    /// Write a man page for every command
    #[command(after_help = "Example:\n  connectory manual /usr/local/share/man/man1")]
    Manual { directory: PathBuf },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Vault(command) => command.run(context),
            Self::Backup(backup) => backup.run(context),
            Self::RecoverAdmin(recovery) => {
                context.out.show(&recovery.run(&context.data_dir()?)?, |link| {
                    let (name, url) = (&recovery.name, &link.url);
                    format!(
                        "{name} is an admin, and the CLI acts as them.\nSign in as {name}: {url}"
                    )
                })
            }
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
