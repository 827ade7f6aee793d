//! A namespace in the test's own process, which also knows the toy kind of connector.

use std::ops::Deref;
use std::sync::Arc;

use connectory_namespace::source::Tier;
use connectory_namespace::{
    AppDocument, Backend, CallError, Caller, Config, ConnectorKind, ConnectorKinds,
    ConnectorVersion, DEFAULT_PROJECT, Database, KeyKind, Label, Namespace, NewKey, NewUser,
    Person, Role, Saving, ServerName, document,
};
use connectory_testbed::Toy;
use connectory_toolkit::{Content, ToolError};
use serde_json::Value;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{AssertSqlSafe, ConnectOptions};
use tempfile::TempDir;

pub(crate) const FILE_QUOTA: u64 = 16 << 20;
const DATABASE: &str = "connectory.db";

const TOY: ConnectorKind = ConnectorKind {
    name: Toy::KIND,
    load: |_| Ok(Arc::new(Toy)),
    native: Some(Label {
        name: "toy",
        title: "Toy",
        description: "Notes in memory.",
        publisher: "Tests",
        tier: Tier::Custom,
    }),
};

pub(crate) struct Harness {
    namespace: Namespace,
    pub(crate) admin: Person,
    folder: TempDir,
}

pub(crate) struct User {
    pub(crate) person: Person,
    pub(crate) agent: Caller,
}

impl Deref for Harness {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.namespace
    }
}

impl Harness {
    pub(crate) async fn open() -> Self {
        Self::open_in(TempDir::new().unwrap()).await
    }

    /// A namespace sweeps its store when it starts.
    pub(crate) async fn reopen(self) -> Self {
        self.namespace.close().await;
        Self::open_in(self.folder).await
    }

    async fn open_in(folder: TempDir) -> Self {
        let database = Database::Sqlite(folder.path().join(DATABASE));
        let config = Config::new(database, folder.path().join("master.key"), "http://localhost");
        let config = Config { file_quota: FILE_QUOTA, ..config };
        let opening = Namespace::open_with(config, ConnectorKinds::default().with(TOY));
        Self { namespace: opening.await.unwrap(), admin: Person::host(), folder }
    }

    /// For what no test can wait for: time that passes, and rows by the thousand.
    pub(crate) async fn sql(&self, script: &'static str) {
        sqlx::raw_sql(script).execute(&mut self.database().await).await.unwrap();
    }

    pub(crate) async fn rows_in(&self, table: &str) -> i64 {
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        count.fetch_one(&mut self.database().await).await.unwrap()
    }

    async fn database(&self) -> SqliteConnection {
        let options = SqliteConnectOptions::new().filename(self.folder.path().join(DATABASE));
        options.connect().await.unwrap()
    }

    /// Makes an app of the default project.
    pub(crate) async fn app(&self, name: &str) -> Backend {
        let (place, document) = ((DEFAULT_PROJECT, name), AppDocument::default());
        let app = self.save_application(&self.admin, place, document, Saving::Create).await;
        Backend::of(self.authenticate(&app.unwrap().key.unwrap()).await.unwrap()).unwrap()
    }

    /// Makes or replaces a connection of the default project.
    pub(crate) async fn connect(&self, name: &str, document: Value) -> ServerName {
        let (place, document) = ((DEFAULT_PROJECT, name), document::parse(document).unwrap());
        let (saving, version) = (Saving::CreateOrUpdate, ConnectorVersion::Kept);
        self.save_connection(&self.admin, place, document, saving, version).await.unwrap();
        ServerName::connection(DEFAULT_PROJECT, name)
    }

    pub(crate) async fn user(&self, name: &str, role: Role) -> User {
        let new = NewUser { name: name.into(), role, project: DEFAULT_PROJECT.into() };
        self.add_user(&self.admin, &new).await.unwrap();
        let caller = async |kind| {
            let issued = self.create_key(&self.admin, &NewKey::new(name, kind, "")).await.unwrap();
            self.authenticate(&issued.key).await.unwrap()
        };
        let person = caller(KeyKind::Api).await.into_person().unwrap();
        User { person, agent: caller(KeyKind::Agent).await }
    }

    /// The reply's first item, which must be JSON.
    pub(crate) async fn call(
        &self,
        user: &User,
        server: &ServerName,
        tool: &str,
        arguments: Value,
    ) -> Result<Value, ToolError> {
        let server = self.server(&user.agent, server).await?;
        match self.call_tool(&user.agent, &server, tool, Some(&arguments.to_string())).await {
            Ok(reply) => match &reply.content[0] {
                Content::Json(json) => Ok(serde_json::from_str(json).unwrap()),
                other => panic!("{other:?} is not JSON"),
            },
            Err(CallError::Failed(error)) => Err(error),
            Err(CallError::UnknownTool(message)) => panic!("{message}"),
        }
    }
}

/// The id at the end of the link that a refusal carries.
pub(crate) fn link_id(refusal: &ToolError) -> &str {
    refusal.url.as_deref().and_then(|url| url.rsplit('/').next()).expect("a link")
}
