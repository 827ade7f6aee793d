//! The server that an agent is to reach, found with nothing but the agent's own key.

use anyhow::{Context as _, Result, bail};
use connectory_mcp::client::Session;
use connectory_namespace::{KeyKind, ServerName};
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use crate::cli::Context;
use crate::cli::client::{Client, route, server_url, variable};

pub(super) const HOW_TO_GET_A_KEY: &str =
    "Make an agent key with `connectory key create --user USER`, and set CONNECTORY_TOKEN to it.";

pub(super) struct Target {
    pub(super) client: Client,
    pub(super) server: ServerName,
    /// Where the URL was typed in full.
    typed_url: Option<String>,
}

/// Never the data directory's key, which is the admin's.
pub(super) fn agent_key() -> Result<Option<String>> {
    let key = variable("CONNECTORY_TOKEN");
    if key.as_ref().is_some_and(|key| key.contains(KeyKind::Api.prefix())) {
        bail!(
            "CONNECTORY_TOKEN holds an api key, which must not be given to an agent. \
             {HOW_TO_GET_A_KEY}"
        );
    }
    Ok(key)
}

impl Target {
    pub(super) fn find(context: &Context, typed: &str, key: Option<&str>) -> Result<Self> {
        let typed = typed.trim();
        let client = |url: &str| Client::with_trusted_roots(url, key.unwrap_or_default());
        if typed.contains("://") {
            let (origin, server) = split(typed).context(
                "That is not an MCP URL of Connectory. `connectory connection show NAME` gives one.",
            )?;
            let typed_url = Some(origin.clone() + &server.path());
            return Ok(Self { client: client(&origin)?, server, typed_url });
        }
        let (client, project) = (client(&server_url(|| context.data_dir())?)?, context.project());
        if key.is_some() {
            // This explains a name that is unknown, ambiguous or not for this key.
            client.get::<IgnoredAny>(&route(["projects", project, "servers", typed, "tools"]))?;
        }
        let (kind, name) = typed.split_once(':').unwrap_or(("", typed));
        let connection = ServerName::connection(project, name);
        let server = match (kind, name.split_once('@')) {
            (_, Some((name, version))) => {
                let version = version.parse().context("A version is a number")?;
                ServerName::toolbox(project, name, Some(version))
            }
            ("connection", None) => connection,
            ("", None) if key.is_none() => {
                eprintln!("note: Taking that for a connection. Name a toolbox as `toolbox:NAME`.");
                connection
            }
            ("", None) if answers(&client, &connection)? => connection,
            ("" | "toolbox", None) => ServerName::toolbox(project, name, None),
            _ => bail!("Name a server as NAME, NAME@VERSION, connection:NAME or toolbox:NAME."),
        };
        Ok(Self { client, server, typed_url: None })
    }

    /// The URL as the server itself gives it, since a token from signing in is good for no other.
    pub(super) fn public_url(&self) -> String {
        self.typed_url.clone().unwrap_or_else(|| {
            let metadata = self.client.get_from("/.well-known/oauth-authorization-server");
            let metadata: Value = metadata.unwrap_or_default();
            metadata["issuer"].as_str().unwrap_or(self.client.url()).to_owned()
                + &self.server.path()
        })
    }
}

fn split(url: &str) -> Option<(String, ServerName)> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = percent_decode_str(url.path().trim_end_matches('/')).decode_utf8_lossy();
    let server = ServerName::from_path(&path)?;
    Some((url.origin().ascii_serialization(), server))
}

fn answers(client: &Client, server: &ServerName) -> Result<bool> {
    let ping = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
    let reply = client.relay(&server.path(), Session::default().headers_for(ping), ping)?;
    Ok(reply.status().is_success())
}
