//! `connectory vault`.

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::{DataKey, Rekeyed, Rotated};
use serde_json::json;

use crate::cli::Context;
use crate::cli::client::route;
use crate::cli::output::time;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory vault rotate
  connectory vault rekey")]
pub(in crate::cli) enum Command {
    /// List the data keys. There is more than one only during a rotation
    Status,
    /// Seal every secret under a new data key, and destroy the old one
    Rotate,
    /// Change the master key
    ///
    /// The new key is the one in FILE.new, beside the server's master key FILE. The server makes it
    /// unless you have put one there. With replicas that do not share that directory, give each the
    /// same FILE.new first.
    Rekey,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::Status => {
                let keys: Vec<DataKey> = client.get(&route(["vault", "keys"]))?;
                out.list(&keys, ["VERSION", "CREATED", "SECRETS"], |key| {
                    [key.version.to_string(), time(key.created_at), key.secrets.to_string()]
                })
            }
            Self::Rotate => out.show(
                &client.post(&route(["vault", "rotate"]), &json!({}))?,
                |Rotated { version, resealed }| {
                    format!("Every secret is under data key {version}. Sealed again: {resealed}.")
                },
            ),
            Self::Rekey => out.show(
                &client.post(&route(["vault", "rekey"]), &json!({}))?,
                |Rekeyed { master_key_file, old_key_file }| {
                    format!(
                        "The new master key is in {master_key_file} on the server. Keep a copy, \
                         and see that every replica has it.\n\
                         Earlier backups need the old one, which is in {old_key_file}.\n\
                         If the old one may have leaked, now run `connectory vault rotate`."
                    )
                },
            ),
        }
    }
}
