//! The command line. Apart from `serve`, `demo` and `host`, every command is a client of the REST API.
//!
//! So a command can do nothing that its key could not, and works the same against a server elsewhere.
//! The price is that the server must be running.

mod access;
mod agents;
mod app;
mod approval;
mod audit;
mod catalog;
mod client;
pub(crate) mod configuration;
mod connection;
mod document;
mod file;
mod key;
mod maintenance;
mod oauth_app;
mod output;
mod project;
mod tool;
mod toolbox;
mod user;
mod value;
mod webhook;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use connectory_namespace::DEFAULT_PROJECT;
use connectory_toolkit::visible;

pub(crate) use self::client::Client;
use self::client::{Route, route};
use self::output::Output;
pub(crate) use self::value::duration;
use crate::data_dir::DataDir;
use crate::{demo, host, serve};

const EXAMPLES: &str = "\
Examples:
  connectory demo
  connectory serve
  connectory catalog search issues
  connectory connection create git --from-file git.yaml
  connectory key create --user alice

Commands reach the server that last ran on the data directory, as its admin, unless
CONNECTORY_URL and CONNECTORY_TOKEN say otherwise.";

/// Turns an API definition into a managed MCP server
#[derive(Parser)]
#[command(name = "connectory", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Common options")]
    json: bool,
    /// A project's name, or its endpoint URL [default: default]
    #[arg(short, long, global = true, env = "CONNECTORY_PROJECT", value_parser = value::project, help_heading = "Common options")]
    project: Option<String>,
    /// Where the server keeps its files [default: connectory, in your local data directory]
    #[arg(
        long,
        global = true,
        env = "CONNECTORY_DATA_DIR",
        value_name = "DIR",
        help_heading = "Common options"
    )]
    data_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    #[command(
        after_help = "Examples:\n  connectory serve\n  connectory serve --allow-network 10.0.0.0/8 \
                            --public-url https://tools.example.com"
    )]
    Serve(Box<serve::Options>),
    /// Try everything on a throwaway server with a sample service
    Demo(demo::Demo),
    /// Serve local MCP programs, confined, for a server to connect to
    #[command(
        after_help = "Example:\n  CONNECTORY_HOST_TOKEN=$(openssl rand -hex 32) connectory host mcp.json"
    )]
    Host(host::Options),
    /// Add, find and inspect connectors
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Register one OAuth client per connector for the whole namespace
    #[command(subcommand)]
    OauthApp(oauth_app::Command),
    /// Connect a connector and select its actions
    #[command(subcommand)]
    Connection(Box<connection::Command>),
    /// Bundle connections behind one URL, with versions
    #[command(subcommand)]
    Toolbox(toolbox::Command),
    /// List and call tools
    #[command(subcommand)]
    Tool(tool::Command),
    /// Upload files for tools to send, and download kept replies
    #[command(subcommand)]
    File(file::Command),
    /// See and decide the calls that wait for a person
    #[command(subcommand)]
    Approval(approval::Command),
    /// Read the record of calls, decisions, consents and changes
    #[command(subcommand)]
    Audit(audit::Command),
    /// Manage users
    #[command(subcommand)]
    User(user::Command),
    /// Manage projects, their members and their webhooks
    #[command(subcommand)]
    Project(project::Command),
    /// Manage apps, which act for end users who have no account
    #[command(subcommand)]
    App(app::Command),
    /// Make and revoke keys
    #[command(subcommand)]
    Key(key::Command),
    #[command(flatten)]
    Access(access::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Configuration(configuration::Command),
    #[command(flatten)]
    Maintenance(maintenance::Command),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  connectory completions bash > /etc/bash_completion.d/connectory"
    )]
    Completions { shell: clap_complete::Shell },
}

/// What every command has to hand.
pub(crate) struct Context {
    out: Output,
    /// As it was given. Some commands take its absence to mean every project.
    named_project: Option<String>,
    data_dir: Option<PathBuf>,
}

impl Context {
    fn project(&self) -> &str {
        self.named_project.as_deref().unwrap_or(DEFAULT_PROJECT)
    }

    /// A path in one of the project's collections, such as `apps`.
    fn route(&self, collection: &str, rest: &[&str]) -> Route {
        route([&["projects", self.project(), collection], rest].concat())
    }

    fn data_dir(&self) -> Result<DataDir> {
        DataDir::new(self.data_dir.as_deref())
    }

    fn client(&self) -> Result<Client> {
        Client::from_environment(|| self.data_dir())
    }
}

pub(crate) fn run() -> ExitCode {
    let Cli { command, json, project, data_dir } = Cli::parse();
    let out = if json { Output::Json } else { Output::People };
    let Err(error) = command.run(&Context { out, named_project: project, data_dir }) else {
        return ExitCode::SUCCESS;
    };
    // Whoever read our output has had enough, as `head` does.
    if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", visible(&format!("{error:#}")));
    ExitCode::FAILURE
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Serve(options) => serve::run(&options, &context.data_dir()?),
            Self::Demo(demo) => demo.run(),
            Self::Host(options) => host::run(&options, context.data_dir().ok().as_ref()),
            Self::Catalog(command) => command.run(context),
            Self::OauthApp(command) => command.run(context),
            Self::Connection(command) => command.run(context),
            Self::Toolbox(command) => command.run(context),
            Self::Tool(command) => command.run(context),
            Self::File(command) => command.run(context),
            Self::Approval(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::User(command) => command.run(context),
            Self::Project(command) => command.run(context),
            Self::App(command) => command.run(context),
            Self::Key(command) => command.run(context),
            Self::Access(command) => command.run(context),
            Self::Agents(command) => command.run(context),
            Self::Configuration(command) => command.run(context),
            Self::Maintenance(command) => command.run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "connectory", &mut script);
                match context.out {
                    Output::People => Ok(std::io::stdout().write_all(&script)?),
                    Output::Json => {
                        let document = serde_json::json!({ "script": String::from_utf8(script)? });
                        output::print(&document.to_string())
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_are_well_formed() {
        Cli::command().debug_assert();
    }
}
