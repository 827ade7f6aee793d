//! `connectory catalog`.

mod import;

use std::fmt::Write;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use connectory_namespace::source::Tier;
use connectory_namespace::{ActionInputs, CatalogFilter, ConnectorDetail, ConnectorSummary};
use connectory_toolkit::{ActionSummary, AuthKind, Field};
use serde_json::json;

use self::import::{Addition, download};
use super::client::{Route, route};
use super::output::{details, joined, or_blank};
use super::{Context, value};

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
        let meant = |name| full_name(context, name);
        match self {
            Self::Add(addition) => addition.run(context),
            Self::Sync { url, mirror_url } => {
                download(context, &json!({ "url": url.or(mirror_url) }))
            }
            Self::Remove { name } => {
                let name = meant(name)?;
                client.delete(&route(["catalog", &name]))?;
                out.done(&format!("Removed {name}."))
            }
            Self::List(filters) => list(context, None, &filters),
            Self::Search { text, filters } => list(context, Some(text.join(" ")), &filters),
            Self::Show { name } => {
                out.show(&client.get(&route(["catalog", &meant(name)?]))?, describe)
            }
            Self::Actions { name, action: None } => {
                list_actions(context, &route(["catalog", &meant(name)?, "actions"]))
            }
            Self::Actions { name, action: Some(action) } => {
                let inputs: ActionInputs =
                    client.get(&route(["catalog", &meant(name)?, "actions", &action]))?;
                out.show(&inputs, |it| format!("{}\n\n{:#}", it.description, it.input_schema))
            }
        }
    }
}

/// With a project named, a short name means what it would in that project's documents.
fn full_name(context: &Context, name: String) -> Result<String> {
    let Some(project) = context.named_project.as_ref().filter(|_| !name.contains(':')) else {
        return Ok(name);
    };
    let mut namesakes: Vec<ConnectorSummary> = context.client()?.get(&route(["catalog"]))?;
    namesakes.retain(|it| it.short_name() == name);
    let owned_by = |owner| namesakes.iter().find(|it| it.project.as_ref() == owner);
    match (owned_by(Some(project)).or_else(|| owned_by(None)), namesakes.first()) {
        (Some(meant), _) => Ok(meant.name.clone()),
        (None, Some(other)) => {
            bail!(
                "The project `{project}` has no connector `{name}`. `{}` is another's.",
                other.name
            )
        }
        (None, None) => Ok(name),
    }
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
    let mut connectors: Vec<ConnectorSummary> = context.client()?.get(&route)?;
    if context.named_project.is_some() {
        connectors.retain(|it| it.project.is_none() || it.project == context.named_project);
    }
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
