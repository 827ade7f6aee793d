//! A connection's row in the store, and the way from it to a snapshot.

use std::sync::Arc;

use connectory_toolkit::{DiscoveredTool, Findings, StoredConnector, unknown};

use super::snapshot::{Compiled, Dependencies, Identity, OwnSecrets};
use super::{ConnectionDocument, Snapshot};
use crate::catalog::{self, ConnectorSummary, Listed};
use crate::identity::{check_project, permitted_tiers};
use crate::oauth_client::StoredOauthApp;
use crate::store::{Db, from_json};
use crate::threads::off_thread;
use crate::vault::{Table, Vault};
use crate::{Error, Namespace, Result};

#[derive(Clone, sqlx::FromRow)]
pub(super) struct Row {
    pub(super) id: String,
    pub(super) project: String,
    pub(super) name: String,
    pub(super) revision: i64,
    pub(super) connector: String,
    pub(super) digest: String,
    pub(super) trust_id: String,
    pub(super) trust: String,
    pub(super) tools: String,
    pub(super) document: String,
    pub(super) sealed: Vec<u8>,
    /// What the selected actions need of the connector.
    #[sqlx(rename = "basis")]
    pub(super) excerpt: String,
}

/// The rows around a connection. Reading is kept apart from opening and compiling, so that a
/// database connection is held only briefly, and never while waiting for another.
pub(super) struct StoredDependencies {
    pub(super) listed: Listed,
    is_permitted: bool,
    app: Option<StoredOauthApp>,
}

/// A connection that has been read, and not yet compiled.
pub(crate) struct Stored {
    row: Row,
    dependencies: StoredDependencies,
}

/// What it takes to make a connection again.
pub(crate) struct Saved {
    pub(crate) name: String,
    pub(crate) document: ConnectionDocument,
    /// The definition that it keeps, where the catalog has moved on.
    pub(crate) earlier_digest: Option<String>,
    pub(crate) discovered_tools: Vec<DiscoveredTool>,
}

impl Row {
    pub(super) async fn find(db: &mut Db, project: &str, name: &str) -> Result<Option<Self>> {
        let row = sqlx::query_as("SELECT * FROM connections WHERE project = $1 AND name = $2");
        Ok(row.bind(project).bind(name).fetch_optional(db).await?)
    }

    pub(super) async fn load(db: &mut Db, project: &str, name: &str) -> Result<Self> {
        match Self::find(db, project, name).await? {
            Some(row) => Ok(row),
            None => Err(not_found(db, project, name).await?),
        }
    }

    pub(super) async fn write(&self, db: &mut Db) -> Result<()> {
        sqlx::query(
            "INSERT INTO connections (id, project, name, revision, connector, digest, trust_id,
                                      trust, tools, document, sealed, basis)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
             ON CONFLICT (id) DO UPDATE SET revision = $4, connector = $5, digest = $6,
               trust_id = $7, trust = $8, tools = $9, document = $10, sealed = $11, basis = $12,
               failure = NULL",
        )
        .bind(&self.id)
        .bind(&self.project)
        .bind(&self.name)
        .bind(self.revision)
        .bind(&self.connector)
        .bind(&self.digest)
        .bind(&self.trust_id)
        .bind(&self.trust)
        .bind(&self.tools)
        .bind(&self.document)
        .bind(&self.sealed)
        .bind(&self.excerpt)
        .execute(db)
        .await?;
        Ok(())
    }

    pub(super) fn identity(&self) -> Identity {
        Identity {
            id: self.id.clone(),
            project: self.project.as_str().into(),
            name: self.name.as_str().into(),
            revision: self.revision,
            trust_id: self.trust_id.as_str().into(),
        }
    }

    pub(super) fn document(&self) -> Result<ConnectionDocument> {
        from_json(&self.document)
    }

    pub(super) async fn open(&self, vault: &Vault) -> Result<OwnSecrets> {
        vault.unseal(Table::Connections, &self.id, &self.sealed).await
    }
}

impl StoredDependencies {
    pub(super) async fn load(db: &mut Db, project: &str, connector: &str) -> Result<Self> {
        let listed = catalog::listed(db, connector).await?;
        let is_permitted = permitted_tiers(db, project).await?.contains(&listed.summary.tier);
        Ok(Self { listed, is_permitted, app: StoredOauthApp::load(db, connector).await? })
    }

    pub(super) async fn open(self, vault: &Vault) -> Result<Dependencies> {
        let app = StoredOauthApp::open(self.app, vault).await?;
        Ok(Dependencies { connector: self.listed.summary, is_permitted: self.is_permitted, app })
    }
}

impl Stored {
    pub(crate) async fn load(db: &mut Db, project: &str, name: &str) -> Result<Self> {
        let row = Row::load(db, project, name).await?;
        let dependencies = StoredDependencies::load(db, project, &row.connector).await?;
        Ok(Self { row, dependencies })
    }

    pub(crate) async fn compile(self, namespace: &Namespace) -> Result<Arc<Snapshot>> {
        let Self { row, dependencies } = self;
        let sealed = row.open(&namespace.vault).await?;
        let dependencies = dependencies.open(&namespace.vault).await?;
        let callback = namespace.redirect_uri();
        let (kinds, runtime) = (namespace.kinds.clone(), namespace.runtimes.of(&row.id));
        off_thread(move || {
            let (connector, document) = (kinds.load(&from_json(&row.excerpt)?)?, row.document()?);
            let compiled = Compiled::new(&*connector, &document, &callback, &row.id, runtime)?;
            compiled.into_snapshot(row.identity(), &document, sealed, dependencies).map(Arc::new)
        })
        .await
    }
}

pub(crate) async fn names(db: &mut Db, project: &str) -> Result<Vec<String>> {
    let names = sqlx::query_scalar("SELECT name FROM connections WHERE project = $1 ORDER BY name");
    Ok(names.bind(project).fetch_all(db).await?)
}

pub(crate) async fn saved(db: &mut Db, project: &str) -> Result<Vec<Saved>> {
    let rows: Vec<(String, String, Option<String>, String, String)> = sqlx::query_as(
        "SELECT c.name, document, NULLIF(c.digest, connectors.digest), summary, basis
         FROM connections c JOIN connectors ON connectors.name = connector
         WHERE project = $1 ORDER BY c.name",
    )
    .bind(project)
    .fetch_all(db)
    .await?;
    let saved = rows.into_iter().map(|(name, document, earlier_digest, summary, excerpt)| {
        let (earlier_digest, discovered_tools) = match findings(&from_json(summary)?, &excerpt)? {
            Some(findings) => (None, findings.tools.unwrap_or_default()),
            None => (earlier_digest, Vec::new()),
        };
        Ok(Saved { name, document: from_json(document)?, earlier_digest, discovered_tools })
    });
    saved.collect()
}

/// What a connection has learnt from its service, if its connector is one that asks.
pub(super) fn findings(connector: &ConnectorSummary, excerpt: &str) -> Result<Option<Findings>> {
    if !connector.capabilities.discovers {
        return Ok(None);
    }
    Ok(from_json::<StoredConnector>(excerpt)?.read()?)
}

pub(super) async fn not_found(db: &mut Db, project: &str, name: &str) -> Result<Error> {
    check_project(db, project).await?;
    Ok(Error::NotFound(unknown("connection", name, names(db, project).await?)))
}
