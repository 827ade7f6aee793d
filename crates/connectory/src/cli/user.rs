//! `connectory user`.

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::{Link, NewUser, Role, User};
use serde_json::json;

use super::client::route;
use super::output::joined;
use super::{Context, value};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  connectory user add alice --role approver
  connectory user sign-in-link alice")]
pub(super) enum Command {
    /// Add a user to the namespace and the project, or give one who exists a role
    Add {
        name: String,
        /// admin, manager, approver or member
        #[arg(long, default_value = "member", value_parser = value::word::<Role>)]
        role: Role,
    },
    /// Print a link that signs a browser in, once
    SignInLink { name: String },
    /// List every user
    List,
    /// Show a user's roles
    Show {
        /// [default: you]
        name: Option<String>,
    },
    /// Make an admin an ordinary user again
    Demote { name: String },
    /// Remove a user, with their sign-ins, keys, tokens and grants
    Remove { name: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let describe = |user: &User| format!("{}: {}", user.name, roles(user));
        match self {
            Self::Add { name, role } => {
                let new = NewUser { name, role, project: context.project().to_owned() };
                out.show(&client.post(&route(["users"]), &new)?, describe)
            }
            Self::SignInLink { name } => {
                let link: Link =
                    client.post(&route(["users", &name, "sign-in-links"]), &json!({}))?;
                out.show(&link, |link| link.url.clone())
            }
            Self::List => {
                let users: Vec<User> = client.get(&route(["users"]))?;
                out.list(&users, ["NAME", "ROLES"], |user| [user.name.clone(), roles(user)])
            }
            Self::Show { name } => {
                let route = name.map_or_else(|| route(["me"]), |name| route(["users", &name]));
                out.show(&client.get(&route)?, describe)
            }
            Self::Demote { name } => out.show(
                &client.patch(&route(["users", &name]), &json!({ "admin": false }))?,
                describe,
            ),
            Self::Remove { name } => {
                let user: User = client.get(&route(["users", &name]))?;
                client.delete(&route(["users", &name]))?;
                out.done(&format!("Removed {name}.{}", stopped(&user.shared_grants)))
            }
        }
    }
}

/// Of the connections whose shared grant has ended with the person who gave it.
pub(super) fn stopped(connections: &[String]) -> String {
    if connections.is_empty() {
        return String::new();
    }
    let connections = joined(connections);
    format!(" These acted with their account, and need a manager's consent: {connections}.")
}

fn roles(user: &User) -> String {
    let in_projects = user.roles.iter().map(|(project, role)| format!("{role} of {project}"));
    joined(user.admin.then(|| Role::Admin.to_string()).into_iter().chain(in_projects))
}
