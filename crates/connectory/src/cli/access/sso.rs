//! `connectory sso`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use connectory_namespace::Role;
use connectory_namespace::oidc_client::{Sso, SsoDocument, SsoIdentity, SsoRule};
use serde_json::{Value, json};

use crate::cli::client::route;
use crate::cli::output::{details, joined, or_blank, time};
use crate::cli::{Context, document, value};

#[derive(Subcommand)]
#[command(after_help = "Register the server's /sso/callback with the provider as the redirect URI.

Examples:
  connectory sso set --from-file sso.yaml
  connectory sso set --issuer https://id.example.com --client-id ID --client-secret SECRET \\
      --allow-domain example.com --allow-group platform=manager")]
pub(in crate::cli) enum Command {
    /// Set the provider and who may sign in, replacing all earlier settings
    Set(Box<Settings>),
    /// Show the settings, without the secret
    Show,
    /// Turn company sign-in off. Its users stay
    Remove,
    /// List who has signed in, and as which user
    Identities,
    /// Have a subject's next sign-in judged as a first one, as for a user who was removed
    Forget { subject: String },
}

#[derive(Args)]
pub(in crate::cli) struct Settings {
    /// A document in YAML or JSON; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["issuer", "client_id", "allow_email", "allow_domain", "allow_group", "allow_subject"])]
    from_file: Option<PathBuf>,
    #[arg(long, value_name = "URL", required_unless_present = "from_file")]
    issuer: Option<String>,
    #[arg(long, value_name = "ID", required_unless_present = "from_file")]
    client_id: Option<String>,
    #[arg(long, value_name = "SECRET", env = "CONNECTORY_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    /// Let in a verified address, as a member of the project unless a role is given; can be repeated
    #[arg(long, value_name = "ADDRESS[=ROLE]", value_parser = with_role)]
    allow_email: Vec<(String, Role)>,
    /// Likewise, every verified address of a domain
    #[arg(long, value_name = "DOMAIN[=ROLE]", value_parser = with_role)]
    allow_domain: Vec<(String, Role)>,
    /// Likewise, a group's members
    #[arg(long, value_name = "GROUP[=ROLE]", value_parser = with_role)]
    allow_group: Vec<(String, Role)>,
    /// Likewise, one subject of the provider
    #[arg(long, value_name = "SUBJECT[=ROLE]", value_parser = with_role)]
    allow_subject: Vec<(String, Role)>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        match self {
            Self::Set(settings) => {
                let document = settings.document(context.project())?;
                out.show(&client.put(&route(["sso"]), &document)?, describe)
            }
            Self::Show => out.show(&client.get(&route(["sso"]))?, describe),
            Self::Remove => {
                client.delete(&route(["sso"]))?;
                out.done("Company sign-in is off.")
            }
            Self::Identities => {
                let listed: Vec<SsoIdentity> = client.get(&route(["sso", "identities"]))?;
                out.list(&listed, ["USER", "SUBJECT", "ISSUER", "LAST SEEN"], |it| {
                    let user = format!("{}{}", it.user, if it.removed { " (removed)" } else { "" });
                    [user, it.subject.clone(), it.issuer.clone(), time(it.signed_in_at)]
                })
            }
            Self::Forget { subject } => {
                client.delete(&route(["sso", "identities", &subject]))?;
                out.done(&format!("Forgot {subject}."))
            }
        }
    }
}

impl Settings {
    fn document(&self, project: &str) -> Result<Value> {
        let mut written = match &self.from_file {
            Some(path) => document::read::<SsoDocument>(path)?,
            None => {
                json!({ "issuer": self.issuer, "client_id": self.client_id, "allow": self.rules(project) })
            }
        };
        if written["client_secret"].is_null() {
            written["client_secret"] = self.client_secret.as_deref().into();
        }
        Ok(written)
    }

    fn rules(&self, project: &str) -> Vec<Value> {
        let kinds = [
            ("email", &self.allow_email),
            ("domain", &self.allow_domain),
            ("group", &self.allow_group),
            ("subject", &self.allow_subject),
        ];
        let rules = kinds.into_iter().flat_map(|(kind, listed)| {
            listed
                .iter()
                .map(move |(who, role)| json!({ kind: who, "project": project, "role": role }))
        });
        rules.collect()
    }
}

fn with_role(text: &str) -> Result<(String, Role), String> {
    match text.rsplit_once('=') {
        Some((who, role)) => Ok((who.to_owned(), value::word(role)?)),
        None => Ok((text.to_owned(), Role::Member)),
    }
}

fn describe(sso: &Sso) -> String {
    let settings = details([
        ("Issuer", sso.issuer.clone()),
        ("Client id", sso.client_id.clone()),
        ("Redirect URI", sso.redirect_uri.clone()),
        ("Scopes", joined(&sso.scopes)),
    ]);
    format!("{settings}\nLets in:{}", String::from_iter(sso.allow.iter().map(describe_rule)))
}

fn describe_rule(rule: &SsoRule) -> String {
    let who = joined(rule.conditions().iter().map(|(kind, value)| format!("{kind} {value}")));
    let user = or_blank(rule.user.as_ref().map(|user| format!(" as {user}")));
    let place = or_blank((rule.role != Role::Admin).then(|| format!(" of {}", rule.project)));
    format!("\n  {who}{user}: {}{place}", rule.role)
}
