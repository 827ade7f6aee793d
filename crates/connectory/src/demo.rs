//! `connectory demo`: the whole product on loopback, for someone with no account anywhere.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use connectory_namespace::{
    ConnectorVersion, DEFAULT_PROJECT, FIRST_ADMIN, Import, ImportOptions, KeyKind, Namespace,
    NewKey, Person, Saving, document,
};
use connectory_sample::Sample;
use serde_json::{Value, json};

use crate::cli::Client;
use crate::data_dir::DataDir;
use crate::serve::{self, Options, Started};

const CONNECTOR: &str = "notes";
/// The sample service's user whose API key everyone shares.
const TEAM: &str = "team";

#[derive(clap::Args, Debug)]
pub(crate) struct Demo {
    /// The address and port to listen on [default: a free port on loopback]
    #[arg(long, env = "CONNECTORY_LISTEN", value_parser = serve::address)]
    listen: Option<SocketAddr>,
}

struct Tour {
    shared_url: String,
    personal_url: String,
    key: String,
}

impl Demo {
    pub(crate) fn run(&self) -> Result<()> {
        let directory = tempfile::Builder::new().prefix("connectory-demo-").tempdir()?;
        let data_dir = DataDir::new(Some(directory.path()))?;
        let mut options = Options::defaults();
        options.listen = self.listen.unwrap_or(([127, 0, 0, 1], 0).into());
        options.allow_network = vec!["127.0.0.1/32".parse()?];
        serve::block_on(None, async {
            let stop = serve::stop_signal()?;
            let sample = Sample::start().await?;
            let started = Started::new(&options, &data_dir).await?;
            let tour = Tour::prepare(&started.namespace, &sample).await?;
            let (url, link) =
                (started.namespace.public_url().to_owned(), started.sign_in_link.clone());
            let server = tokio::spawn(started.serve(stop));
            tokio::task::spawn_blocking(move || {
                tour.show(&url, &link.unwrap_or_default(), &data_dir)
            })
            .await??;
            Ok(server.await?)
        })
    }
}

impl Tour {
    async fn prepare(namespace: &Namespace, sample: &Sample) -> Result<Self> {
        let host = Person::host();
        sample.add_note(TEAM, "Welcome", "This note came through a managed MCP server.");
        let definition =
            Import::File { name: "notes.yaml".into(), bytes: sample.definition().into() };
        let options = ImportOptions { name: Some(CONNECTOR.into()), ..ImportOptions::default() };
        namespace.import(&host, definition, &options, drop).await?;

        let by_key = json!({
            "connector": CONNECTOR,
            "base_url": sample.url(),
            "auth": { "kind": "api_key" },
            "secrets": { "api_key": sample.api_key(TEAM) },
            "actions": ["*"],
        });
        let (client_id, client_secret) = (connectory_sample::CLIENT_ID, sample.client_secret());
        let by_consent = json!({
            "connector": CONNECTOR,
            "base_url": sample.url(),
            "auth": { "kind": "oauth2", "client_id": client_id, "client_secret": client_secret },
            "actions": ["*"],
        });
        let key = NewKey::new(FIRST_ADMIN, KeyKind::Agent, "Demo");
        Ok(Self {
            shared_url: connect(namespace, "team-notes", by_key).await?,
            personal_url: connect(namespace, "my-notes", by_consent).await?,
            key: namespace.create_key(&host, &key).await?.key,
        })
    }

    fn show(&self, url: &str, sign_in_link: &str, data_dir: &DataDir) -> Result<()> {
        let Self { shared_url, personal_url, key } = self;
        let read = call("listNotes", &json!({}));
        let path =
            shared_url.strip_prefix(url).context("a server's URL starts with the public URL")?;
        let reply: Value = Client::new(url, key, None).post_to(path, &read)?;
        let notes =
            reply["result"]["content"][0]["text"].as_str().context("the first call failed")?;
        let write = call("createNote", &json!({ "body": { "title": "Hello" } }));
        let curl = |url: &str, message: &Value| {
            format!(
                "curl -s {url} -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' \
                 -d '{message}'"
            )
        };
        println!(
            "Connectory is running at {url}\n\n\
             An agent has just called listNotes over MCP, and got:\n  {notes}\n\n\
             MCP URL, with a shared API key:     {shared_url}\n\
             MCP URL, with each user's consent:  {personal_url}\n\
             Agent key:                          {key}\n\
             Sign in as {FIRST_ADMIN}: {sign_in_link}\n\n\
             Make the same call yourself:\n  {}\n\n\
             Then sign in, and try a write. It answers with a link for your consent, then with one \
             for your approval,\nand then goes through:\n  {}\n\n\
             The CLI reaches this server after:\n  export CONNECTORY_DATA_DIR={}\n\n\
             Ctrl-C stops the demo and deletes its data.",
            curl(shared_url, &read),
            curl(personal_url, &write),
            data_dir.path().display(),
        );
        Ok(())
    }
}

async fn connect(namespace: &Namespace, name: &str, written: Value) -> Result<String> {
    let (host, place, document) =
        (Person::host(), (DEFAULT_PROJECT, name), document::parse(written)?);
    let saved =
        namespace.save_connection(&host, place, document, Saving::Create, ConnectorVersion::Kept);
    Ok(saved.await?.connection.url)
}

fn call(tool: &str, arguments: &Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
}
