//! `connectory approval`.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::{Approval, ApprovalFilter};
use serde_json::json;

use super::Context;
use super::client::{Route, Unreachable, route};
use super::output::{self, Output, details, or_blank, time};

const WATCH_EVERY: Duration = Duration::from_millis(500);

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory approval list --watch
  connectory approval show ID
  connectory approval deny ID --reason \"Not on a Friday\"")]
pub(super) enum Command {
    /// List the calls that wait, in every project unless one is named
    List {
        /// Keep running, and print each new one; with --json, one document a line
        #[arg(long)]
        watch: bool,
        /// The newest hundred in any state
        #[arg(long, conflicts_with = "watch")]
        history: bool,
    },
    /// Show a call, with the whole request that it would send
    Show { id: String },
    /// Let the agent repeat its call, once
    Approve { id: String },
    /// Refuse a call
    Deny {
        id: String,
        /// Told to the agent
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let decided = |it: &Approval| {
            format!("The call of {} by {} is {}.", it.call.tool, it.user, it.state.as_str())
        };
        match self {
            Self::List { watch, history } => {
                let filter = ApprovalFilter { project: context.named_project.clone(), history };
                let route = route(["approvals"]).query(&filter)?;
                if watch {
                    return follow(context, &route);
                }
                let header = ["ID", "ASKED", "STATE", "USER", "CONNECTION", "TOOL", "EFFECT"];
                out.list(&client.get::<Vec<Approval>>(&route)?, header, row)
            }
            Self::Show { id } => out.show(&client.get(&route(["approvals", &id]))?, describe),
            Self::Approve { id } => {
                out.show(&client.post(&route(["approvals", &id, "approve"]), &json!({}))?, decided)
            }
            Self::Deny { id, reason } => {
                let denied =
                    client.post(&route(["approvals", &id, "deny"]), &json!({ "reason": reason }));
                out.show(&denied?, decided)
            }
        }
    }
}

fn follow(context: &Context, route: &Route) -> Result<()> {
    let client = context.client()?;
    let mut pending: Vec<Approval> = client.get(route)?;
    let mut seen = HashSet::new();
    loop {
        for approval in pending.iter().rev().filter(|approval| !seen.contains(&approval.id)) {
            output::print(&match context.out {
                Output::People => format!("{}  {}", row(approval).join("  "), approval.url),
                Output::Json => serde_json::to_string(approval)?,
            })?;
        }
        seen = pending.iter().map(|approval| approval.id.clone()).collect();
        std::thread::sleep(WATCH_EVERY);
        // The watch outlasts a restart of the server.
        match client.get(route) {
            Ok(latest) => pending = latest,
            Err(error) if error.is::<Unreachable>() => {}
            Err(error) => return Err(error),
        }
    }
}

fn row(approval: &Approval) -> [String; 7] {
    let Approval { id, project, user, state, call, created_at, .. } = approval;
    let (connection, effect) = (format!("{project}/{}", call.connection), call.effect.to_string());
    [
        id.clone(),
        time(*created_at),
        state.as_str().into(),
        user.clone(),
        connection,
        call.tool.clone(),
        effect,
    ]
}

fn describe(approval: &Approval) -> String {
    let call = &approval.call;
    let head = details([
        ("Id", approval.id.clone()),
        ("State", approval.state.as_str().into()),
        ("Asked by", approval.user.clone()),
        ("Tool", format!("{} ({})", call.tool, call.effect)),
        ("Connection", format!("{}/{}", approval.project, call.connection)),
        ("Connector", call.connector.clone()),
        ("Publisher", call.publisher.clone()),
        ("Note", call.consequences.join(" ")),
        ("Already ran", or_blank(call.already_ran_at.map(time))),
        ("Expires", time(approval.expires_at)),
        ("Decided by", or_blank(approval.decided_by.as_ref())),
        ("Reason", or_blank(approval.reason.as_ref())),
        ("Page", approval.url.clone()),
    ]);
    // A URL or a form is hard to read once it is encoded, so the arguments are shown too.
    format!("{head}\n\nArguments:\n{:#}\n\nRequest:\n{}", call.arguments, call.request)
}
