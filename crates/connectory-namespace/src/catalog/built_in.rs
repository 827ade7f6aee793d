//! The connectors that ship in the binary, which make a fresh install useful offline.

use super::entry::{Entry, Provenance};
use super::{ConnectorKinds, source};
use crate::store::edit::Edit;
use crate::store::settings;
use crate::vault::token;
use crate::{Error, Namespace, Person, Result};

/// Which release's connectors the store has, so that most starts parse none of them.
const INSTALLED: &str = "built_in_connectors";

impl Namespace {
    pub(crate) async fn install_built_in_connectors(&self) -> Result<()> {
        let texts = source::built_in().iter().map(|connector| connector.text);
        let natives = self.kinds.natives().map(|(label, _)| label.name);
        let shipped =
            token::digest(&Vec::from_iter(texts.chain(natives).chain([env!("CARGO_PKG_VERSION")])));
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        if settings::read::<String>(edit.db(), INSTALLED).await?.as_ref() == Some(&shipped) {
            return Ok(());
        }
        edit.install_built_in_connectors().await?;
        settings::write(edit.db(), INSTALLED, &shipped).await?;
        edit.commit().await
    }
}

impl Edit<'_> {
    /// Leaves alone a definition that an admin has put under the same name.
    pub(super) async fn install_built_in_connectors(&mut self) -> Result<()> {
        let added: Vec<String> =
            sqlx::query_scalar("SELECT name FROM connectors WHERE built_in = 0")
                .fetch_all(self.db())
                .await?;
        for entry in entries(&self.namespace.kinds)? {
            if !added.contains(&entry.summary.name) {
                self.put_entry(&entry, Provenance::BuiltIn).await?;
            }
        }
        Ok(())
    }
}

fn entries(kinds: &ConnectorKinds) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (label, connector) in kinds.natives() {
        entries.push(Entry::new(&label, &*connector?));
    }
    for connector in source::built_in() {
        let found = connector.read().map_err(|error| Error::Corrupt(error.to_string()))?;
        entries.push(Entry::of_definition(connector.name, found));
    }
    Ok(entries)
}
