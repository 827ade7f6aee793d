//! Configuration as code.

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

/// `serve --apply`.
pub(crate) async fn apply_at_start(
    _: &connectory_namespace::Namespace,
    _: &std::path::Path,
) -> Result<()> {
    Ok(())
}
