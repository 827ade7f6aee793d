//! `connectory catalog`.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use connectory_namespace::source::{self, Tier};
use connectory_namespace::{
    ActionInputs, CatalogFilter, ConnectorDetail, ConnectorSummary, ImportReport, Updated, User,
};
use connectory_toolkit::ActionSummary;
use connectory_toolkit::{AuthKind, Field};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::client::{Client, Route, route, variable};
use super::output::{details, joined, or_blank};
use super::{Context, value};
use crate::api::{ImportEvent, NDJSON};

/// More than this many are counted and not named.
const MOST_NAMED: usize = 20;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory catalog add https://git.example.com/swagger.v1.json --name gitea
  connectory catalog add ./connectors
  connectory catalog search \"send email\" --auth oauth2
  connectory catalog actions github")]
pub(super) enum Command {
    /// Add or update the connectors in a file, folder, tree, .tar.gz or URL
    ///
    /// With --project, one definition is added to that project alone, which its managers may do.
    Add {
        source: String,
        /// The connector's name, for a source that holds only one
        #[arg(long)]
        name: Option<String>,
        /// In place of the tier that the source implies
        #[arg(long)]
        tier: Option<Tier>,
    },
    /// Fetch the public Power Platform connectors
    Sync {
        /// A mirror of the archive [default: GitHub, at a pinned commit]
        #[arg(long, visible_alias = "mirror", conflicts_with = "mirror_url")]
        url: Option<String>,
        #[arg(hide = true)]
        mirror_url: Option<String>,
    },
    /// Remove a connector that no connection uses
    Remove { name: String },
    /// List every connector
    List(Filters),
    /// Find connectors by their words, best first
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        filters: Filters,
    },
    /// Show a connector, with its settings and secrets
    Show { name: String },
    /// List a connector's actions, or show one's arguments
    Actions { name: String, action: Option<String> },
}

#[derive(Args)]
pub(super) struct Filters {
    /// first_party, first_party_external, verified, independent or custom
    #[arg(long)]
    tier: Option<Tier>,
    /// none, api_key, bearer, basic, oauth2 or client_credentials
    #[arg(long, value_name = "KIND", value_parser = value::word::<AuthKind>)]
    auth: Option<AuthKind>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::Add { source, name, tier } if source.contains("://") => download(
                context,
                &json!({ "url": source, "name": name, "tier": tier, "project": owner(context, &client)? }),
            ),
            Self::Add { source, name, tier } => {
                let (file, bytes) = source::pack(Path::new(&source))?;
                let query = [
                    ("file", Some(file)),
                    ("name", name),
                    ("tier", tier.map(|it| it.to_string())),
                    ("project", owner(context, &client)?),
                ];
                import(context, &route(["catalog-uploads"]).query(&query)?, &bytes)
            }
            Self::Sync { url, mirror_url } => {
                download(context, &json!({ "url": url.or(mirror_url) }))
            }
            Self::Remove { name } => {
                client.delete(&route(["catalog", &name]))?;
                out.done(&format!("Removed {name}."))
            }
            Self::List(filters) => list(context, None, &filters),
            Self::Search { text, filters } => list(context, Some(text.join(" ")), &filters),
            Self::Show { name } => out.show(&client.get(&route(["catalog", &name]))?, describe),
            Self::Actions { name, action: None } => {
                list_actions(context, &route(["catalog", &name, "actions"]))
            }
            Self::Actions { name, action: Some(action) } => {
                let inputs: ActionInputs =
                    client.get(&route(["catalog", &name, "actions", &action]))?;
                out.show(&inputs, |it| format!("{}\n\n{:#}", it.description, it.input_schema))
            }
        }
    }
}

/// An admin who only has a project in their environment adds to the namespace.
fn owner(context: &Context, client: &Client) -> Result<Option<String>> {
    let named = context.named_project.clone();
    let is_ambient =
        variable("CONNECTORY_PROJECT").and_then(|it| value::project(&it).ok()) == named;
    let is_namespaces =
        named.is_none() || (is_ambient && client.get::<User>(&route(["me"]))?.admin);
    Ok(named.filter(|_| !is_namespaces))
}

pub(super) fn list_actions(context: &Context, route: &Route) -> Result<()> {
    let actions: Vec<ActionSummary> = context.client()?.get(route)?;
    context.out.list(&actions, ["NAME", "EFFECT", "ABOUT"], |action| {
        let obstacle = action.reason.as_ref().filter(|_| !action.runnable);
        let about = obstacle.map_or(action.title.clone(), |reason| format!("Cannot run: {reason}"));
        [action.name.clone(), action.effect.to_string(), about]
    })
}

