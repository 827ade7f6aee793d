//! `connectory project`.

use anyhow::Result;
use clap::{Args, Subcommand};
use connectory_namespace::source::Tier;
use connectory_namespace::{Member, Project, ProjectDocument, Role};
use serde_json::json;

use super::client::route;
use super::output::{details, joined, or_blank};
use super::user::stopped;
use super::{Context, value, webhook};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory project create ops --tier first_party,verified
  connectory project member add alice --role approver -p ops
  connectory project webhook set https://hooks.slack.com/services/… -p ops")]
pub(super) enum Command {
    /// Make a project
    #[command(visible_alias = "add")]
    Create(Settings),
    /// Replace the tiers that a project may use
    Update(Settings),
    /// Show a project
    Show { name: String },
    /// List your projects
    List,
    /// Delete a project that has no connections or toolboxes
    #[command(visible_alias = "remove")]
    Delete { name: String },
    /// Manage the members of the project that -p names
    #[command(subcommand)]
    Member(MemberCommand),
    /// Announce the approvals of the project that -p names
    #[command(subcommand)]
    Webhook(webhook::Command),
}

#[derive(Args)]
pub(super) struct Settings {
    name: String,
    /// A tier whose connectors the project may use; can be repeated [default: all]
    #[arg(long = "tier", visible_alias = "tiers", value_name = "TIER", value_delimiter = ',')]
    tiers: Option<Vec<Tier>>,
}

#[derive(Subcommand)]
pub(super) enum MemberCommand {
    /// Give a user a role
    Add {
        user: String,
        /// manager, approver or member
        #[arg(long, default_value = "member", value_parser = value::word::<Role>)]
        role: Role,
    },
    /// List the members
    List,
    /// Take a user out, with their grants in the project
    Remove { user: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let tiers = |project: &Project| project.tiers.as_ref().map_or("all".into(), joined);
        let describe = |it: &Project| details([("Name", it.name.clone()), ("Tiers", tiers(it))]);
        match self {
            Self::Create(Settings { name, tiers }) => {
                let new = json!({ "name": name, "document": ProjectDocument { tiers } });
                out.show(&client.post(&route(["projects"]), &new)?, describe)
            }
            Self::Update(Settings { name, tiers }) => out.show(
                &client.put(&route(["projects", &name]), &ProjectDocument { tiers })?,
                describe,
            ),
            Self::Show { name } => out.show(&client.get(&route(["projects", &name]))?, describe),
            Self::List => {
                let projects: Vec<Project> = client.get(&route(["projects"]))?;
                out.list(&projects, ["NAME", "YOUR ROLE", "TIERS"], |project| {
                    [project.name.clone(), project.role.to_string(), tiers(project)]
                })
            }
            Self::Delete { name } => {
                client.delete(&route(["projects", &name]))?;
                out.done(&format!("Deleted {name}."))
            }
            Self::Member(command) => command.run(context),
            Self::Webhook(command) => command.run(context),
        }
    }
}

impl MemberCommand {
    fn run(self, context: &Context) -> Result<()> {
        let (client, out, project) = (context.client()?, context.out, context.project());
        let members = || client.get::<Vec<Member>>(&route(["projects", project, "members"]));
        let member = |user: &str| anyhow::Ok(members()?.into_iter().find(|it| it.user == user));
        match self {
            Self::Add { user, role } => {
                let by_rule = member(&user)?.and_then(|it| it.role_by_rule).filter(|it| *it > role);
                client.put::<()>(
                    &route(["projects", project, "members", &user]),
                    &json!({ "role": role }),
                )?;
                out.done(&format!("{user} is now {role} of {project}.{}", returns_by_rule(by_rule)))
            }
            Self::List => out.list(&members()?, ["USER", "ROLE", "BY RULE"], |it| {
                [it.user.clone(), it.role.to_string(), or_blank(it.role_by_rule)]
            }),
            Self::Remove { user } => {
                let member = member(&user)?;
                client.delete(&route(["projects", project, "members", &user]))?;
                let by_rule = returns_by_rule(member.as_ref().and_then(|it| it.role_by_rule));
                let stopped = or_blank(member.map(|it| stopped(&it.shared_grants)));
                out.done(&format!("{user} is no longer in {project}.{stopped}{by_rule}"))
            }
        }
    }
}

fn returns_by_rule(role: Option<Role>) -> String {
    or_blank(role.map(|role| {
        format!(" A rule of company sign-in makes them {role} again when they next sign in.")
    }))
}
