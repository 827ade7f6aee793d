//! Files that hold a secret.

use std::io::{self, Write};
use std::path::Path;

/// Replaces the file with one line, whole and durably, readable by its owner alone.
pub fn write_private(path: &Path, line: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let directory = path.parent().unwrap_or(&path);
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    writeln!(file, "{line}")?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    #[cfg(unix)]
    std::fs::File::open(directory)?.sync_all()?;
    Ok(())
}
