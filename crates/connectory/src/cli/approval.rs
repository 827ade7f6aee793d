//! `connectory approval`.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand};
use connectory_namespace::{Approval, ApprovalFilter, Decisions, PENDING_PAGE, StandingApproval};
use serde_json::{Value, json};

use super::client::{Client, Unreachable, route};
use super::output::{self, Output, details, joined, or_blank, time};
use super::{Context, value};

const WATCH_EVERY: Duration = Duration::from_millis(500);

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory approval list --watch
  connectory approval show ID
  connectory approval approve ID --for 1h --calls 50 --vary index
  connectory approval deny ID ID --reason \"Not on a Friday\"")]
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
    Show {
        id: String,
        /// Wait this long for a decision first, such as 30s
        #[arg(long, value_name = "TIME", value_parser = value::duration)]
        wait: Option<Duration>,
    },
    /// Let the agent repeat each of these calls, once
    Approve {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        standing: StandingFlags,
    },
    /// Refuse each of these calls
    Deny {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Told to the agent
        #[arg(long)]
        reason: Option<String>,
    },
    /// See and end the approvals that cover further calls
    #[command(subcommand)]
    Standing(StandingCommand),
}

#[derive(Args)]
pub(super) struct StandingFlags {
    /// Also cover like calls for this long, at most a day
    #[arg(long = "for", value_name = "TIME", value_parser = value::duration, requires = "calls")]
    duration: Option<Duration>,
    /// How many further calls to cover
    #[arg(long, requires = "duration")]
    calls: Option<u32>,
    /// An argument in which they may differ, such as body.title; can be repeated
    #[arg(long, value_name = "ARGUMENT", value_delimiter = ',', requires = "duration")]
    vary: Vec<String>,
}

#[derive(Subcommand)]
pub(super) enum StandingCommand {
    /// List those that can still let a call through
    List,
    /// End one now
    End { id: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::List { watch: true, .. } => follow(context),
            Self::List { history, .. } => {
                let header = ["ID", "ASKED", "STATE", "USER", "CONNECTION", "TOOL", "EFFECT"];
                out.list(&list(&client, context, history)?, header, row)
            }
            Self::Show { id, wait } => {
                let query = Vec::from_iter(wait.map(|wait| ("wait", written(wait))));
                out.show(&client.get(&route(["approvals", &id]).query(&query)?)?, describe)
            }
            Self::Approve {
                ids,
                standing: StandingFlags { duration: Some(duration), calls, vary },
            } => {
                ensure!(ids.len() == 1, "A standing approval is given with one call, so name one.");
                let terms = json!({ "for": written(duration), "calls": calls, "vary": vary });
                decide(context, "approve", &ids, terms)
            }
            Self::Approve { ids, .. } => decide(context, "approve", &ids, json!({})),
            Self::Deny { ids, reason } => {
                decide(context, "deny", &ids, json!({ "reason": reason }))
            }
            Self::Standing(command) => command.run(context),
        }
    }
}

impl StandingCommand {
    fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::List => {
                let query = Vec::from_iter(context.named_project.iter().map(|it| ("project", it)));
                let all: Vec<StandingApproval> =
                    client.get(&route(["standing-approvals"]).query(&query)?)?;
                let header = ["ID", "USER", "CONNECTION", "TOOL", "VARY", "USED", "ENDS", "BY"];
                out.list(&all, header, |it| {
                    [
                        it.id.clone(),
                        it.user.clone(),
                        format!("{}/{}", it.project, it.connection),
                        it.tool.clone(),
                        joined(&it.vary),
                        format!("{} of {}", it.used, it.calls),
                        time(it.expires_at),
                        it.approved_by.clone(),
                    ]
                })
            }
            Self::End { id } => {
                client.delete(&route(["standing-approvals", &id]))?;
                out.done("The standing approval has ended.")
            }
        }
    }
}

fn decide(context: &Context, verb: &str, ids: &[String], mut body: Value) -> Result<()> {
    let (client, out) = (context.client()?, context.out);
    if let [id] = ids {
        return out.show(&client.post(&route(["approvals", id, verb]), &body)?, decided);
    }
    body["ids"] = ids.into();
    let Decisions { decided: all, refused } = client.post(&route(["approvals", verb]), &body)?;
    out.show(&all, |all| Vec::from_iter(all.iter().map(decided)).join("\n"))?;
    if refused.is_empty() {
        return Ok(());
    }
    let causes = refused.iter().map(|it| format!("\n{}: {}", it.id, it.message));
    bail!("{} of them could not be decided.{}", refused.len(), String::from_iter(causes))
}

fn list(client: &Client, context: &Context, history: bool) -> Result<Vec<Approval>> {
    let mut all: Vec<Approval> = Vec::new();
    loop {
        let (project, before) = (context.named_project.clone(), all.last().map(|it| it.id.clone()));
        let filter = ApprovalFilter { project, history, before };
        let page: Vec<Approval> = client.get(&route(["approvals"]).query(&filter)?)?;
        let is_last = page.len() < PENDING_PAGE;
        all.extend(page);
        if is_last {
            return Ok(all);
        }
    }
}

fn follow(context: &Context) -> Result<()> {
    let client = context.client()?;
    let mut pending = list(&client, context, false)?;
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
        match list(&client, context, false) {
            Ok(latest) => pending = latest,
            Err(error) if error.is::<Unreachable>() => {}
            Err(error) => return Err(error),
        }
    }
}

fn written(duration: Duration) -> String {
    format!("{}ms", duration.as_millis())
}

fn decided(approval: &Approval) -> String {
    let Approval { user, state, call, .. } = approval;
    let own = format!("The call of {} by {user} is {}.", call.tool, state.as_str());
    match &approval.standing {
        Some(standing) => format!("{own} {}", reach(standing)),
        None => own,
    }
}

fn reach(standing: &StandingApproval) -> String {
    let StandingApproval { calls, used, vary, expires_at, .. } = standing;
    let which = match vary.is_empty() {
        true => "that are the same".to_owned(),
        false => format!("that differ only in {}", joined(vary)),
    };
    let until = time(*expires_at);
    format!("Up to {calls} more {which} are covered until {until}; {used} so far.")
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
        ("Outcome", or_blank(approval.outcome.as_ref())),
        ("Asked by", approval.user.clone()),
        ("Tool", format!("{} ({})", call.tool, call.effect)),
        ("Connection", format!("{}/{}", approval.project, call.connection)),
        ("Connector", call.connector.clone()),
        ("Publisher", call.publisher.clone()),
        ("Note", call.consequences.join(" ")),
        ("Already ran", or_blank(call.already_ran_at.map(time))),
        ("Expires", time(approval.expires_at)),
        ("Decided by", or_blank(approval.decided_by.as_ref())),
        ("Covered by", or_blank(approval.covered_by.as_ref())),
        ("Standing", or_blank(approval.standing.as_ref().map(reach))),
        ("Reason", or_blank(approval.reason.as_ref())),
        ("Page", approval.url.clone()),
    ]);
    let texts = approval.files.iter().filter_map(|file| {
        Some(format!("\n\nThe file at {}:\n{}", file.pointer, file.text.as_ref()?))
    });
    // A URL or a form is hard to read once it is encoded, so the arguments are shown too.
    let (arguments, request) = (approval.arguments_without_files(), call.request_without_files());
    let shown = format!(
        "{head}\n\nArguments:\n{arguments:#}{}\n\nRequest:\n{request}",
        String::from_iter(texts)
    );
    output::laid_out(&shown)
}
