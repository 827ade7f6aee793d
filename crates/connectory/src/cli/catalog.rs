//! `connectory catalog`.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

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
use super::{Context, document, value};
use crate::api::{ImportEvent, NDJSON};

/// More than this many are counted and not named.
const MOST_NAMED: usize = 20;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory catalog add https://git.example.com/swagger.v1.json --name gitea
  connectory catalog add ./connectors
  connectory catalog add openapi.yaml --overlay fixes.yaml
  connectory catalog add https://api.example.com/graphql --name shop
  connectory catalog search \"send email\" --auth oauth2
  connectory catalog actions github")]
pub(super) enum Command {
    /// Add or update the connectors in a file, folder, tree, .tar.gz, URL or GraphQL endpoint
    ///
    /// With --project, one definition is added to that project alone, which its managers may do.
    Add(Addition),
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
pub(super) struct Addition {
    source: String,
    /// The connector's name, for a source that holds only one
    #[arg(long)]
    name: Option<String>,
    /// In place of the tier that the source implies
    #[arg(long)]
    tier: Option<Tier>,
    /// An OpenAPI Overlay to apply to the definition, now and at each later update
    #[arg(long, value_name = "FILE")]
    overlay: Option<PathBuf>,
    /// Drop the overlay that the connector has
    #[arg(long, conflicts_with = "overlay")]
    no_overlay: bool,
    /// A header for a URL that needs a credential, as "Name: value". It is not kept
    #[arg(long, env = "CONNECTORY_SOURCE_HEADER", hide_env_values = true)]
    header: Option<String>,
}

impl Addition {
    fn run(self, context: &Context, project: Option<String>) -> Result<()> {
        let Self { source, name, tier, overlay, no_overlay, header } = self;
        let overlay = overlay.map(|path| document::as_written(&path)).transpose()?;
        let overlay = overlay.or(no_overlay.then_some(false.into()));
        if source.contains("://") {
            let request = json!({"url": source, "name": name, "tier": tier, "project": project, "overlay": overlay, "header": header
            });
            return download(context, &request);
        }
        let (file, bytes) = source::pack(Path::new(&source))?;
        let query = [
            ("file", Some(file)),
            ("name", name),
            ("tier", tier.map(|it| it.to_string())),
            ("project", project),
        ];
        let upload = route(["catalog-uploads"]).query(&query)?;
        let (upload, body) = match overlay.map(|overlay| overlay.to_string()) {
            Some(overlay) => {
                upload.with_form(&[("file", &bytes[..]), ("overlay", overlay.as_bytes())])
            }
            None => (upload, bytes),
        };
        import(context, &upload, &body)
    }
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
            Self::Add(addition) => addition.run(context, owner(context, &client)?),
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
        (
            "Overlay",
            or_blank(
                connector
                    .overlay
                    .as_ref()
                    .map(|it| it["info"]["title"].as_str().unwrap_or("Untitled")),
            ),
        ),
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
    let ImportReport { added, updated, unchanged, failed, warnings } = report;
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
    lines.extend(
        warnings.iter().take(MOST_NAMED).map(|it| format!("In {}: {}", it.name, it.message)),
    );
    if warnings.len() > MOST_NAMED {
        lines.push(format!("{} more warnings are shown with --json.", warnings.len() - MOST_NAMED));
    }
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
