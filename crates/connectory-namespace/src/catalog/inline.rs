//! Definitions that travel inside a configuration, since the files that they came from may be gone.

use super::entry::{self, Entry};
use super::import::{ImportOptions, Prepared, check_chosen_name};
use super::kinds::formats;
use super::{ConnectorSummary, DefinitionFiles, OverlayChoice};
use crate::catalog::source::{Loaded, SourceError, Tier};
use crate::store::edit::Edit;
use crate::store::{Db, from_json};
use crate::threads::off_thread;
use crate::{Error, Result};

/// A definition that is ready to be stored for a connection, with no place in the catalog.
pub(crate) struct Unlisted(Entry);

/// A connector that is not built in.
pub(crate) struct Added {
    pub(crate) summary: ConnectorSummary,
    pub(crate) digest: String,
}

impl Prepared {
    pub(crate) async fn inline(
        name: String,
        source: DefinitionFiles,
        tier: Tier,
        icon: Option<Vec<u8>>,
        overlay: OverlayChoice,
    ) -> Result<Self> {
        check_chosen_name(&name)?;
        let options = ImportOptions {
            name: Some(name.clone()),
            tier: Some(tier),
            project: None,
            overlay: overlay.clone(),
        };
        let entry = off_thread(move || read(&name, source, tier, icon, &overlay)).await?;
        Ok(Self { entries: vec![entry], failed: Vec::new(), options })
    }
}

impl Unlisted {
    pub(crate) async fn new(source: DefinitionFiles) -> Result<Self> {
        off_thread(move || read("", source, Tier::Custom, None, &OverlayChoice::Remove))
            .await
            .map(Self)
    }
}

impl Edit<'_> {
    /// Gives its digest. It stays in the store only for as long as a connection is made from it.
    pub(crate) async fn put_unlisted(&mut self, Unlisted(entry): &Unlisted) -> Result<String> {
        self.put_definition(entry).await?;
        Ok(entry.digest.clone())
    }
}

pub(crate) async fn added(db: &mut Db) -> Result<Vec<Added>> {
    let rows: Vec<(String, String)> =
        sqlx::query_as("SELECT summary, digest FROM connectors WHERE built_in = 0 ORDER BY name")
            .fetch_all(db)
            .await?;
    rows.into_iter().map(|(it, digest)| Ok(Added { summary: from_json(it)?, digest })).collect()
}

/// `None` for a native connector.
pub(crate) async fn source_of(db: &mut Db, digest: &str) -> Result<Option<DefinitionFiles>> {
    let stored = entry::stored_source(db, digest).await?;
    off_thread(move || formats::files_of(&entry::decompress(&stored)?)).await
}

fn read(
    name: &str,
    files: DefinitionFiles,
    tier: Tier,
    icon: Option<Vec<u8>>,
    overlay: &OverlayChoice,
) -> Result<Entry> {
    let overlay = if let OverlayChoice::Set(overlay) = overlay { Some(overlay) } else { None };
    Entry::read(name, Loaded::new(String::new(), files, tier, icon), overlay).map_err(|error| {
        match error {
            SourceError::Definition { cause, .. } => Error::in_field("definition", cause),
            other => Error::in_field("definition", other),
        }
    })
}
