//! `connectory app`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::{Args, Subcommand};
use connectory_namespace::{
    AppDocument, Application, EndUser, EndUserPage, EndUsers, GrantState, IssuedAppKey, KeyRotation,
};
use serde_json::json;

use super::output::{details, joined, or_blank, time};
use super::{Context, document, value};

const SHOWN_ONCE: &str = "Copy the key now. It is not shown again, and stays in the app's backend.";

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory app create shop --return-url https://shop.example.com/connected
  connectory app rotate shop --overlap 1h
  connectory app users shop --user customer-17")]
pub(super) enum Command {
    /// Make an app, and show its key this once
    Create {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change the settings that are given
    Update {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the project's apps
    List,
    /// Show an app's settings and keys
    Show { name: String },
    /// Give an app a new key
    Rotate {
        name: String,
        /// How long earlier keys still work [default: 24h]
        #[arg(long, value_name = "TIME", value_parser = value::duration)]
        overlap: Option<Duration>,
        /// End the earlier keys, and every token, at once
        #[arg(long, conflicts_with = "overlap")]
        now: bool,
    },
    /// Delete an app, with its end users and their grants
    Delete { name: String },
    /// List an app's end users, or find one
    Users {
        name: String,
        #[arg(long, value_name = "ID")]
        user: Option<String>,
        /// The last id of the page before
        #[arg(long, value_name = "ID", conflicts_with = "user")]
        after: Option<String>,
    },
    /// End an end user's tokens, grants, approvals and kept files
    RemoveUser { name: String, user: String },
    /// Revoke one of an end user's grants
    Revoke { name: String, user: String, connection: String },
}

#[derive(Args)]
pub(super) struct Settings {
    /// The whole document, in YAML or JSON
    #[arg(long, value_name = "FILE")]
    from_file: Option<PathBuf>,
    /// What end users know the app as
    #[arg(long)]
    title: Option<String>,
    /// A PNG for the consent page
    #[arg(long, value_name = "FILE")]
    logo: Option<PathBuf>,
    /// Where a browser may return after consent; can be repeated
    #[arg(long, value_name = "URL")]
    return_url: Vec<String>,
    /// A connection or toolbox that it reaches; can be repeated [default: the per-user connections]
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// For all its end users' calls, and again for its own requests [default: 2000]
    #[arg(long, value_name = "N")]
    calls_per_second: Option<u64>,
}

impl Settings {
    fn over(self, mut saved: AppDocument) -> Result<AppDocument> {
        if let Some(path) = &self.from_file {
            saved = connectory_namespace::document::parse(document::read::<AppDocument>(path)?)?;
        }
        let logo = self.logo.as_deref().map(document::bytes).transpose()?;
        let given = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        Ok(AppDocument {
            title: self.title.or(saved.title),
            logo: logo.map(|png| STANDARD.encode(png)).or(saved.logo),
            return_urls: given(self.return_url).unwrap_or(saved.return_urls),
            servers: given(self.server).or(saved.servers),
            calls_per_second: self.calls_per_second.or(saved.calls_per_second),
        })
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let at = |rest: &[&str]| context.route("apps", rest);
        match self {
            Self::Create { name, settings } => {
                let new =
                    json!({ "name": name, "document": settings.over(AppDocument::default())? });
                out.show(&client.post(&at(&[]), &new)?, describe)
            }
            Self::Update { name, settings } => {
                let Application { document, .. } = client.get(&at(&[&name]))?;
                let route = at(&[&name]).if_match(Some(document.revision()));
                out.show(&client.put(&route, &settings.over(document)?)?, describe)
            }
            Self::List => {
                let apps: Vec<Application> = client.get(&at(&[]))?;
                out.list(&apps, ["NAME", "TITLE", "SERVERS"], |app| {
                    [app.name.clone(), or_blank(app.document.title.as_ref()), servers(app)]
                })
            }
            Self::Show { name } => out.show(&client.get(&at(&[&name]))?, describe),
            Self::Rotate { name, overlap, now } => {
                let overlap = if now { Some(0) } else { overlap.map(|it| it.as_secs()) };
                let issued = client.post(&at(&[&name, "keys"]), &KeyRotation { overlap })?;
                out.show(&issued, |IssuedAppKey { key, .. }| format!("{key}\n{SHOWN_ONCE}"))
            }
            Self::Delete { name } => {
                client.delete(&at(&[&name]))?;
                out.done(&format!("Deleted {name}."))
            }
            Self::Users { name, user: Some(user), .. } => {
                out.show(&client.get(&at(&[&name, "users", &user]))?, describe_user)
            }
            Self::Users { name, after, .. } => {
                let route = at(&[&name, "users"]).query(&EndUserPage { after, limit: None })?;
                out.show(&client.get(&route)?, |EndUsers { users, next }| {
                    let more = next.iter().map(|id| format!("There are more: --after {id}"));
                    let lines = Vec::from_iter(users.iter().map(describe_user).chain(more));
                    if lines.is_empty() { "None.".into() } else { lines.join("\n") }
                })
            }
            Self::RemoveUser { name, user } => {
                client.delete(&at(&[&name, "users", &user]))?;
                out.done(&format!("Removed {user}."))
            }
            Self::Revoke { name, user, connection } => {
                client.delete(&at(&[&name, "users", &user, "grants", &connection]))?;
                out.done(&format!("Revoked the grant of {user} for {connection}."))
            }
        }
    }
}

fn servers(app: &Application) -> String {
    app.document.servers.as_ref().map_or("the per-user connections".into(), joined)
}

fn describe(app: &Application) -> String {
    let keys = app.keys.iter().map(|key| match key.expires_at {
        Some(end) => format!("{} (until {})", key.id, time(end)),
        None => key.id.clone(),
    });
    let shown = details([
        ("Name", app.name.clone()),
        ("Title", or_blank(app.document.title.as_ref())),
        ("Returns to", joined(&app.document.return_urls)),
        ("Servers", servers(app)),
        ("Key ids", joined(keys)),
        ("Key", or_blank(app.key.as_ref())),
    ]);
    if app.key.is_some() { format!("{shown}\n{SHOWN_ONCE}") } else { shown }
}

fn describe_user(end_user: &EndUser) -> String {
    let grants = joined(end_user.grants.iter().map(|grant| match grant.state {
        GrantState::Connected => grant.connection.clone(),
        GrantState::Unconfirmed => format!("{} (unconfirmed)", grant.connection),
    }));
    format!("{}: {}", end_user.user, if grants.is_empty() { "no grants" } else { &grants })
}
