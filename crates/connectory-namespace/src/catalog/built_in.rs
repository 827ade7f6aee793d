//! The connectors that ship in the binary, which make a fresh install useful offline.
//!
//! A shipped definition is parsed when someone first looks at it, and is stored once a connection
//! or an OAuth app refers to it. So a start costs the same however many there are. Until then, the
//! catalog's lookups find it here after they have missed in the store.

use std::sync::LazyLock;

use tokio::sync::OnceCell;

use super::entry::{Entry, Provenance};
use super::source::{self, BuiltIn, Tier};
use super::{ConnectorSummary, actions};
use crate::store::edit::Edit;
use crate::store::{Db, settings};
use crate::threads::off_thread;
use crate::vault::token;
use crate::{Error, Namespace, Person, Result};

/// Which release's connectors the store has, so that most starts write none of them.
const INSTALLED: &str = "built_in_connectors";
const NATIVE_CATEGORY: &str = "Servers and databases";

/// A definition under one of its two names.
struct Shipped {
    name: String,
    file: &'static BuiltIn,
    entry: OnceCell<Entry>,
}

static SHIPPED: LazyLock<Vec<Shipped>> = LazyLock::new(|| {
    let named = |file| move |name| Shipped { name, file, entry: OnceCell::new() };
    let both = |file: &'static BuiltIn| [file.name.to_owned(), file.second_name()].map(named(file));
    source::built_in().iter().flat_map(both).collect()
});

impl Shipped {
    async fn entry(&'static self) -> Result<&'static Entry> {
        let read = || {
            let found = self.file.read().map_err(|error| Error::Corrupt(error.to_string()))?;
            let category = found.about.category.clone();
            let mut entry = Entry::of_definition(&self.name, found);
            entry.summary.category = category;
            Ok(entry)
        };
        self.entry.get_or_try_init(|| off_thread(read)).await
    }
}

pub(super) async fn named(name: &str) -> Result<Option<&'static Entry>> {
    match SHIPPED.iter().find(|shipped| shipped.name == name) {
        Some(shipped) => shipped.entry().await.map(Some),
        None => Ok(None),
    }
}

/// A digest comes from the store or from [`named`], so only those already parsed can have it.
pub(super) fn with_digest(digest: &str) -> Option<&'static Entry> {
    let mut parsed = SHIPPED.iter().filter_map(|shipped| shipped.entry.get());
    parsed.find(|entry| entry.digest == digest)
}

/// Those that `stored` lacks. Where an added connector holds one's name, it has its second name.
pub(super) async fn beside(stored: &[ConnectorSummary]) -> Result<Vec<ConnectorSummary>> {
    let find = |name: &str| stored.iter().find(|summary| summary.name == name);
    let mut summaries = Vec::new();
    for file in source::built_in() {
        let is_displaced = find(file.name).is_some_and(|holder| holder.category.is_none());
        let name = if is_displaced { file.second_name() } else { file.name.to_owned() };
        if find(&name).is_none() {
            summaries.extend(named(&name).await?.map(|entry| entry.summary.clone()));
        }
    }
    Ok(summaries)
}

/// The imported connector that would have the name `connector`, were that not a built-in one's,
/// if it offers every action that is `wanted`.
pub(crate) async fn namesake(
    db: &mut Db,
    connector: &str,
    wanted: &[&str],
) -> Result<Option<String>> {
    if wanted.is_empty() || !source::is_reserved(connector) {
        return Ok(None);
    }
    for name in Tier::ALL.map(|tier| format!("{connector}-{tier}")) {
        let digest =
            sqlx::query_scalar::<_, String>("SELECT digest FROM connectors WHERE name = $1");
        let Some(digest) = digest.bind(&name).fetch_optional(&mut *db).await? else { continue };
        let offered = actions(db, &digest).await?;
        if wanted.iter().all(|wanted| offered.iter().any(|action| action.name == *wanted)) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

impl Namespace {
    /// Stores the native connectors, and brings the stored built-in ones up to this release.
    pub(crate) async fn install_built_in_connectors(&self) -> Result<()> {
        let natives = self.kinds.natives().map(|(label, _)| label.name);
        let release = [env!("BUILT_IN_DIGEST"), env!("CARGO_PKG_VERSION")];
        let shipped = token::digest(&Vec::from_iter(natives.chain(release)));
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        if settings::read::<String>(edit.db(), INSTALLED).await?.as_ref() == Some(&shipped) {
            return Ok(());
        }
        let rows: Vec<(String, i64)> =
            sqlx::query_as("SELECT name, built_in FROM connectors").fetch_all(edit.db()).await?;
        for (label, connector) in self.kinds.natives() {
            if !rows.contains(&(label.name.to_owned(), 0)) {
                let mut entry = Entry::new(&label, &*connector?);
                entry.summary.category = Some(NATIVE_CATEGORY.to_owned());
                edit.put_entry(&entry, Provenance::BuiltIn).await?;
            }
        }
        for (name, _) in rows.iter().filter(|(_, built_in)| *built_in == 1) {
            if let Some(entry) = named(name).await? {
                edit.put_entry(entry, Provenance::BuiltIn).await?;
            }
        }
        settings::write(edit.db(), INSTALLED, &shipped).await?;
        edit.commit().await
    }
}

impl Edit<'_> {
    /// Gives a built-in connector the row that another is about to refer to.
    pub(crate) async fn store_built_in(&mut self, name: &str) -> Result<()> {
        let row = sqlx::query("SELECT 1 FROM connectors WHERE name = $1").bind(name);
        if row.fetch_optional(self.db()).await?.is_none()
            && let Some(entry) = named(name).await?
        {
            self.put_entry(entry, Provenance::BuiltIn).await?;
        }
        Ok(())
    }
}
