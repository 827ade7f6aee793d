//! What the holder of a key can do at one server, through the CLI and the REST API.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::ClientBuilder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::transcript::Transcript;
use crate::{Agent, Browser, Client, Invocation, Person, SAMPLE_CLIENT_ID, Sample};

/// A key at a server. A [`Connectory`](crate::Connectory) dereferences to its admin's.
#[derive(Clone)]
pub struct Account {
    pub(crate) binary: PathBuf,
    pub(crate) url: String,
    pub(crate) key: String,
    pub(crate) project: Option<String>,
    /// What the CLI is told is the data directory. Only the admin's is the server's.
    pub(crate) cli_dir: PathBuf,
    pub(crate) scratch: Arc<TempDir>,
    pub(crate) transcript: Transcript,
}

/// A connection or a toolbox, as the CLI showed it when it was saved.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Its MCP URL.
    pub url: String,
    pub shown: Value,
}

impl Account {
    /// Where the server listens, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    #[must_use]
    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), cli_dir: self.scratch.path().join("no-data"), ..self.clone() }
    }

    /// Makes the users, connections and toolboxes that are added through it belong to this project.
    #[must_use]
    pub fn in_project(&self, project: &str) -> Self {
        Self { project: Some(project.to_owned()), ..self.clone() }
    }

    /// Runs the CLI with `--json`, and gives what it printed or the failure's message.
    pub async fn cli(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Value, String> {
        self.command(args).json().await
    }

    /// The CLI, for a test that wants its tables, its input or its environment.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Invocation {
        Invocation::new(&self.binary)
            .recording(self.transcript.clone())
            .env("CONNECTORY_URL", &self.url)
            .env("CONNECTORY_TOKEN", &self.key)
            .env("CONNECTORY_DATA_DIR", &self.cli_dir)
            .args(args)
    }

    /// HTTP to the server with this key, as in `rest().get("/api/v1/users").await`.
    pub fn rest(&self) -> Client {
        self.anonymous().with_bearer(&self.key)
    }

    /// HTTP to the server with no key.
    pub fn anonymous(&self) -> Client {
        Client::recording(&self.url, self.transcript.clone(), ClientBuilder::new())
    }

    /// An MCP client that presents this key.
    pub fn agent(&self, mcp_url: &str) -> Agent {
        Agent::new(self.rest(), mcp_url)
    }

    /// A browser with no cookies.
    pub fn browser(&self) -> Browser {
        Browser::recording(&self.url, self.transcript.clone())
    }

    /// Writes a file outside the data directory, and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let directory = TempDir::new_in(self.scratch.path()).expect("a directory").keep();
        let path = directory.join(name);
        std::fs::write(&path, content).expect("to write a scratch file");
        path.display().to_string()
    }

    /// Adds a member of the project.
    pub async fn add_user(&self, name: &str) -> Person {
        self.add_user_with_role(name, "member").await
    }

    pub async fn add_user_with_role(&self, name: &str, role: &str) -> Person {
        let add = self.project_command(["user", "add", name, "--role", role]);
        add.json().await.expect("to add the user");
        self.person(name).await
    }

    /// A user who exists already, such as `admin`, with a new agent key.
    pub async fn person(&self, name: &str) -> Person {
        let agent_key = self.create_key(name, "agent").await;
        Person { name: name.to_owned(), agent_key, admin: self.clone() }
    }

    /// This is the one output that is meant to show a key, so it stays out of the transcript.
    pub async fn create_key(&self, user: &str, kind: &str) -> String {
        let create = self.command(["key", "create", "--user", user, "--kind", kind]);
        let created = create.recording(Transcript::default()).json().await;
        string_field(&created.expect("to create a key"), "key")
    }

    /// Adds a connector from a definition in JSON or YAML.
    pub async fn add_definition(&self, name: &str, definition: impl ToString) -> Value {
        let text = definition.to_string();
        let extension = if text.starts_with('{') { "json" } else { "yaml" };
        self.add_definition_file(name, self.file(&format!("{name}.{extension}"), text)).await
    }

    pub async fn add_definition_file(&self, name: &str, path: impl AsRef<Path>) -> Value {
        let add = self.command(["catalog", "add", "--name", name]).args([path.as_ref()]);
        add.json().await.expect("to add the definition")
    }

    /// Starts the sample service, and adds its definition as the connector `notes`.
    pub async fn add_sample(&self) -> Sample {
        let sample = Sample::start().await.expect("to start the sample service");
        self.add_definition("notes", sample.definition()).await;
        sample
    }

    /// Connects every action of `notes` with a shared API key, that of the sample's user `team`.
    pub async fn connect_sample_by_key(&self, name: &str, sample: &Sample) -> Endpoint {
        let document = json!({
            "connector": "notes",
            "base_url": sample.url(),
            "auth": {"kind": "api_key"},
            "secrets": {"api_key": sample.api_key("team")},
            "actions": ["*"],
        });
        self.create_connection(name, document).await
    }

    /// Connects every action of `notes` with each user's own OAuth consent.
    pub async fn connect_sample_by_oauth(&self, name: &str, sample: &Sample) -> Endpoint {
        let (id, secret) = (SAMPLE_CLIENT_ID, sample.client_secret());
        let auth = json!({"kind": "oauth2", "client_id": id, "client_secret": secret});
        let document =
            json!({"connector": "notes", "base_url": sample.url(), "auth": auth, "actions": ["*"]});
        self.create_connection(name, document).await
    }

    pub async fn create_connection(&self, name: &str, document: Value) -> Endpoint {
        self.save(["connection", "create", name], document).await.expect("a new connection")
    }

    pub async fn update_connection(&self, name: &str, document: Value) -> Endpoint {
        self.save(["connection", "update", name], document).await.expect("an updated connection")
    }

    pub async fn create_toolbox(&self, name: &str, document: Value) -> Endpoint {
        self.save(["toolbox", "create", name], document).await.expect("a new toolbox")
    }

    pub async fn update_toolbox(&self, name: &str, document: Value) -> Endpoint {
        self.save(["toolbox", "update", name], document).await.expect("an updated toolbox")
    }

    /// Gives a document to a command such as `["connection", "create", "notes"]`, which may fail.
    pub async fn save(&self, command: [&str; 3], document: Value) -> Result<Endpoint, String> {
        let file = self.file("document.json", format!("{document:#}"));
        let shown = self.project_command(command).args(["--from-file", &file]).json().await?;
        Ok(Endpoint { url: shown["url"].as_str().unwrap_or_default().to_owned(), shown })
    }

    /// The project's pending approvals.
    pub async fn approvals(&self) -> Vec<Value> {
        let listed = self.project_command(["approval", "list"]).json().await;
        serde_json::from_value(listed.expect("to list approvals")).expect("an array of approvals")
    }

    /// Approves the project's one pending approval, and gives it.
    pub async fn approve_pending(&self) -> Value {
        let [approval] = self.approvals().await.try_into().expect("exactly one pending approval");
        let id = string_field(&approval, "id");
        self.cli(["approval", "approve", &id]).await.expect("to approve");
        approval
    }

    fn project_command<const N: usize>(&self, args: [&str; N]) -> Invocation {
        self.command(args).args(self.project.iter().flat_map(|project| ["--project", project]))
    }
}

#[track_caller]
pub(crate) fn string_field(document: &Value, name: &str) -> String {
    document[name].as_str().unwrap_or_else(|| panic!("no string `{name}` in {document}")).to_owned()
}
