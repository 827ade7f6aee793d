//! The kinds of connector. This is the only module that names one; the rest ask the trait.

pub(crate) mod formats;

use std::sync::Arc;

use connectory_azure::Azure;
use connectory_graphql::Service;
use connectory_openapi::Definition;
use connectory_remote::Remote;
use connectory_sql::Sql;
use connectory_toolkit::{Connector, ConnectorError, Findings, StoredConnector};

use super::Label;
use super::source::Tier;
use crate::{Error, Result};

/// How one kind of connector is brought back from the store.
#[derive(Clone, Copy)]
pub struct ConnectorKind {
    /// The [`StoredConnector::kind`] that it loads.
    pub name: &'static str,
    pub load: fn(&StoredConnector) -> Result<Arc<dyn Connector>, ConnectorError>,
    /// The catalog entry of a kind that needs no definition. It is loaded without content.
    pub native: Option<Label<'static>>,
}

/// They tell our own store from any other database, whatever address it is reached at.
const STORE_TABLES: [&str; 2] = ["audit_head", "data_keys"];

const KINDS: &[ConnectorKind] = &[
    ConnectorKind {
        name: Definition::KIND,
        load: |stored| {
            Ok(Arc::new(Definition::new(stored.read()?).map_err(ConnectorError::invalid)?))
        },
        native: None,
    },
    ConnectorKind {
        name: Service::KIND,
        load: |stored| Ok(Arc::new(Service::new(stored.read()?).map_err(ConnectorError::invalid)?)),
        native: None,
    },
    ConnectorKind {
        name: Azure::KIND,
        load: |_| Ok(Arc::new(Azure)),
        native: Some(Label {
            name: "azure",
            title: "Azure",
            description: "Read-first inspection of an Azure estate: subscriptions, resources, \
                          metrics, the activity log and Log Analytics. It can also tag and \
                          restart, and cannot create or delete.",
            publisher: "Connectory",
            tier: Tier::FirstPartyExternal,
        }),
    },
    ConnectorKind {
        name: Remote::KIND,
        load: |stored| {
            Ok(Arc::new(Remote::new(stored.read::<Option<Findings>>()?.unwrap_or_default())))
        },
        native: Some(Label {
            name: "mcp",
            title: "Remote MCP server",
            description: "Any MCP server with a Streamable HTTP endpoint. Its tools are selected, \
                          pinned, gated and audited like any others.",
            publisher: "The server's operator",
            tier: Tier::Custom,
        }),
    },
    ConnectorKind {
        name: "postgres",
        load: |_| Ok(Arc::new(Sql::POSTGRES.refusing(&STORE_TABLES))),
        native: Some(Label {
            name: "postgres",
            title: "PostgreSQL",
            description: "Query a PostgreSQL database with SQL. A read cannot change anything, \
                          a change waits for a person, and your own statements become tools.",
            publisher: "Connectory",
            tier: Tier::FirstPartyExternal,
        }),
    },
    ConnectorKind {
        name: "mysql",
        load: |_| Ok(Arc::new(Sql::MYSQL)),
        native: Some(Label {
            name: "mysql",
            title: "MySQL and MariaDB",
            description: "Query a MySQL or MariaDB database with SQL. A read cannot change anything, \
                          a change waits for a person, and your own statements become tools.",
            publisher: "Connectory",
            tier: Tier::FirstPartyExternal,
        }),
    },
];

/// The kinds that one namespace knows. By default they are those that ship in the binary.
#[derive(Clone)]
pub struct ConnectorKinds(Arc<[ConnectorKind]>);

impl Default for ConnectorKinds {
    fn default() -> Self {
        Self(KINDS.into())
    }
}

impl ConnectorKinds {
    #[must_use]
    pub fn with(self, kind: ConnectorKind) -> Self {
        Self(self.0.iter().copied().chain([kind]).collect())
    }

    pub(crate) fn load(&self, stored: &StoredConnector) -> Result<Arc<dyn Connector>> {
        let kind = self.0.iter().find(|kind| kind.name == stored.kind);
        let unknown = || Error::Corrupt(format!("no connector is of the kind `{}`", stored.kind));
        (kind.ok_or_else(unknown)?.load)(stored).map_err(|error| Error::Corrupt(error.to_string()))
    }

    /// The connectors that are code rather than definitions.
    pub(crate) fn natives(
        &self,
    ) -> impl Iterator<Item = (Label<'static>, Result<Arc<dyn Connector>>)> {
        let native = |kind: &ConnectorKind| {
            Some((kind.native?, self.load(&StoredConnector::bare(kind.name))))
        };
        self.0.iter().filter_map(native)
    }

    /// Whether the catalog's `connector` has to ask its service what it offers.
    pub(crate) fn discovers(&self, connector: &str) -> bool {
        self.natives().any(|(label, loaded)| {
            label.name == connector && loaded.is_ok_and(|it| it.capabilities().discovers)
        })
    }
}

/// The catalog's names for the native connectors that ship in the binary.
pub(crate) fn native_names() -> impl Iterator<Item = &'static str> {
    KINDS.iter().filter_map(|kind| Some(kind.native?.name))
}
