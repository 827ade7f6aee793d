//! `connectory backup`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::Context;
use crate::cli::client::route;
use crate::cli::file::save;

const KEEP_THE_KEY: &str = "The master key is not in this file, and must be kept too: without it, \
                            no grant or secret in the backup opens. Keep the two apart.";

#[derive(Args)]
#[command(after_help = "Example:
  connectory backup /backups/monday.db

To restore, put the file in an empty data directory as connectory.db, with the master key beside it
as master.key, and start the server. On PostgreSQL, use pg_dump.")]
pub(in crate::cli) struct Backup {
    /// A file that does not exist yet, or a directory for one named after the time
    #[arg(default_value = ".")]
    file: PathBuf,
}

#[derive(Serialize)]
struct Saved {
    file: String,
    bytes: u64,
    warning: &'static str,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut path = std::path::absolute(&self.file)?;
        if path.is_dir() {
            path.push(Timestamp::now().strftime("connectory-%Y%m%dT%H%M%SZ.db").to_string());
        }
        let file = path.display().to_string();
        ensure!(!path.exists(), "{file} exists, and a backup replaces nothing; name a new file.");
        let copy = context.client()?.stream(&route(["backup"]), "*/*", &[])?;
        let bytes = save(copy, &path).with_context(|| format!("Cannot save a backup as {file}"))?;
        context.out.show(&Saved { file, bytes, warning: KEEP_THE_KEY }, |saved| {
            format!("Saved {} ({bytes} bytes).\n{KEEP_THE_KEY}", saved.file)
        })
    }
}
