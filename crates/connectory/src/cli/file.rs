//! `connectory file`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use connectory_namespace::FileSummary;
use tempfile::NamedTempFile;

use super::Context;
use super::client::route;
use super::output::{details, time};

#[derive(Subcommand)]
#[command(
    after_help = "A file ends after an hour. Where a tool takes a file, give it {\"handle\": \"HANDLE\"}.

Examples:
  connectory file upload report.pdf --type application/pdf
  connectory file download cty_file_5d41402abc4b2a76b971 build.log"
)]
pub(super) enum Command {
    /// Keep a file, and show its handle
    Upload {
        file: PathBuf,
        /// Its media type
        #[arg(long = "type", value_name = "TYPE", default_value = "application/octet-stream")]
        media_type: String,
    },
    /// List your kept replies and uploads
    List,
    /// Save one under a name that does not exist yet
    Download { handle: String, file: PathBuf },
    /// End one before its hour is up
    Delete { handle: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out, project) = (context.client()?, context.out, context.project());
        let all = route(["projects", project, "files"]);
        match self {
            Self::Upload { file, media_type } => {
                ensure!(file.is_file(), "{} is not a file.", file.display());
                let opened =
                    File::open(&file).with_context(|| format!("Cannot read {}", file.display()))?;
                let named =
                    all.query(&[("name", file.file_name().map(|it| it.to_string_lossy()))])?;
                out.show(&client.upload(&named, &media_type, &opened)?, |kept: &FileSummary| {
                    details([("Handle", kept.handle.clone()), ("Ends", time(kept.expires_at))])
                })
            }
            Self::List => {
                let files: Vec<FileSummary> = client.get(&all)?;
                out.list(&files, ["HANDLE", "BYTES", "ENDS", "NAME", "FROM"], |file| {
                    let (size, ends) = (file.size.to_string(), time(file.expires_at));
                    [file.handle.clone(), size, ends, file.name.clone(), file.source.clone()]
                })
            }
            Self::Download { handle, file } => {
                let (path, shown) = (std::path::absolute(&file)?, file.display());
                ensure!(
                    !path.exists(),
                    "{shown} exists, and a download replaces nothing; name a new file."
                );
                let bytes = client.download(&route(["projects", project, "files", &handle]))?;
                let size = save(bytes, &path).with_context(|| format!("Cannot save {shown}"))?;
                out.done(&format!("Saved {shown} ({size} bytes)."))
            }
            Self::Delete { handle } => {
                client.delete(&route(["projects", project, "files", &handle]))?;
                out.done(&format!("Deleted {handle}."))
            }
        }
    }
}

/// The file appears whole or not at all, readable by its owner alone.
pub(super) fn save(mut copy: impl io::Read, path: &Path) -> io::Result<u64> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let bytes = io::copy(&mut copy, &mut file)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(bytes)
}
