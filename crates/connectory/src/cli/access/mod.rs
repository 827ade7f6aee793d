//! How people and their clients sign in.

use anyhow::Result;
use clap::Subcommand;

use super::Context;

#[derive(Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &Context) -> Result<()> {
        match self {}
    }
}
