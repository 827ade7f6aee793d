//! A consistent copy of a running SQLite store.

use std::fs::File;
use std::io;
use std::path::Path;

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{ConnectOptions, Connection, Executor};
use tempfile::NamedTempFile;

use crate::{Database, Error, Namespace, Person, Result};

impl Namespace {
    /// The store as it is now, in a file that has no name. Its secrets stay sealed.
    pub async fn back_up(&self, person: &Person) -> Result<File> {
        person.require_admin()?;
        let Database::Sqlite(database) = &self.config.database else {
            let message = "This namespace is in PostgreSQL, so back it up with `pg_dump`. Keep the \
                           master key too: without it, no grant or secret in a backup opens.";
            return Err(Error::Conflict(message.into()));
        };
        let copy = create_copy(database).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                Error::Conflict("Another backup is being made. Try again when it is done.".into())
            }
            _ => sqlx::Error::Io(cause).into(),
        })?;
        self.audit.flush_all().await?;
        let mut edit = self.edit(person).await?;
        edit.audit("", "backup.create", "").await?;
        edit.commit().await?;
        // A reader's snapshot, which holds up no write.
        let mut db = self.store.connect().await?;
        db.allow(super::WHOLE_STORE);
        let copying =
            sqlx::query("VACUUM INTO $1").bind(copy.path().to_string_lossy().into_owned());
        copying.execute(&mut db).await?;
        leave_out_files(copy.path()).await?;
        Ok(copy.into_file())
    }
}

/// Kept replies and uploads are promised to end within the hour, and a backup would outlast that.
async fn leave_out_files(copy: &Path) -> Result<(), sqlx::Error> {
    let options = SqliteConnectOptions::new().filename(copy).journal_mode(SqliteJournalMode::Off);
    let mut db = options.connect().await?;
    let deleted = db.execute("DELETE FROM files; DELETE FROM file_chunks").await?;
    if deleted.rows_affected() > 0 {
        db.execute("VACUUM").await?;
    }
    db.close().await
}

/// Beside the database, since a temporary directory is often too small.
fn create_copy(database: &Path) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(database.with_added_extension("copying"))?;
    let name = path.file_name().unwrap_or_default();
    tempfile::Builder::new().prefix(name).rand_bytes(0).tempfile_in(path.parent().unwrap_or(&path))
}

/// What a crash during a backup left behind.
pub(crate) fn remove_unfinished_copy(database: &Database) {
    if let Database::Sqlite(database) = database {
        for leftover in ["copying", "copying-journal"] {
            let _ = std::fs::remove_file(database.with_added_extension(leftover));
        }
    }
}
