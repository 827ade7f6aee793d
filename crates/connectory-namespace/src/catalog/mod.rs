//! The connectors that a manager can choose from.
//!
//! Only a short summary of each is in memory, and only once someone has browsed. Definitions stay
//! compressed in the store until a connection is made from one.

mod built_in;
mod destinations;
mod download;
mod entry;
mod import;
mod inline;
mod inputs;
mod kinds;
mod merge;
pub(crate) mod overlay;
mod own;
mod packed;
pub mod source;

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_search::{CatalogIndex, ConnectorText};
use connectory_toolkit::{ActionSummary, AuthKind, AuthScheme, Capabilities, unknown};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(crate) use self::built_in::namesake;
pub use self::download::PUBLIC_CATALOG_URL;
pub use self::entry::Label;
pub(crate) use self::import::Prepared;
pub use self::import::{
    Failure, Import, ImportOptions, ImportProgress, ImportReport, Imported, Updated, Warning,
};
pub(crate) use self::inline::{Added, Unlisted, added, source_of};
pub use self::inputs::{ActionInputs, ConnectorOutline};
pub(crate) use self::kinds::formats::DefinitionFiles;
pub(crate) use self::kinds::native_names;
pub use self::kinds::{ConnectorKind, ConnectorKinds};
pub use self::overlay::OverlayChoice;
pub(crate) use self::own::{resolve, short_name};
use self::source::Tier;
use crate::store::changes::Change;
use crate::store::{Db, from_json};
use crate::{Error, Namespace, Person, Result, Role, connection};

const LONGEST_QUERY: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConnectorSummary {
    pub name: String,
    /// The project whose own connector this is. Its name is then `project:name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub title: String,
    pub description: String,
    pub publisher: String,
    pub tier: Tier,
    /// The kinds that the connector declares, the preferred one first.
    pub auth: Vec<AuthKind>,
    pub action_count: usize,
    pub runnable_count: usize,
    /// Absent when a manager must say where the service is.
    pub base_url: Option<String>,
    pub brand_color: Option<String>,
    pub has_icon: bool,
    /// The kind of work that it is for. Exactly the built-in connectors have one.
    pub category: Option<String>,
    pub registration: Option<AppRegistration>,
    #[serde(default)]
    pub capabilities: Capabilities,
}

/// Where a manager registers the OAuth client that a service wants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AppRegistration {
    /// An HTTPS page. Absent where each customer has their own.
    pub url: Option<String>,
    pub steps: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectorDetail {
    #[serde(flatten)]
    pub summary: ConnectorSummary,
    /// Where data goes with a connector of this tier.
    pub data_notice: String,
    pub schemes: Vec<AuthScheme>,
    /// Internal operations that list an argument's valid values. They can be selected as reads.
    #[schema(value_type = Vec<Object>)]
    pub lookups: Vec<ActionSummary>,
    /// The OpenAPI Overlay that is applied to each version of its definition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub overlay: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CatalogFilter {
    /// Words to search for. With them the best match comes first; without, the order is by name.
    pub q: Option<String>,
    pub tier: Option<Tier>,
    pub auth: Option<AuthKind>,
}

pub(crate) struct Catalog {
    connectors: Vec<Arc<ConnectorSummary>>,
    index: CatalogIndex,
}

/// A catalog entry, and which definition it has now.
pub(crate) struct Listed {
    pub(crate) summary: ConnectorSummary,
    pub(crate) digest: String,
}

impl Namespace {
    pub async fn connectors(
        &self,
        person: &Person,
        filter: &CatalogFilter,
    ) -> Result<Vec<Arc<ConnectorSummary>>> {
        let catalog = self.catalog.get_or_load(&(), || self.load_catalog()).await?;
        let positions = match filter.q.as_deref().map(str::trim) {
            None | Some("") => (0..catalog.connectors.len()).collect(),
            Some(words) if words.len() <= LONGEST_QUERY => catalog.index.search(words),
            Some(_) => {
                return Err(Error::in_field(
                    "q",
                    format!("Search for at most {LONGEST_QUERY} bytes."),
                ));
            }
        };
        let found = positions.into_iter().map(|position| &catalog.connectors[position]);
        Ok(found
            .filter(|connector| connector.is_visible_to(person))
            .filter(|connector| filter.tier.is_none_or(|tier| connector.tier == tier))
            .filter(|connector| filter.auth.is_none_or(|kind| connector.auth.contains(&kind)))
            .cloned()
            .collect())
    }

    pub async fn connector(&self, person: &Person, name: &str) -> Result<ConnectorDetail> {
        let mut db = self.store.reader().await?;
        let Listed { summary, digest } = own::visible(&mut db, person, name).await?;
        let (schemes, lookups): (String, String) = match built_in::with_digest(&digest) {
            Some(entry) => (entry.auth.clone(), entry.lookups.clone()),
            None => {
                sqlx::query_as("SELECT auth, lookups FROM definitions WHERE digest = $1")
                    .bind(digest)
                    .fetch_one(&mut *db)
                    .await?
            }
        };
        let data_notice = summary.tier.data_notice().to_owned();
        let (schemes, lookups) = (from_json(schemes)?, from_json(lookups)?);
        let overlay = overlay::of(&mut db, &summary.name).await?;
        Ok(ConnectorDetail { summary, data_notice, schemes, lookups, overlay })
    }

