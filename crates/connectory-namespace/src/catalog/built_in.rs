//! The connectors that ship in the binary, which make a fresh install useful offline.

use std::sync::Arc;

use super::entry::{Entry, Label, Provenance};
use crate::catalog::source::{self, Tier};
use crate::connector::{AZURE, Connector, REMOTE};
use crate::store::edit::Edit;
use crate::store::settings;
use crate::vault::token;
use crate::{Error, Namespace, Person, Result};

/// Which release's connectors the store has, so that most starts parse none of them.
const INSTALLED: &str = "built_in_connectors";

impl Namespace {
    pub(crate) async fn install_built_in_connectors(&self) -> Result<()> {
        let texts = source::built_in().iter().map(|connector| connector.text);
        let shipped = token::digest(&Vec::from_iter(texts.chain([env!("CARGO_PKG_VERSION")])));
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
        for entry in entries()? {
            if !added.contains(&entry.summary.name) {
                self.put_entry(&entry, Provenance::BuiltIn).await?;
            }
        }
        Ok(())
    }
}

fn entries() -> Result<Vec<Entry>> {
    let azure = Label {
        name: AZURE,
        title: "Azure",
        description: "Read-first inspection of an Azure estate: subscriptions, resources, metrics, \
                      the activity log and Log Analytics. It can also tag and restart, and cannot \
                      create or delete.",
        publisher: "Connectory",
        tier: Tier::FirstPartyExternal,
    };
    let remote = Label {
        name: REMOTE,
        title: "Remote MCP server",
        description: "Any MCP server with a Streamable HTTP endpoint. Its tools are selected, \
                      pinned, gated and audited like any others.",
        publisher: "The server's operator",
        tier: Tier::Custom,
    };
    let mut entries = vec![
        Entry::new(&azure, &Connector::Azure),
        Entry::new(&remote, &Connector::Remote(Arc::default())),
    ];
    for connector in source::built_in() {
        let found = connector.read().map_err(|error| Error::Corrupt(error.to_string()))?;
        entries.push(Entry::of_definition(connector.name, found));
    }
    Ok(entries)
}
