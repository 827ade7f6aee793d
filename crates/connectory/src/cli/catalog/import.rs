//! `connectory catalog add` and `sync`, with their progress and their report.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use connectory_namespace::source::{self, Tier};
use connectory_namespace::{ImportReport, Updated, User};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::api::{ImportEvent, NDJSON};
use crate::cli::client::{Route, route, variable};
use crate::cli::output::joined;
use crate::cli::{Context, document, value};

/// More than this many are counted and not named.
const MOST_NAMED: usize = 20;

#[derive(Args)]
pub(in crate::cli) struct Addition {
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
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let project = owner(context)?;
        let Self { source, name, tier, overlay, no_overlay, header } = self;
        let overlay = overlay.map(|path| document::as_written(&path)).transpose()?;
        let overlay = overlay.or(no_overlay.then_some(false.into()));
        if source.contains("://") {
            let request = json!({
                "url": source, "name": name, "tier": tier, "project": project,
                "overlay": overlay, "header": header,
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

/// An admin who only has a project in their environment adds to the namespace.
fn owner(context: &Context) -> Result<Option<String>> {
    let named = context.named_project.clone();
    let is_ambient =
        variable("CONNECTORY_PROJECT").and_then(|it| value::project(&it).ok()) == named;
    let is_namespaces =
        named.is_none() || (is_ambient && context.client()?.get::<User>(&route(["me"]))?.admin);
    Ok(named.filter(|_| !is_namespaces))
}

pub(super) fn download(context: &Context, request: &serde_json::Value) -> Result<()> {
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
