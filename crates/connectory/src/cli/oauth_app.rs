//! `connectory oauth-app`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::OauthApp;
use serde_json::json;

use super::client::route;
use super::output::{details, joined};
use super::{Context, value};

#[derive(Subcommand)]
#[command(
    after_help = "Register the server's /oauth/callback with the provider as the redirect URI.

Examples:
  connectory oauth-app set github --client-id ID --client-secret SECRET
  connectory oauth-app set gitea --client-id ID --client-secret SECRET \\
      --base-url https://git.example.com/api/v1"
)]
pub(super) enum Command {
    /// Set the client that a connector's connections use unless they have their own
    Set {
        connector: String,
        #[arg(long, value_name = "ID")]
        client_id: String,
        #[arg(
            long,
            value_name = "SECRET",
            env = "CONNECTORY_CLIENT_SECRET",
            hide_env_values = true
        )]
        client_secret: Option<String>,
        /// Where a self-hosted service is. This and the URLs below become connections' defaults
        #[arg(long, value_name = "URL")]
        base_url: Option<String>,
        #[arg(long, value_name = "URL")]
        authorize_url: Option<String>,
        #[arg(long, value_name = "URL")]
        token_url: Option<String>,
        /// A setting that the connector's hosts depend on; can be repeated
        #[arg(long, value_name = "NAME=VALUE", value_parser = value::pair)]
        setting: Vec<(String, String)>,
    },
    /// List the apps, without their secrets
    List,
    /// Remove a connector's app
    Remove { connector: String },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let hosts = |app: &OauthApp| joined(app.api_origins.union(&app.oauth_origins));
        match self {
            Self::Set {
                connector,
                client_id,
                client_secret,
                base_url,
                authorize_url,
                token_url,
                setting,
            } => {
                let document = json!({
                    "client_id": client_id,
                    "client_secret": client_secret,
                    "base_url": base_url,
                    "authorize_url": authorize_url,
                    "token_url": token_url,
                    "settings": BTreeMap::from_iter(setting),
                });
                out.show(
                    &client.put(&route(["oauth-apps", &connector]), &document)?,
                    |app: &OauthApp| {
                        details([
                            ("Connector", connector),
                            ("Client id", client_id),
                            ("Serves only", hosts(app)),
                        ])
                    },
                )
            }
            Self::List => {
                let apps: Vec<OauthApp> = client.get(&route(["oauth-apps"]))?;
                out.list(&apps, ["CONNECTOR", "CLIENT ID", "SERVES ONLY"], |app| {
                    [app.connector.clone(), app.client_id.clone(), hosts(app)]
                })
            }
            Self::Remove { connector } => {
                client.delete(&route(["oauth-apps", &connector]))?;
                out.done(&format!("Removed the OAuth app for {connector}."))
            }
        }
    }
}
