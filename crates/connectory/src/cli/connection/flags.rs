//! A connection document from a file, from flags for its common fields, or from both.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use connectory_namespace::document::parse;
use connectory_namespace::{AuthDocument, ConnectionDocument, RequireApproval};
use connectory_toolkit::AuthKind;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::client::route;
use crate::cli::{Client, document, value};
use crate::foundry::Metadata;

#[derive(Args)]
pub(in crate::cli) struct DocumentFlags {
    /// A connection document in YAML or JSON, or - for standard input. ${NAME} is filled from the
    /// environment
    #[arg(short, long, value_name = "FILE")]
    from_file: Option<PathBuf>,
    /// A name from the catalog
    #[arg(long, visible_alias = "connector", value_name = "NAME")]
    connector_name: Option<String>,
    /// Where the service is, in place of what the definition says
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// One of the connector's non-secret parameters; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = value::pair)]
    setting: Vec<(String, String)>,
    /// none, api_key, bearer, basic, oauth2 or client_credentials
    #[arg(long, visible_alias = "auth", value_name = "KIND", value_parser = value::word::<AuthKind>)]
    auth_kind: Option<AuthKind>,
    /// Whether each user gives their own credential
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    per_user: Option<bool>,
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    #[arg(long, value_name = "SECRET", env = "CONNECTORY_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    #[arg(long, value_name = "URL")]
    authorize_url: Option<String>,
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// An OAuth scope; can be repeated
    #[arg(long, visible_alias = "scopes", value_delimiter = ',')]
    scope: Option<Vec<String>>,
    /// Part of the shared credential, such as api_key=…; can be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    secret: Vec<String>,
    /// The header that carries an API key
    #[arg(long, value_name = "NAME")]
    api_key_header: Option<String>,
    /// A header to send with every request; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = value::pair)]
    header: Vec<(String, String)>,
    /// A header whose value is the --secret of that name; can be repeated
    #[arg(long, value_name = "NAME=SECRET", value_parser = value::pair)]
    secret_header: Vec<(String, String)>,
    /// Take a remote tool for a read if its server says that it is one
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    trust_hints: Option<bool>,
    /// An action or a glob to select; can be repeated, and replaces the whole list
    #[arg(long, visible_alias = "actions", value_name = "NAME", value_delimiter = ',')]
    action: Option<Vec<String>>,
    /// Fix and hide an argument in every action that has it; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = value::pair)]
    pin: Vec<(String, String)>,
    /// writes, always or never
    #[arg(long, value_name = "WHEN", value_parser = value::word::<RequireApproval>)]
    require_approval: Option<RequireApproval>,
    /// Foundry's way to select actions, as mcpserverConfigProperties=JSON; replaces the whole list
    #[arg(long, value_name = "NAME=VALUE", value_parser = value::pair, conflicts_with = "action")]
    metadata: Vec<(String, String)>,
}

impl DocumentFlags {
    /// The flags laid over the file, or without one over `base`.
    pub(super) fn document(&self, base: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let mut document = match &self.from_file {
            Some(path) => document::read::<ConnectionDocument>(path)?,
            None => base()?,
        };
        if let Some(kind) = self.auth_kind.filter(|_| self.from_file.is_none()) {
            let saved: Option<AuthDocument> = parse(document["auth"].take())?;
            document["auth"] = json!(saved.unwrap_or_default().switched_to(kind, None));
        }
        set(&mut document, &["connector"], self.connector_name.as_ref());
        set(&mut document, &["base_url"], self.base_url.as_ref());
        set(&mut document, &["auth", "kind"], self.auth_kind);
        set(&mut document, &["auth", "per_user"], self.per_user);
        set(&mut document, &["auth", "client_id"], self.client_id.as_ref());
        set(&mut document, &["auth", "client_secret"], self.client_secret.as_ref());
        set(&mut document, &["auth", "authorize_url"], self.authorize_url.as_ref());
        set(&mut document, &["auth", "token_url"], self.token_url.as_ref());
        set(&mut document, &["auth", "scopes"], self.scope.as_ref());
        set(&mut document, &["auth", "header"], self.api_key_header.as_ref());
        set(&mut document, &["trust_hints"], self.trust_hints);
        for (name, secret) in &self.secret_header {
            set(&mut document, &["headers", name], Some(json!({ "secret": secret })));
        }
        set(&mut document, &["actions"], self.action.as_ref());
        set(&mut document, &["require_approval"], self.require_approval);
        // Parsed here, because clap would repeat a malformed value in its error.
        let secrets: Result<Vec<_>, _> = self.secret.iter().map(|it| value::pair(it)).collect();
        let Ok(secrets) = secrets else { bail!("--secret takes NAME=VALUE.") };
        for (map, pairs) in [
            ("settings", &self.setting),
            ("pin", &self.pin),
            ("headers", &self.header),
            ("secrets", &secrets),
        ] {
            pairs.iter().for_each(|(name, value)| set(&mut document, &[map, name], Some(value)));
        }
        if document.get("connector").is_none() {
            bail!("Give --from-file or --connector-name.");
        }
        Ok(document)
    }

    /// Lays `--metadata` over the document of the connection `name`.
    pub(super) fn register(
        &self,
        client: &Client,
        name: &str,
        mut document: Value,
    ) -> Result<Value> {
        let metadata = Metadata::read(self.metadata.iter().cloned().collect())?;
        let connector = document["connector"].as_str().unwrap_or_default();
        let inputs = metadata.operations().into_iter().filter_map(|operation| {
            let inputs = client.get(&route(["catalog", connector, "actions", operation])).ok()?;
            Some((operation.to_owned(), inputs))
        });
        let inputs = HashMap::from_iter(inputs);
        metadata.write_into(name, &mut document, &inputs)?;
        Ok(document)
    }

    pub(super) fn blame_file<T>(&self, outcome: Result<T>) -> Result<T> {
        match &self.from_file {
            Some(path) => outcome.with_context(|| path.display().to_string()),
            None => outcome,
        }
    }
}

fn set(document: &mut Value, path: &[&str], value: Option<impl Serialize>) {
    if let Some(value) = value {
        *path.iter().fold(document, |place, name| &mut place[*name]) = json!(value);
    }
}
