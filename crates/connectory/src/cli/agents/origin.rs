//! `connectory origin`.

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::origins::ListedOrigin;

use crate::cli::Context;
use crate::cli::client::route;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory origin add https://chat.example.com
  connectory origin add http://localhost:6274")]
pub(in crate::cli) enum Command {
    /// Trust an origin: a scheme, a host and perhaps a port
    Add { origin: String },
    /// Show the listed origins
    List,
    /// Stop trusting an origin
    Remove { origin: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out, origins) = (context.client()?, context.out, route(["origins"]));
        match self {
            Self::Add { origin } => {
                let listed: ListedOrigin = client.post(&origins, &ListedOrigin { origin })?;
                out.show(&listed, |listed| format!("Listed {}.", listed.origin))
            }
            Self::List => {
                let listed: Vec<ListedOrigin> = client.get(&origins)?;
                out.list(&listed, ["ORIGIN"], |listed| [listed.origin.clone()])
            }
            Self::Remove { origin } => {
                client.delete(&origins.query(&[("origin", &origin)])?)?;
                out.done(&format!("Removed {origin}."))
            }
        }
    }
}
