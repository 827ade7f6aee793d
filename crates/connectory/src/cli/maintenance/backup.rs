//! `connectory backup`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::cli::Context;
use crate::cli::client::route;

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

/// The file appears whole or not at all, readable by its owner alone.
fn save(mut copy: impl io::Read, path: &Path) -> io::Result<u64> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let bytes = io::copy(&mut copy, &mut file)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(bytes)
}
