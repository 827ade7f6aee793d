//! `connectory toolbox`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Subcommand;
use connectory_namespace::{Revision, Toolbox, ToolboxDetail, ToolboxDocument};
use serde_json::json;

use super::output::{self, details, joined, or_blank};
use super::{Context, document};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory toolbox create on-call --from-file on-call.yaml
  connectory toolbox update on-call --from-file on-call.yaml
  connectory toolbox diff on-call 1 2
  connectory toolbox promote on-call 2")]
pub(super) enum Command {
    /// Make a toolbox, and promote its first version
    Create {
        name: String,
        /// A toolbox document in YAML or JSON
        #[arg(short, long, value_name = "FILE")]
        from_file: PathBuf,
    },
    /// Make a new version, which the plain URL serves once it is promoted
    Update {
        name: String,
        /// [default: the promoted version's document, with its connections as they are now]
        #[arg(short, long, value_name = "FILE")]
        from_file: Option<PathBuf>,
        /// Do nothing unless this is still the revision, which `show` gives
        #[arg(long, value_name = "REVISION")]
        if_match: Option<Revision>,
    },
    /// Show a toolbox
    Show {
        name: String,
        /// [default: the promoted one]
        #[arg(long)]
        version: Option<i64>,
    },
    /// List the project's toolboxes
    List,
    /// Compare what two versions would serve now, tool by tool
    Diff {
        name: String,
        /// [default: the promoted version, or the one before TO if that is TO]
        from: Option<i64>,
        /// [default: the latest version]
        to: Option<i64>,
    },
    /// Make the plain URL serve a version; an older one is a rollback
    Promote {
        name: String,
        version: i64,
        /// Do nothing unless this is still the revision, which `show` gives
        #[arg(long, value_name = "REVISION")]
        if_match: Option<Revision>,
    },
    /// Delete a toolbox and all its versions
    Delete {
        name: String,
        /// Accepted for scripts that pass it; nothing is asked either way
        #[arg(long, hide = true)]
        force: bool,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let at = |rest: &[&str]| context.route("toolboxes", rest);
        match self {
            Self::Create { name, from_file } => {
                let new = json!({ "name": name, "document": document::read::<ToolboxDocument>(&from_file)? });
                let created =
                    client.post(&at(&[]), &new).with_context(|| from_file.display().to_string());
                out.show(&created?, describe)
            }
            Self::Update { name, from_file, if_match } => {
                let (document, seen) = match from_file {
                    Some(path) => (document::read::<ToolboxDocument>(&path)?, if_match),
                    None => {
                        let shown: ToolboxDetail = client.get(&at(&[&name]))?;
                        (json!(shown.document), if_match.or(Some(shown.revision)))
                    }
                };
                let route = at(&[&name, "versions"]).if_match(seen);
                out.show(&client.post(&route, &document)?, describe)
            }
            Self::Show { name, version } => {
                out.show(&client.get(&at(&[&name]).query(&[("version", version)])?)?, describe)
            }
            Self::List => {
                let toolboxes: Vec<Toolbox> = client.get(&at(&[]))?;
                out.list(&toolboxes, ["NAME", "VERSION", "CONNECTIONS", "URL"], |it| {
                    [
                        it.name.clone(),
                        it.version.to_string(),
                        joined(&it.connections),
                        it.url.clone(),
                    ]
                })
            }
            Self::Diff { name, from, to } => {
                let route = at(&[&name, "diff"]).query(&[("from", from), ("to", to)])?;
                out.show(&client.get(&route)?, output::diff)
            }
            Self::Promote { name, version, if_match } => {
                let route = at(&[&name, "versions", &version.to_string(), "promote"]);
                out.show(&client.post(&route.if_match(if_match), &json!({}))?, describe)
            }
            Self::Delete { name, .. } => {
                client.delete(&at(&[&name]))?;
                out.done(&format!("Deleted {name}."))
            }
        }
    }
}

fn describe(detail: &ToolboxDetail) -> String {
    let Toolbox { name, version, promoted_version, .. } = &detail.toolbox;
    let next = (version != promoted_version)
        .then(|| format!("connectory toolbox promote {name} {version}"));
    details([
        ("Name", name.clone()),
        ("About", or_blank(detail.toolbox.description.as_ref())),
        (
            "Version",
            format!("{version} of {}; {promoted_version} is promoted", detail.versions.len()),
        ),
        ("URL", detail.toolbox.url.clone()),
        ("This version's URL", detail.toolbox.version_url.clone()),
        ("Connections", joined(&detail.toolbox.connections)),
        ("Tools", detail.tools.len().to_string()),
        ("Revision", detail.revision.to_string()),
        ("Warning", detail.warnings.join(" ")),
        (
            "To renew it",
            or_blank(detail.warnings.first().map(|_| format!("Run `toolbox update` for {name}"))),
        ),
        ("To promote it", or_blank(next)),
    ])
}
