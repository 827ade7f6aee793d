//! `connectory audit`.

use anyhow::Result;
use clap::{Args, Subcommand};
use connectory_namespace::{AuditEntry, AuditFilter, AuditKind, FAILED, LARGEST_AUDIT_PAGE, User};
use connectory_toolkit::ErrorCode;
use jiff::Timestamp;

use super::client::route;
use super::output::{self, time};
use super::{Client, Context, value};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory audit list --user alice --since 2h
  connectory audit list --outcome outcome_unknown
  connectory audit list --jsonl > audit.jsonl")]
pub(super) enum Command {
    /// List records, newest first. An admin sees every project unless one is named
    List(List),
}

#[derive(Args)]
pub(super) struct List {
    /// call, decision, consent or change
    #[arg(long, value_parser = value::word::<AuditKind>)]
    kind: Option<AuditKind>,
    #[arg(long)]
    user: Option<String>,
    /// The connection that was called, or whatever was changed
    #[arg(long, visible_alias = "connection")]
    target: Option<String>,
    /// The toolbox that a call came through, or that was changed
    #[arg(long)]
    toolbox: Option<String>,
    /// The tool that was called, or a verb such as connection.update
    #[arg(long, visible_alias = "tool")]
    action: Option<String>,
    /// ok, cancelled, a tool error's code, or failed for every error
    #[arg(long, value_parser = outcome)]
    outcome: Option<String>,
    /// A time, a date, or how long ago
    #[arg(long, value_name = "TIME", value_parser = value::moment)]
    since: Option<Timestamp>,
    #[arg(long, value_name = "TIME", value_parser = value::moment)]
    until: Option<Timestamp>,
    /// The id of the last record of the page before
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
    /// The size of the page, at most 10000 [default: 100]
    #[arg(long, value_name = "N", conflicts_with = "jsonl")]
    limit: Option<u32>,
    /// Print every matching record, one JSON document a line
    #[arg(long)]
    jsonl: bool,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self::List(asked) = self;
        let client = context.client()?;
        let sees_all = context.named_project.is_none() && client.get::<User>(&route(["me"]))?.admin;
        let project = (!sees_all).then(|| context.project().to_owned());
        let filter = AuditFilter {
            project,
            kind: asked.kind,
            user: asked.user,
            target: asked.target,
            toolbox: asked.toolbox,
            action: asked.action,
            outcome: asked.outcome,
            since: asked.since,
            until: asked.until,
            before: asked.before,
            limit: asked.limit,
        };
        if asked.jsonl {
            return export(&client, filter);
        }
        let header = ["ID", "AT", "PROJECT", "USER", "TARGET", "ACTION", "OUTCOME", "MS"];
        context.out.list(&page(&client, &filter)?, header, |it| {
            let [project, user, target, action, outcome] =
                [&it.project, &it.user, &it.target, &it.action, &it.outcome].map(String::clone);
            [
                it.id.to_string(),
                time(it.at),
                project,
                user,
                target,
                action,
                outcome,
                format!("{:.1}", it.duration_ms),
            ]
        })
    }
}

/// A misspelt outcome would match nothing, and so read as good news.
fn outcome(text: &str) -> Result<String, String> {
    match text.to_lowercase().as_str() {
        word @ ("ok" | "cancelled" | FAILED) => Ok(word.to_owned()),
        _ => value::word::<ErrorCode>(text).map(|code| code.as_str().to_owned()),
    }
}

fn page(client: &Client, filter: &AuditFilter) -> Result<Vec<AuditEntry>> {
    client.get(&route(["audit"]).query(filter)?)
}

fn export(client: &Client, mut filter: AuditFilter) -> Result<()> {
    filter.limit = Some(LARGEST_AUDIT_PAGE);
    loop {
        let entries = page(client, &filter)?;
        let Some(last) = entries.last() else { return Ok(()) };
        filter.before = Some(last.id);
        let lines: Result<Vec<_>, _> = entries.iter().map(serde_json::to_string).collect();
        output::print(&lines?.join("\n"))?;
    }
}
