//! Connecting an agent: `connectory mcp`, `client-config` and `origin`.

mod bridge;
mod origin;
mod target;

use anyhow::{Context as _, Result};
use clap::Subcommand;
use connectory_toolkit::unknown;

use self::target::{HOW_TO_GET_A_KEY, Target, agent_key};
use super::Context;
use crate::mcp::client_config::{self, ClientConfig};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Serve a connection or toolbox over stdio, with the agent key in CONNECTORY_TOKEN
    #[command(after_help = "Examples:
  CONNECTORY_TOKEN=cty_agent_... connectory mcp git
  CONNECTORY_TOKEN=cty_agent_... connectory mcp https://tools.example.com/projects/default/connections/git/mcp")]
    Mcp {
        /// A connection, a toolbox, a toolbox's version as NAME@VERSION, or an MCP URL
        server: String,
    },
    /// Print what to paste into an MCP client
    #[command(after_help = "The configuration holds the agent key in CONNECTORY_TOKEN. Without \
one, clients that can sign in with OAuth are left to do so.

Examples:
  connectory client-config git
  CONNECTORY_TOKEN=cty_agent_... connectory client-config git --client vscode > .vscode/mcp.json")]
    ClientConfig {
        /// A connection, a toolbox, a toolbox's version as NAME@VERSION, or an MCP URL
        server: String,
        /// claude-code, claude-desktop, vscode, cursor, openai or foundry [default: all]
        #[arg(long, value_name = "NAME")]
        client: Option<String>,
    },
    /// List the origins whose pages may call MCP URLs
    #[command(subcommand)]
    Origin(origin::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Mcp { server } => {
                let key = agent_key()?
                    .with_context(|| format!("There is no agent key. {HOW_TO_GET_A_KEY}"))?;
                bridge::run(&Target::find(context, &server, Some(&key))?)
            }
            Self::ClientConfig { server, client } => configure(context, &server, client.as_deref()),
            Self::Origin(command) => command.run(context),
        }
    }
}

fn configure(context: &Context, server: &str, client: Option<&str>) -> Result<()> {
    let key = agent_key()?;
    let target = Target::find(context, server, key.as_deref())?;
    let configs = client_config::all(&target.server.name, &target.public_url(), key.as_deref());
    if let Some(client) = client {
        let config = configs.iter().find(|config| config.id.eq_ignore_ascii_case(client));
        let config =
            config.with_context(|| unknown("client", client, configs.iter().map(|it| it.id)))?;
        context.out.show(config, |config| config.text.clone())?;
    } else {
        let section = |config: &ClientConfig| format!("# {}\n\n{}", config.title, config.text);
        context.out.show(&configs, |all| Vec::from_iter(all.iter().map(section)).join("\n\n"))?;
    }
    if key.is_none() {
        eprintln!("note: This holds no key, so clients sign in with OAuth. {HOW_TO_GET_A_KEY}");
    }
    Ok(())
}
