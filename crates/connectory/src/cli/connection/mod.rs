//! `connectory connection`.

mod flags;

use anyhow::{Result, bail};
use clap::Subcommand;
use connectory_namespace::{
    Connection, ConnectionDetail, ConnectionTest, ConnectorUpdate, GrantSummary, Link, Revision,
};
use serde::Serialize;
use serde_json::json;

use self::flags::DocumentFlags;
use super::client::route;
use super::output::{self, details, joined, or_blank};
use super::{Context, catalog};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory connection create git --from-file git.yaml
  connectory connection create files --connector-name box --action GetFileMetadata
  connectory connection consent git --user alice
  connectory connection update git --accept-update")]
pub(super) enum Command {
    /// Make a managed MCP server from a connector
    Create {
        name: String,
        #[command(flatten)]
        flags: DocumentFlags,
    },
    /// Replace a connection's document, or change the fields that flags name
    Update {
        name: String,
        #[command(flatten)]
        flags: DocumentFlags,
        /// Take the catalog's definition, or the remote server's tools, as they are now
        #[arg(long)]
        accept_update: bool,
        /// Do nothing unless this is still the revision, which `show` and `diff` give
        #[arg(long, value_name = "REVISION")]
        if_match: Option<Revision>,
    },
    /// Show a connection, with your consent link if you have not consented
    Show { name: String },
    /// List the project's connections
    List,
    /// List the actions that a connection could select
    Actions { name: String },
    /// Show what --accept-update would change
    Diff { name: String },
    /// Try a connection with a read
    Test { name: String },
    /// Delete a connection and its grants
    Delete {
        name: String,
        /// Even if a toolbox uses it
        #[arg(long)]
        force: bool,
    },
    /// Print the link at which a user consents
    Consent {
        name: String,
        /// [default: you]
        #[arg(long)]
        user: Option<String>,
    },
    /// Drop a user's grant, or the shared one
    Revoke {
        name: String,
        /// [default: you]
        #[arg(long)]
        user: Option<String>,
    },
    /// List the connections that you have consented to
    Grants,
}

/// A connection, and how its connector has changed since it was saved.
#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    detail: ConnectionDetail,
    #[serde(skip_serializing_if = "Option::is_none")]
    update: Option<ConnectorUpdate>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let at = |rest: &[&str]| context.route("connections", rest);
        match self {
            Self::Create { name, flags } => {
                let document = flags.register(&client, &name, flags.document(|| Ok(json!({})))?)?;
                let created = client.post(&at(&[]), &json!({ "name": name, "document": document }));
                out.show(&flags.blame_file(created)?, describe)
            }
            Self::Update { name, flags, accept_update, mut if_match } => {
                // Flags change the document that is read here, which must still be the saved one.
                let saved = || {
                    let mut shown: serde_json::Value = client.get(&at(&[&name]))?;
                    if_match = if_match.or(serde_json::from_value(shown["revision"].take())?);
                    Ok(shown["document"].take())
                };
                let document = flags.register(&client, &name, flags.document(saved)?)?;
                let route = at(&[&name]).query(&[("accept_update", accept_update)])?;
                let saved = client.put(&route.if_match(if_match), &document);
                out.show(&flags.blame_file(saved)?, describe)
            }
            Self::Show { name } => show(context, &name),
            Self::List => {
                let connections: Vec<Connection> = client.get(&at(&[]))?;
                out.list(&connections, ["NAME", "CONNECTOR", "STATUS", "TOOLS", "URL"], |it| {
                    let (status, tools) = (status(it), it.tools.len().to_string());
                    [it.name.clone(), it.connector.clone(), status, tools, it.url.clone()]
                })
            }
            Self::Actions { name } => catalog::list_actions(context, &at(&[&name, "actions"])),
            Self::Diff { name } => out.show(&client.get(&at(&[&name, "diff"]))?, describe_update),
            Self::Test { name } => {
                let test: ConnectionTest = client.post(&at(&[&name, "test"]), &json!({}))?;
                out.show(&test, |test| {
                    format!("{name}: {}", if test.ok { &test.message } else { "failed" })
                })?;
                if test.ok { Ok(()) } else { bail!("{}", test.message) }
            }
            Self::Delete { name, force } => {
                client.delete(&at(&[&name]).query(&[("force", force)])?)?;
                out.done(&format!("Deleted {name}."))
            }
            Self::Consent { name, user } => {
                let route = at(&[&name, "consent-links"]).query(&[("user", user)])?;
                out.show(&client.post::<Link>(&route, &json!({}))?, |link| link.url.clone())
            }
            Self::Revoke { name, user } => {
                client.delete(&at(&[&name, "grant"]).query(&[("user", user)])?)?;
                out.done(&format!("Revoked the grant for {name}."))
            }
            Self::Grants => {
                let grants: Vec<GrantSummary> = client.get(&route(["grants"]))?;
                out.list(&grants, ["PROJECT", "CONNECTION", "SINCE"], |it| {
                    [it.project.clone(), it.connection.clone(), output::time(it.created_at)]
                })
            }
        }
    }
}

