//! `connectory recover-admin`, which works on the store itself and needs no key.

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use connectory_namespace::{Config, Database, Link, recover_admin};
use tokio::runtime::Runtime;

use super::{Options, address};
use crate::data_dir::DataDir;

#[derive(Args)]
pub(crate) struct Recovery {
    /// A user, who is added if need be
    pub(crate) name: String,
    #[command(flatten, next_help_heading = "As the server has them")]
    options: Options,
}

impl Recovery {
    /// Leaves a key in the data directory for the CLI, and gives a link for a browser.
    pub(crate) fn run(&self, data_dir: &DataDir) -> Result<Link> {
        let listened = data_dir.url().and_then(|url| address(url.strip_prefix("http://")?).ok());
        let config = self.options.config(data_dir, listened.unwrap_or(self.options.listen))?;
        let config = Config { collector: None, ..config };
        // Opening would otherwise make a new, empty namespace.
        let file = match &config.database {
            Database::Sqlite(path) => Some(path),
            Database::Postgres(_) => None,
        };
        for needed in file.into_iter().chain([&config.master_key_file]) {
            ensure!(
                needed.exists(),
                "There is no {}; give the same --data-dir, --database-url and --master-key-file \
                 as the server has.",
                needed.display()
            );
        }
        data_dir.create()?;
        let recovered = Runtime::new()?.block_on(recover_admin(config, &self.name));
        // Each of these is one sentence already, which its causes would only repeat.
        let recovered = recovered.map_err(|error| anyhow!(error.to_string()))?;
        data_dir.write_admin_key(&recovered.key.key)?;
        Ok(recovered.sign_in_link)
    }
}
