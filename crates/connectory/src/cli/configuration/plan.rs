//! A plan, for people.

use connectory_namespace::ToolDiff;
use connectory_namespace::configuration::{Affected, Kind, Plan, PlannedChange, Verb};

use crate::cli::output::{self, joined};

pub(super) fn describe(plan: &Plan) -> String {
    let mut lines = Vec::from_iter(plan.changes.iter().chain(&plan.unlisted).flat_map(change));
    lines.extend(plan.affected.iter().flat_map(affected));
    lines.extend(plan.skipped.iter().map(|it| format!("Not added {}: {}", it.name, it.reason)));
    if plan.changes.iter().any(|it| (it.verb, it.kind) == (Verb::Update, Kind::Connector)) {
        lines.push("A connection keeps its definition until you use --accept-update.".into());
    }
    let changes = |count| format!("{count} change{}", if count == 1 { "" } else { "s" });
    lines.push(match plan.changes.len() {
        0 => "No changes.".to_owned(),
        count if plan.dry_run => format!("Would make {}. This was a dry run.", changes(count)),
        count => format!("Made {}.", changes(count)),
    });
    lines.join("\n")
}

fn change(change: &PlannedChange) -> Vec<String> {
    let (verb, remark) = match change.verb {
        Verb::Create => ("create", String::new()),
        Verb::Update if change.fields.is_empty() => ("update", String::new()),
        Verb::Update => ("update", format!(" ({})", joined(&change.fields))),
        Verb::Delete => ("delete", String::new()),
        Verb::Keep => ("keep", " (not in the file; --prune would delete it)".to_owned()),
    };
    let kind = match change.kind {
        Kind::Project => "project",
        Kind::Connector => "connector",
        Kind::OauthApp => "OAuth app",
        Kind::Connection => "connection",
        Kind::Toolbox => "toolbox",
        Kind::App => "app",
    };
    let project = change.project.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
    let heading = format!("{verb} {kind} {project}{}{remark}", change.name);
    entry(heading, &change.tools, "drops", &change.dropped_grants)
}

fn affected(Affected { project, connection, tools, stranded_grants }: &Affected) -> Vec<String> {
    let heading = format!("this affects connection {project}/{connection}");
    entry(heading, tools, "can no longer renew", stranded_grants)
}

fn entry(heading: String, tools: &ToolDiff, fate: &str, grants: &[String]) -> Vec<String> {
    let mut lines = vec![heading];
    if !tools.is_empty() {
        lines.extend(output::diff(tools).lines().map(|line| format!("  {line}")));
    }
    if !grants.is_empty() {
        lines.push(format!("  {fate} the grants of: {}", joined(grants)));
    }
    lines
}
