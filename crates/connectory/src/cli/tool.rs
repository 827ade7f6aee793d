//! `connectory tool`.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use clap::Subcommand;
use connectory_document::read_strictly;
use connectory_namespace::{DryRun, ToolView};
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::route;
use super::output::{Output, laid_out};
use super::{Context, document};

#[derive(Subcommand)]
#[command(after_help = "SERVER is a connection, a toolbox, or a toolbox's version as NAME@VERSION.

Examples:
  connectory tool list git
  connectory tool call git repoGet --args '{\"owner\": \"acme\", \"repo\": \"site\"}'
  connectory tool call git issueCreateIssue --args @issue.json --dry-run")]
pub(super) enum Command {
    /// List a server's tools
    List { server: String },
    /// Call a tool as your agent would
    Call {
        server: String,
        tool: String,
        /// A JSON object, or @FILE, or @- for standard input
        #[arg(long, value_name = "JSON", default_value = "{}")]
        args: String,
        /// Show the request, with its secrets masked, and what the rules say, and send nothing
        #[arg(long)]
        dry_run: bool,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out, project) = (context.client()?, context.out, context.project());
        match self {
            Self::List { server } => {
                let tools: Vec<ToolView> =
                    client.get(&route(["projects", project, "servers", &server, "tools"]))?;
                out.list(&tools, ["NAME", "EFFECT", "APPROVAL", "TITLE"], |tool| {
                    let approval = if tool.needs_approval { "needed" } else { "" };
                    [
                        tool.name.clone(),
                        tool.effect.to_string(),
                        approval.into(),
                        tool.title.clone(),
                    ]
                })
            }
            Self::Call { server, tool, args, dry_run } => {
                let arguments = arguments(args)?;
                let at =
                    |verb| route(["projects", project, "servers", &server, "tools", &tool, verb]);
                if dry_run {
                    return out.show(&client.post(&at("dry-run"), &arguments)?, DryRun::to_string);
                }
                let result: Value = client.post(&at("call"), &arguments)?;
                let is_error = result["isError"] == true;
                if !is_error || out == Output::Json {
                    out.show(&result, content)?;
                }
                let failure = &result["structuredContent"]["error"];
                match (failure["code"].as_str(), failure["message"].as_str()) {
                    (Some(code), Some(message)) if is_error => bail!("{code}: {message}"),
                    _ => Ok(()),
                }
            }
        }
    }
}

/// Kept as they were typed, so that the server judges what an agent would have sent.
fn arguments(typed: String) -> Result<Box<RawValue>> {
    let text = match typed.strip_prefix('@') {
        Some(path) => read_strictly(path, &document::bytes(Path::new(path))?)?.to_string(),
        None => typed,
    };
    RawValue::from_string(text).context("--args is not JSON")
}

fn content(result: &Value) -> String {
    let items = result["content"].as_array().into_iter().flatten().map(|item| {
        match item["text"].as_str() {
            Some(text) => laid_out(text),
            None => format!(
                "[{} content, which --json shows]",
                item["type"].as_str().unwrap_or_default()
            ),
        }
    });
    Vec::from_iter(items).join("\n")
}
