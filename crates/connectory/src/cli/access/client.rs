//! `connectory client`.

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::oauth_server::{
    AuthorizedClient, IssuedClient, NewClient, RegisteredClient,
};

use crate::cli::Context;
use crate::cli::client::route;
use crate::cli::output::{details, joined, or_blank, time};

#[derive(Subcommand)]
#[command(after_help = "Most clients register themselves, and need only a server's URL.

Examples:
  connectory client list
  connectory client register \"Help desk\" --redirect-uri https://desk.example.com/callback")]
pub(in crate::cli) enum Command {
    /// List the clients that you have authorised, or as an admin everyone's
    List {
        #[arg(long)]
        user: Option<String>,
    },
    /// End an authorised client's tokens at once
    Revoke {
        /// As `client list` shows it
        id: String,
    },
    /// Register a client that cannot do so itself
    Register {
        /// What users are shown
        name: String,
        /// Where its codes are sent; can be repeated
        #[arg(long, value_name = "URI", required = true)]
        redirect_uri: Vec<String>,
        /// [default: a random one]
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// Give it a secret, which is shown this once
        #[arg(long)]
        confidential: bool,
    },
    /// List the registered clients
    Registered,
    /// Remove a client, and end its tokens for every user
    Unregister { client_id: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::List { user } => {
                let route = route(["authorized-clients"]).query(&[("user", user)])?;
                let listed: Vec<AuthorizedClient> = client.get(&route)?;
                out.list(&listed, ["ID", "USER", "CLIENT", "AT", "SERVER", "SINCE"], |it| {
                    [
                        &it.id,
                        &it.user,
                        &it.client_name,
                        &it.redirect_host,
                        &it.server,
                        &time(it.created_at),
                    ]
                    .map(String::clone)
                })
            }
            Self::Revoke { id } => {
                client.delete(&route(["authorized-clients", &id]))?;
                out.done(&format!("Revoked {id}."))
            }
            Self::Register { name, redirect_uri: redirect_uris, client_id, confidential } => {
                let new = NewClient { name, redirect_uris, client_id, confidential };
                out.show(&client.post(&route(["clients"]), &new)?, |issued: &IssuedClient| {
                    details([
                        ("Client id", issued.details.client_id.clone()),
                        ("Secret, shown this once", or_blank(issued.client_secret.as_ref())),
                    ])
                })
            }
            Self::Registered => {
                let listed: Vec<RegisteredClient> = client.get(&route(["clients"]))?;
                out.list(&listed, ["CLIENT ID", "NAME", "BY", "REDIRECT URIS"], |it| {
                    let by = if it.by_admin { "an admin" } else { "itself" };
                    [it.client_id.clone(), it.name.clone(), by.into(), joined(&it.redirect_uris)]
                })
            }
            Self::Unregister { client_id } => {
                client.delete(&route(["clients", &client_id]))?;
                out.done(&format!("Removed {client_id}."))
            }
        }
    }
}
