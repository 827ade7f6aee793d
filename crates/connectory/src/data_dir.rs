//! The data directory: where a server keeps its files, and where the CLI finds that server.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use connectory_namespace::write_private;

const URL: &str = "url";
const ADMIN_KEY: &str = "admin.key";

#[derive(Clone, Debug)]
pub(crate) struct DataDir(PathBuf);

impl DataDir {
    pub(crate) fn new(named: Option<&Path>) -> Result<Self> {
        let usual = || Some(dirs::data_local_dir()?.join("connectory"));
        let path = named.map(Path::to_owned).or_else(usual);
        path.map(Self).ok_or_else(|| anyhow!("There is no home directory, so give --data-dir."))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("connectory.db")
    }

    pub(crate) fn master_key(&self) -> PathBuf {
        self.0.join("master.key")
    }

    pub(crate) fn admin_key_file(&self) -> PathBuf {
        self.0.join(ADMIN_KEY)
    }

    /// Makes the directory if need be, for its owner alone, and checks that it takes files.
    pub(crate) fn create(&self) -> Result<()> {
        let mut directory = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
        let created = directory.recursive(true).create(&self.0);
        created
            .and_then(|()| tempfile::tempfile_in(&self.0))
            .map(drop)
            .map_err(|it| self.unwritable(&it))
    }

    pub(crate) fn url(&self) -> Option<String> {
        self.read(URL)
    }

    pub(crate) fn admin_key(&self) -> Option<String> {
        self.read(ADMIN_KEY)
    }

    pub(crate) fn write_url(&self, url: &str) -> Result<()> {
        write_private(&self.0.join(URL), url).map_err(|cause| self.unwritable(&cause))
    }

    pub(crate) fn write_admin_key(&self, key: &str) -> Result<()> {
        write_private(&self.admin_key_file(), key).map_err(|cause| self.unwritable(&cause))
    }

    fn read(&self, name: &str) -> Option<String> {
        Some(fs::read_to_string(self.0.join(name)).ok()?.trim().to_owned())
    }

    fn unwritable(&self, cause: &io::Error) -> anyhow::Error {
        anyhow!(
            "Cannot write to the data directory {} ({cause}); mend its permissions, or choose \
             another with --data-dir.",
            self.0.display()
        )
    }
}

/// Keeps a second server off an SQLite database for as long as the file is held, and makes a new
/// database readable by its owner alone.
pub(crate) fn claim_database(database: &Path) -> Result<File> {
    let mut private = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    private.create(true).append(true);
    let shown = database.display();
    let failed =
        |cause| anyhow!("Cannot open the database {shown} ({cause}); mend its permissions.");
    let lock = private.open(database.with_added_extension("lock")).map_err(failed)?;
    match lock.try_lock() {
        Ok(()) => private.open(database).map(|_| lock).map_err(failed),
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
        Err(TryLockError::WouldBlock) => Err(anyhow!(
            "Another Connectory is already running on {shown}; stop it, choose another \
             --data-dir, or run replicas on PostgreSQL."
        )),
    }
}
