//! `connectory key`.

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::{IssuedKey, Key, KeyKind, NewKey};

use super::client::route;
use super::output::{details, or_blank, time};
use super::{Context, value};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory key create --user alice
  connectory key create --server git --expires-in 30d --label \"Release bot\"
  connectory key create --user alice --kind api")]
pub(super) enum Command {
    /// Make a key, and show it this once
    Create {
        /// [default: you]
        #[arg(long)]
        user: Option<String>,
        /// An agent key only lists and calls tools. An api key manages, and MCP URLs refuse it
        #[arg(long, default_value = "agent", value_parser = value::word::<KeyKind>)]
        kind: KeyKind,
        /// What the key is for
        #[arg(long, default_value = "", hide_default_value = true)]
        label: String,
        /// Limit an agent key to one connection or toolbox
        #[arg(long)]
        server: Option<String>,
        /// Such as 12h or 30d [default: never]
        #[arg(long, value_name = "TIME", value_parser = value::duration)]
        expires_in: Option<Duration>,
    },
    /// List your keys, or as an admin everyone's
    List {
        #[arg(long)]
        user: Option<String>,
    },
    /// End a key at once
    Revoke { id: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::Create { user, kind, label, server, expires_in } => {
                let (project, expires_in) =
                    (context.project().into(), expires_in.map(|it| it.as_secs()));
                let new = NewKey { user, kind, label, server, project, expires_in };
                out.show(&client.post(&route(["keys"]), &new)?, |issued: &IssuedKey| {
                    let Key { id, user, .. } = &issued.details;
                    let shown = details([
                        ("Id", id.clone()),
                        ("User", user.clone()),
                        ("Key", issued.key.clone()),
                    ]);
                    format!("{shown}\nCopy the key now. It is not shown again.")
                })
            }
            Self::List { user } => {
                let keys: Vec<Key> = client.get(&route(["keys"]).query(&[("user", user)])?)?;
                let heads = ["ID", "USER", "KIND", "ENDS IN", "USED", "EXPIRES", "SERVER", "LABEL"];
                out.list(&keys, heads, |key| {
                    [
                        key.id.clone(),
                        key.user.clone(),
                        key.kind.as_str().into(),
                        or_blank(key.ending.as_ref()),
                        or_blank(key.used_at.map(time)),
                        or_blank(key.expires_at.map(time)),
                        or_blank(key.server.as_ref()),
                        key.label.clone(),
                    ]
                })
            }
            Self::Revoke { id } => {
                client.delete(&route(["keys", &id]))?;
                out.done(&format!("Revoked {id}."))
            }
        }
    }
}
