//! `connectory apply`, `export` and `schema`.

mod plan;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Subcommand;
use connectory_document::MAX_BYTES;
use connectory_namespace::configuration::{
    Affected, ApplyOptions, Configuration, Plan, PlannedChange, json_schema,
};
use connectory_namespace::{Namespace, Person, source};
use serde_json::Value;

use super::client::route;
use super::{Context, document};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Make the namespace match a configuration file, all or nothing
    #[command(after_help = "Examples:
  connectory apply connectory.yaml --dry-run
  connectory apply connectory.yaml --prune")]
    Apply {
        /// YAML or JSON, or - for standard input. ${NAME} is filled from the environment
        file: PathBuf,
        /// Show the plan, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Delete what the file's projects have and the file lacks
        #[arg(long)]
        prune: bool,
        /// Move the file's connections to their connectors as they are now
        #[arg(long)]
        accept_update: bool,
    },
    /// Print the namespace, or one project, as a configuration file without its secrets
    #[command(after_help = "Example:\n  connectory export > connectory.yaml")]
    Export,
    /// Print the JSON Schema of a configuration file, for editors
    #[command(after_help = "Example:\n  connectory schema > connectory.schema.json")]
    Schema,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (at, project) = (route(["configuration"]), context.named_project.clone());
        match self {
            Self::Apply { file, dry_run, prune, accept_update } => {
                let configuration = read(&file)?;
                let at = at.query(&ApplyOptions { dry_run, prune, accept_update, project })?;
                let applied = context.client()?.post::<Plan>(&at, &configuration);
                context
                    .out
                    .show(&applied.with_context(|| file.display().to_string())?, plan::describe)
            }
            Self::Export => {
                let exported: Value = context.client()?.get(&at.query(&[("project", project)])?)?;
                let warnings = exported["warnings"].as_array().into_iter().flatten();
                warnings.filter_map(Value::as_str).for_each(|it| eprintln!("warning: {it}"));
                context.out.show(&exported, yaml::write)
            }
            Self::Schema => context.out.show(&json_schema(), |schema| format!("{schema:#}")),
        }
    }
}

/// `serve --apply`, which never prunes.
pub(crate) async fn apply_at_start(namespace: &Namespace, file: &Path) -> Result<()> {
    let configuration = connectory_namespace::document::parse(read(file)?)?;
    let applied = namespace.apply(&Person::host(), configuration, &ApplyOptions::default()).await;
    let plan = applied.with_context(|| file.display().to_string())?;
    for skipped in &plan.skipped {
        tracing::warn!(connector = ?skipped.name, reason = ?skipped.reason, "not added");
    }
    for step in plan.changes.iter().filter(|step| !step.dropped_grants.is_empty()) {
        let PlannedChange { project, name, dropped_grants, .. } = step;
        tracing::warn!(project, connection = name, users = ?dropped_grants, "dropped grants");
    }
    for Affected { project, connection, tools, stranded_grants } in &plan.affected {
        if !stranded_grants.is_empty() {
            tracing::warn!(project, connection, users = ?stranded_grants, "grants cannot be renewed");
        }
        if !tools.removed.is_empty() {
            tracing::warn!(project, connection, "stopped by the project's tiers");
        }
    }
    tracing::info!(?file, changes = plan.changes.len(), "applied the configuration");
    Ok(())
}

/// The file with its variables filled, and with the bytes of each local source in it.
fn read(file: &Path) -> Result<Value> {
    let file = &document::portable(file);
    let mut configuration = document::read::<Configuration>(file)?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let catalogs =
        configuration.as_object_mut().into_iter().flatten().flat_map(|(key, part)| {
            match (key.as_str(), part) {
                ("catalog", catalog) => vec![catalog],
                ("projects", Value::Object(all)) => {
                    all.values_mut().filter_map(|it| it.get_mut("catalog")).collect()
                }
                _ => Vec::new(),
            }
        });
    let entries = catalogs.filter_map(Value::as_array_mut);
    let mut packed = 0;
    for entry in entries.flatten() {
        if let Some(path) = entry["overlay"].as_str() {
            entry["overlay"] = document::as_written(&folder.join(path))?;
        }
        if !entry["content"].is_null() {
            continue;
        }
        let Some(path) = entry["source"].as_str().filter(|it| !it.contains("://")) else {
            continue;
        };
        let (name, bytes) = source::pack(&document::portable(&folder.join(path)))
            .map_err(|error| anyhow::anyhow!("{}: {error}", file.display()))?;
        let content = STANDARD.encode(bytes);
        packed += content.len();
        if packed > MAX_BYTES {
            bail!(
                "The local sources of {} are over the limit of {} MiB. Name them by URL, or use \
                 `connectory catalog add`.",
                file.display(),
                MAX_BYTES >> 20
            );
        }
        (entry["source"], entry["content"]) = (name.into(), content.into());
    }
    Ok(configuration)
}