fn show(context: &Context, name: &str) -> Result<()> {
    let client = context.client()?;
    let detail: ConnectionDetail = client.get(&context.route("connections", &[name]))?;
    let may_differ = detail.connection.update_available || detail.discovers;
    // A remote server that is down must not hide the connection from whoever would mend it.
    let update = (may_differ && detail.document.is_some())
        .then(|| client.get::<ConnectorUpdate>(&context.route("connections", &[name, "diff"])).ok())
        .flatten()
        .filter(|update| {
            !update.tools.is_empty() || update.drops_grants || update.problem.is_some()
        });
    context.out.show(&Shown { detail, update }, |shown| match &shown.update {
        Some(update) => format!(
            "{}\n\nThe connector has changed. `connection update {name} --accept-update` would do \
             this:\n{}",
            describe(&shown.detail),
            describe_update(update)
        ),
        None => describe(&shown.detail),
    })
}

fn status(connection: &Connection) -> String {
    format!("{:?}{}", connection.status, if connection.disabled { ", but disabled" } else { "" })
}

fn describe(detail: &ConnectionDetail) -> String {
    let connection = &detail.connection;
    let whose = if connection.per_user { "per user" } else { "shared" };
    details([
        ("Name", connection.name.clone()),
        ("Connector", connection.connector.clone()),
        ("Status", status(connection)),
        ("Error", or_blank(connection.error.as_ref())),
        ("Auth", format!("{}, {whose}", connection.auth)),
        ("Consented by", or_blank(detail.consented_by.as_ref())),
        ("URL", connection.url.clone()),
        ("Tools", joined(&connection.tools)),
        ("Data goes to", joined(&detail.destinations)),
        ("Revision", detail.revision.to_string()),
        ("Redirect URI", or_blank(detail.redirect_uri.as_ref())),
        ("Consent URL", or_blank(detail.consent_url.as_ref())),
    ])
}

fn describe_update(update: &ConnectorUpdate) -> String {
    let drops = "It sends credentials to another host, so every grant would be dropped.";
    let lines = [
        (!update.tools.is_empty() || update.problem.is_none()).then(|| output::diff(&update.tools)),
        update.drops_grants.then(|| drops.to_owned()),
        update.problem.clone(),
        (!update.missing.is_empty()).then(|| {
            let missing = update.missing.iter().map(|action| match &action.successor {
                Some(successor) => format!("{} (now {successor}?)", action.name),
                None => action.name.clone(),
            });
            format!(
                "Rename or remove these in the document, and accept with it: {}",
                joined(missing)
            )
        }),
        update
            .revision
            .filter(|_| update.problem.is_none() && !update.tools.is_empty())
            .map(|it| format!("To accept exactly this, use --accept-update --if-match {it}")),
    ];
    Vec::from_iter(lines.into_iter().flatten()).join("\n")
}