    pub async fn connector_actions(
        &self,
        person: &Person,
        name: &str,
    ) -> Result<Vec<ActionSummary>> {
        let mut db = self.store.reader().await?;
        let digest = own::visible(&mut db, person, name).await?.digest;
        actions(&mut db, &digest).await
    }

    /// A PNG.
    pub async fn connector_icon(&self, _: &Person, name: &str) -> Result<Vec<u8>> {
        sqlx::query_scalar("SELECT png FROM icons WHERE connector = $1")
            .bind(name)
            .fetch_optional(self.store.readers())
            .await?
            .ok_or_else(|| Error::NotFound("This connector has no icon.".into()))
    }

    /// Removing a definition that replaced a built-in connector brings the built-in one back.
    pub async fn remove_connector(&self, person: &Person, name: &str) -> Result<()> {
        let mut edit = self.edit(person).await?;
        let ConnectorSummary { name, project, .. } =
            &own::visible(edit.db(), person, name).await?.summary;
        match project {
            Some(project) => person.require(Role::Manager, project)?,
            None => person.require_admin()?,
        }
        if let Some((project, connection)) = connection::made_from(edit.db(), name).await? {
            return Err(Error::Conflict(format!(
                "The connection `{connection}` in `{project}` is made from `{name}`. Delete it first."
            )));
        }
        let removed = sqlx::query("DELETE FROM connectors WHERE name = $1 AND built_in = 0");
        if removed.bind(name).execute(edit.db()).await?.rows_affected() == 0 {
            return Err(Error::Conflict(format!("`{name}` is built in, and cannot be removed.")));
        }
        drop_unused_definitions(edit.db()).await?;
        edit.changed(Change::Catalog);
        edit.audit(project.as_deref().unwrap_or_default(), "connector.remove", name).await?;
        edit.commit().await
    }

    async fn load_catalog(&self) -> Result<Arc<Catalog>> {
        let mut summaries = summaries(&mut *self.store.reader().await?).await?;
        summaries.extend(built_in::beside(&summaries).await?);
        let mut connectors = Vec::from_iter(summaries.into_iter().map(Arc::new));
        connectors.sort_by(|a, b| a.name.cmp(&b.name));
        let index = CatalogIndex::new(connectors.iter().map(|connector| ConnectorText {
            name: connector.short_name(),
            title: &connector.title,
            publisher: &connector.publisher,
            description: &connector.description,
            is_preferred: connector.category.is_some(),
        }));
        Ok(Arc::new(Catalog { connectors, index }))
    }
}

async fn summaries(db: &mut Db) -> Result<Vec<ConnectorSummary>> {
    let rows = sqlx::query_scalar::<_, String>("SELECT summary FROM connectors");
    rows.fetch_all(db).await?.into_iter().map(from_json).collect()
}

pub(crate) async fn listed(db: &mut Db, name: &str) -> Result<Listed> {
    let row: Option<(String, String)> =
        sqlx::query_as("SELECT summary, digest FROM connectors WHERE name = $1")
            .bind(name)
            .fetch_optional(&mut *db)
            .await?;
    let Some((summary, digest)) = row else {
        return match built_in::named(name).await? {
            Some(entry) => {
                Ok(Listed { summary: entry.summary.clone(), digest: entry.digest.clone() })
            }
            None => Err(unknown_connector(db, name).await?),
        };
    };
    Ok(Listed { summary: from_json(summary)?, digest })
}

/// Suggests only the namespace's, which everyone may see.
pub(crate) async fn unknown_connector(db: &mut Db, name: &str) -> Result<Error> {
    let known = sqlx::query_scalar("SELECT name FROM connectors WHERE owner IS NULL");
    let mut known = BTreeSet::<String>::from_iter(known.fetch_all(db).await?);
    known.extend(source::built_in().iter().map(|connector| connector.name.to_owned()));
    Ok(Error::NotFound(unknown("connector", name, known)))
}

pub(crate) async fn actions(db: &mut Db, digest: &str) -> Result<Vec<ActionSummary>> {
    if let Some(entry) = built_in::with_digest(digest) {
        return from_json(entry.actions.unpacked());
    }
    let actions =
        sqlx::query_scalar::<_, String>("SELECT actions FROM definitions WHERE digest = $1");
    from_json(actions.bind(digest).fetch_one(db).await?)
}

pub(crate) async fn drop_unused_definitions(db: &mut Db) -> Result<()> {
    let unlisted = sqlx::query_scalar(
        "SELECT digest FROM definitions WHERE digest NOT IN (SELECT digest FROM connectors)",
    );
    let unlisted: Vec<String> = unlisted.fetch_all(&mut *db).await?;
    let in_use = connection::definitions_in_use(db).await?;
    for digest in unlisted.iter().filter(|digest| !in_use.contains(digest)) {
        let unused = sqlx::query("DELETE FROM definitions WHERE digest = $1").bind(digest);
        unused.execute(&mut *db).await?;
    }
    Ok(())
}