fn list(context: &Context, q: Option<String>, &Filters { tier, auth }: &Filters) -> Result<()> {
    let route = route(["catalog"]).query(&CatalogFilter { q, tier, auth })?;
    let connectors: Vec<ConnectorSummary> = context.client()?.get(&route)?;
    context.out.list(&connectors, ["NAME", "TITLE", "TIER", "AUTH", "ACTIONS"], |it| {
        let actions = it.runnable_count.to_string();
        [it.name.clone(), it.title.clone(), it.tier.to_string(), joined(&it.auth), actions]
    })
}

fn describe(connector: &ConnectorDetail) -> String {
    let summary = &connector.summary;
    let mut text = details([
        ("Name", summary.name.clone()),
        ("Title", summary.title.clone()),
        ("About", summary.description.clone()),
        ("By", summary.publisher.clone()),
        ("Tier", format!("{}. {}", summary.tier.title(), connector.data_notice)),
        ("Base URL", or_blank(summary.base_url.as_ref())),
        ("Actions", format!("{} of {} can run", summary.runnable_count, summary.action_count)),
        ("Lookups", joined(connector.lookups.iter().map(|lookup| &lookup.name))),
    ]);
    let line = |place: &str, field: &Field| {
        let need = if field.required && field.default.is_none() { "required" } else { "optional" };
        let help = if field.help.is_empty() { &field.title } else { &field.help };
        format!("\n  {place}.{} ({need}): {}", field.name, help.replace('\n', " "))
    };
    for scheme in &connector.schemes {
        let _ = write!(text, "\n\nAuth kind {}, scheme {}", scheme.kind, scheme.name);
        text.extend(scheme.settings.iter().map(|field| line("settings", field)));
        text.extend(scheme.secrets.iter().map(|field| line("secrets", field)));
        if let Some(oauth) = scheme.oauth.as_ref().filter(|oauth| !oauth.scopes.is_empty()) {
            let _ = write!(text, "\n  auth.scopes: {}", joined(&oauth.scopes));
        }
    }
    text
}

fn download(context: &Context, request: &serde_json::Value) -> Result<()> {
    import(context, &route(["catalog-downloads"]), request.to_string().as_bytes())
}

fn import(context: &Context, route: &Route, body: &[u8]) -> Result<()> {
    let bar = ProgressBar::no_length().with_message("Fetching");
    bar.set_style(ProgressStyle::with_template("{spinner} {msg} {wide_bar} {pos}/{len}")?);
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    for line in BufReader::new(context.client()?.stream(route, NDJSON, body)?).lines() {
        match serde_json::from_str(&line?)? {
            ImportEvent::Progress(progress) => {
                bar.set_message("Reading");
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
            }
            ImportEvent::Report(report) => {
                bar.finish_and_clear();
                return context.out.show(&report, summarise);
            }
            ImportEvent::Error(problem) => bail!("{}", problem.message),
        }
    }
    bail!("The server stopped before the import was finished.")
}

fn summarise(report: &ImportReport) -> String {
    let ImportReport { added, updated, unchanged, failed } = report;
    let mut lines = Vec::new();
    if added.len() <= MOST_NAMED {
        lines.extend(added.iter().map(|it| {
            format!(
                "Added {}: {} of {} actions can run.",
                it.name, it.runnable_count, it.action_count
            )
        }));
    }
    lines.extend(updated.iter().map(describe_update));
    lines.extend(failed.iter().map(|it| format!("Not added {}: {}", it.name, it.reason)));
    let counts = [added.len(), updated.len(), unchanged.len(), failed.len()];
    let [added, updated, unchanged, failed] = counts;
    lines.push(format!(
        "{added} added, {updated} updated, {unchanged} unchanged, {failed} not added."
    ));
    if updated > 0 {
        lines.push(
            "Connections keep their tools until `connection update NAME --accept-update`.".into(),
        );
    }
    lines.join("\n")
}

fn describe_update(it: &Updated) -> String {
    let groups = [
        ("added", &it.added_actions),
        ("removed", &it.removed_actions),
        ("changed", &it.changed_actions),
        ("connections that wait", &it.waiting_connections),
    ];
    let groups = groups.into_iter().filter(|(_, actions)| !actions.is_empty());
    let lines = groups.map(|(how, actions)| format!("\n  {how}: {}", joined(actions)));
    format!("Updated {}.{}", it.name, String::from_iter(lines))
}
