//! How people and their clients sign in.

mod client;
mod sso;

use anyhow::Result;
use clap::Subcommand;

use super::Context;

#[derive(Subcommand)]
pub(super) enum Command {
    /// See and revoke the clients that users have authorised, and register others
    #[command(subcommand)]
    Client(client::Command),
    /// Set up company sign-in through an OpenID Connect provider
    #[command(subcommand)]
    Sso(sso::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Client(command) => command.run(context),
            Self::Sso(command) => command.run(context),
        }
    }
}
