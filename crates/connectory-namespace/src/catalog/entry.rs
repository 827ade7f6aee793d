//! A connector's rows in the store.

use std::sync::Arc;

use connectory_document::Overlay;
use connectory_toolkit::{Connector, StoredConnector, abridged};

use super::overlay::Overlaid;
use super::packed::{self, Packed};
use super::{AppRegistration, ConnectorSummary, built_in, inputs};
use crate::catalog::source::{self, Tier};
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
use crate::threads::off_thread;
use crate::vault::token;
use crate::{Error, Namespace, Result};

const LONGEST_DESCRIPTION: usize = 600;

/// A connector made ready to store, which takes far less memory than its parsed definition.
pub(super) struct Entry {
    pub(super) summary: ConnectorSummary,
    pub(super) digest: String,
    pub(super) source: Packed,
    pub(super) overlaid: Option<Overlaid>,
    pub(super) warnings: Vec<String>,
    pub(super) auth: String,
    pub(super) actions: Packed,
    pub(super) lookups: String,
    pub(super) outline: Packed,
    pub(super) icon: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    BuiltIn,
    Added,
}

/// What a connector says about itself.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub publisher: &'a str,
    pub tier: Tier,
}

impl Entry {
    pub(super) fn read(
        name: &str,
        mut loaded: source::Loaded,
        overlay: Option<&Overlay>,
    ) -> Result<Self, source::SourceError> {
        let overlaid = overlay.map(|overlay| Overlaid::new(overlay, &loaded.files.definition));
        overlay.map(|overlay| loaded.overlay(overlay)).transpose()?;
        Ok(Self { overlaid, ..Self::of_definition(name, loaded.define()?) })
    }

    pub(super) fn of_definition(name: &str, found: source::ParsedDefinition) -> Self {
        let about = found.about;
        let label = Label {
            name,
            title: if about.title.is_empty() { name } else { &about.title },
            description: &about.description,
            publisher: &about.publisher,
            tier: found.tier,
        };
        let mut entry = Self::new(&label, &*found.connector);
        entry.summary.base_url = about.base_url;
        entry.summary.brand_color = about.brand_color;
        entry.summary.registration =
            about.register_steps.map(|steps| AppRegistration { url: about.register_url, steps });
        entry.summary.has_icon = found.icon.is_some();
        Self { icon: found.icon, warnings: found.warnings, ..entry }
    }

    pub(super) fn new(label: &Label<'_>, connector: &dyn Connector) -> Self {
        let (schemes, actions) = (connector.auth(), connector.actions());
        let kinds: indexmap::IndexSet<_> = schemes.iter().map(|scheme| scheme.kind).collect();
        let source = to_json(&connector.stored());
        let publisher = if label.publisher.is_empty() { label.title } else { label.publisher };
        let summary = ConnectorSummary {
            name: label.name.to_owned(),
            project: None,
            title: label.title.to_owned(),
            description: abridged(label.description, LONGEST_DESCRIPTION),
            publisher: publisher.to_owned(),
            tier: label.tier,
            auth: kinds.into_iter().collect(),
            action_count: actions.len(),
            runnable_count: actions.iter().filter(|action| action.runnable).count(),
            base_url: None,
            brand_color: None,
            has_icon: false,
            category: None,
            registration: None,
            capabilities: connector.capabilities(),
        };
        Self {
            summary,
            digest: token::digest(&[&source]),
            source: Packed::new(source.as_bytes()),
            overlaid: None,
            warnings: Vec::new(),
            auth: to_json(&schemes),
            actions: Packed::json(&actions),
            lookups: to_json(&connector.lookups()),
            outline: Packed::new(inputs::outline(connector, &actions).as_bytes()),
            icon: None,
        }
    }
}

impl Edit<'_> {
    pub(super) async fn put_definition(&mut self, entry: &Entry) -> Result<()> {
        sqlx::query(
            "INSERT INTO definitions (digest, auth, actions, lookups, outline, source)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (digest) DO UPDATE SET auth = $2, actions = $3, lookups = $4, outline = $5",
        )
        .bind(&entry.digest)
        .bind(&entry.auth)
        .bind(entry.actions.text())
        .bind(&entry.lookups)
        .bind(entry.outline.text())
        .bind(entry.source.as_bytes())
        .execute(self.db())
        .await?;
        Ok(())
    }

    pub(super) async fn put_entry(&mut self, entry: &Entry, provenance: Provenance) -> Result<()> {
        let name = &entry.summary.name;
        self.put_definition(entry).await?;
        sqlx::query(
            "INSERT INTO connectors (name, digest, built_in, summary, owner)
             VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (name) DO UPDATE SET digest = $2, built_in = $3, summary = $4",
        )
        .bind(name)
        .bind(&entry.digest)
        .bind(i64::from(provenance == Provenance::BuiltIn))
        .bind(to_json(&entry.summary))
        .bind(entry.summary.project.as_deref())
        .execute(self.db())
        .await?;
        self.put_overlay(name, entry.overlaid.as_ref()).await?;
        if let Some(png) = &entry.icon {
            sqlx::query(
                "INSERT INTO icons (connector, png) VALUES ($1, $2)
                 ON CONFLICT (connector) DO UPDATE SET png = $2",
            )
            .bind(name)
            .bind(png)
            .execute(self.db())
            .await?;
        }
        self.changed(Change::Catalog);
        Ok(())
    }
}

impl Namespace {
    /// The whole of a stored connector, parsed.
    pub(crate) async fn definition(&self, db: &mut Db, digest: &str) -> Result<Arc<dyn Connector>> {
        let load = move || async move {
            let source = stored_source(db, digest).await?;
            let kinds = self.kinds.clone();
            off_thread(move || kinds.load(&decompress(&source)?)).await
        };
        self.definitions.get_or_load(&digest.to_owned(), load).await
    }
}

pub(super) async fn stored_source(db: &mut Db, digest: &str) -> Result<Vec<u8>> {
    if let Some(entry) = built_in::with_digest(digest) {
        return Ok(entry.source.as_bytes().to_vec());
    }
    let source = sqlx::query_scalar("SELECT source FROM definitions WHERE digest = $1");
    Ok(source.bind(digest).fetch_one(db).await?)
}

pub(super) fn decompress(compressed: &[u8]) -> Result<StoredConnector> {
    let source = packed::unpack(compressed)
        .map_err(|error| Error::Corrupt(format!("a stored definition is damaged: {error}")))?;
    from_json(source)
}
