//! Adding a source's connectors to the catalog. One bad connector never stops the rest.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZero;

use bytes::Bytes;
use connectory_document::Overlay;
use futures_util::StreamExt;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;
use utoipa::ToSchema;

use super::download::Address;
use super::entry::{self, Entry, Provenance};
use super::kinds::formats;
use super::overlay::{self, OverlayChoice};
use super::{ConnectorKinds, ConnectorSummary, added, drop_unused_definitions, native_names, own};
use crate::audit::{Kind, Record};
use crate::catalog::source::{self, Found, Tier};
use crate::namespace::off_thread;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::from_json;
use crate::{Error, Namespace, Person, Result, connection};

/// The definitions that are read at one time add up to this many KiB, or else one is read alone.
const KIB_AT_ONCE: u32 = 8 * 1024;

pub enum Import {
    /// A definition or an archive.
    File { name: String, bytes: Bytes },
    Url {
        url: String,
        /// `Name: value`, for a URL that needs a credential.
        header: Option<SecretString>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The connector's name, for a source that holds only one.
    pub name: Option<String>,
    /// In place of the tier that the source implies.
    pub tier: Option<Tier>,
    pub overlay: OverlayChoice,
    /// Adds it to this project alone, which its managers may do.
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportProgress {
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    pub added: Vec<Imported>,
    pub updated: Vec<Updated>,
    pub unchanged: Vec<String>,
    pub failed: Vec<Failure>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
}

/// A fault in a connector that is in the catalog all the same.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub name: String,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub name: String,
    pub action_count: usize,
    pub runnable_count: usize,
}

/// Existing connections keep their tools until a manager accepts the update.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Updated {
    pub name: String,
    pub added_actions: Vec<String>,
    pub removed_actions: Vec<String>,
    pub changed_actions: Vec<String>,
    /// Each as `project/name`, the connections that keep an earlier definition.
    #[serde(default)]
    pub waiting_connections: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub name: String,
    pub reason: String,
}

/// A source that has been read, and not yet stored.
pub(crate) struct Prepared {
    pub(super) entries: Vec<Entry>,
    pub(crate) failed: Vec<Failure>,
    /// What the admin has said outright, and may therefore replace a connector with.
    pub(super) options: ImportOptions,
}

impl Namespace {
    /// Fails only if the source holds no connector that can be added.
    pub async fn import(
        &self,
        person: &Person,
        import: Import,
        options: &ImportOptions,
        progress: impl Fn(ImportProgress) + Send + Sync,
    ) -> Result<ImportReport> {
        options.admit(person)?;
        let prepared = self.prepare_import(import, options, progress).await?;
        let mut edit = self.edit(person).await?;
        let report = edit.store_import(prepared).await?;
        edit.commit().await?;
        Ok(report)
    }

    pub(crate) async fn prepare_import(
        &self,
        import: Import,
        options: &ImportOptions,
        progress: impl Fn(ImportProgress) + Send + Sync,
    ) -> Result<Prepared> {
        let ((file_name, bytes), location) = match import {
            Import::File { name, bytes } => ((name, bytes), None),
            Import::Url { url, header } => {
                let address = Address::new(&url, header.as_ref().map(ExposeSecret::expose_secret))?;
                (self.download(&address, options.largest_source()).await?, Some(address.url))
            }
        };
        options.check_source(&bytes)?;
        // A tier that is given outright may take a name from another.
        let catalog = if options.tier.is_some() || options.project.is_some() {
            HashMap::new()
        } else {
            self.tiers_by_name().await?
        };
        let found = off_thread(move || source::find(&file_name, bytes, &catalog)).await;
        let mut found = found.map_err(|error| Error::invalid(error.to_string()))?;
        if let Some(name) = &options.name {
            rename(&mut found, name)?;
        }

        let (total, tier) = (found.len(), options.tier);
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let overlays = self.overlays_for(&found, options).await?;
        let room = &Semaphore::new(KIB_AT_ONCE as usize);
        let reads = found.into_iter().zip(overlays).map(|(found, overlay)| {
            let weight = u32::try_from(found.size() / 1024).unwrap_or(u32::MAX).min(KIB_AT_ONCE);
            let location = location.clone().filter(|_| found.is_alone());
            async move {
                let _held = room.acquire_many(weight).await;
                off_thread(move || read(found, tier, location.as_ref(), overlay.as_ref())).await
            }
        });
        let mut reads =
            futures_util::stream::iter(Vec::from_iter(reads)).buffer_unordered(cores + 1);
        let mut prepared =
            Prepared { entries: Vec::new(), failed: Vec::new(), options: options.clone() };
        while let Some(outcome) = reads.next().await {
            match outcome {
                Ok(entry) => prepared.entries.push(entry),
                Err(failure) => prepared.failed.push(failure),
            }
            progress(ImportProgress {
                done: prepared.entries.len() + prepared.failed.len(),
                total,
            });
        }
        prepared.entries.sort_by(|a, b| a.summary.name.cmp(&b.summary.name));
        prepared.failed.sort_by(|a, b| a.name.cmp(&b.name));
        if prepared.entries.is_empty() {
            return Err(nothing_imported(prepared.failed));
        }
        match &options.project {
            Some(project) => prepared.owned_by(project),
            None => Ok(prepared),
        }
    }

    /// The overlay, if any, for each of `found` in turn.
    async fn overlays_for(
        &self,
        found: &[Found],
        options: &ImportOptions,
    ) -> Result<Vec<Option<Overlay>>> {
        match (&options.overlay, found) {
            (OverlayChoice::Set(overlay), [_]) => Ok(vec![Some(overlay.clone())]),
            (OverlayChoice::Set(_), many) => Err(Error::in_field(
                "overlay",
                format!("An overlay is for one connector, and this source holds {}.", many.len()),
            )),
            (OverlayChoice::Remove, _) => Ok(vec![None; found.len()]),
            (OverlayChoice::Keep, _) => {
                let kept = overlay::all(&mut *self.store.reader().await?).await?;
                let name = |it: &Found| own::full_name(options.project.as_deref(), &it.name);
                found.iter().map(|it| kept.get(&name(it)).map(from_json).transpose()).collect()
            }
        }
    }

    async fn tiers_by_name(&self) -> Result<HashMap<String, Tier>> {
        let added = added(&mut *self.store.reader().await?).await?;
        Ok(added.into_iter().map(|it| (it.summary.name, it.summary.tier)).collect())
    }
}

impl Edit<'_> {
    pub(crate) async fn store_import(&mut self, prepared: Prepared) -> Result<ImportReport> {
        let rows: Vec<(String, String, String)> =
            sqlx::query_as("SELECT name, digest, summary FROM connectors")
                .fetch_all(self.db())
                .await?;
        let known: BTreeMap<_, _> =
            rows.into_iter().map(|(name, digest, summary)| (name, (digest, summary))).collect();

        let project =
            prepared.entries.first().and_then(|it| it.summary.project.clone()).unwrap_or_default();
        let mut report = ImportReport { failed: prepared.failed, ..ImportReport::default() };
        let overlays = overlay::all(self.db()).await?;
        for entry in prepared.entries {
            let ConnectorSummary { name, action_count, runnable_count, .. } = entry.summary.clone();
            let warning =
                |message: &String| Warning { name: name.clone(), message: message.clone() };
            report.warnings.extend(entry.warnings.iter().map(warning));
            let Some((digest, summary)) = known.get(&name) else {
                own::check_addition(self.db(), &entry.summary).await?;
                self.put_entry(&entry, Provenance::Added).await?;
                report.added.push(Imported { name, action_count, runnable_count });
                continue;
            };
            let present: ConnectorSummary = from_json(summary)?;
            let has_same_overlay =
                overlays.get(&name) == entry.overlaid.as_ref().map(|it| &it.overlay);
            if *digest == entry.digest && entry.summary == present && has_same_overlay {
                report.unchanged.push(name);
                continue;
            }
            let old = entry::stored_source(self.db(), digest).await?;
            let (new, kinds) = (entry.source.clone(), self.namespace.kinds.clone());
            let updated = off_thread(move || compare(&kinds, name, &old, new.as_bytes())).await?;
            match check_is_update(&present, &entry.summary, &updated, &prepared.options) {
                Ok(()) => {
                    self.put_entry(&entry, Provenance::Added).await?;
                    let waiting = connection::outdated(self.db(), &updated.name, &entry.digest);
                    report.updated.push(Updated { waiting_connections: waiting.await?, ..updated });
                }
                Err(failure) => report.failed.push(failure),
            }
        }
        if report.added.is_empty() && report.updated.is_empty() && report.unchanged.is_empty() {
            return Err(nothing_imported(report.failed));
        }

        if !report.updated.is_empty() {
            drop_unused_definitions(self.db()).await?;
            // A connection's publisher and tier are the catalog's present ones.
            self.changed(Change::Everything);
        }
        let added = report.added.iter().map(|it| ("connector.add", &it.name));
        let updated = report.updated.iter().map(|it| ("connector.update", &it.name));
        let records: Vec<_> = added
            .chain(updated)
            .map(|(action, name)| {
                Record::new(self.author, Kind::Change, &*project, action, name.as_str())
            })
            .collect();
        crate::audit::insert_all(self.db(), &records).await?;
        Ok(report)
    }
}

fn nothing_imported(failed: Vec<Failure>) -> Error {
    Error::invalid(Vec::from_iter(failed.into_iter().map(|it| it.reason)).join("\n"))
}

/// A name that comes from a title or a folder can be another connector's by chance, and that one's
/// connections would take the newcomer's tier and publisher.
fn check_is_update(
    old: &ConnectorSummary,
    new: &ConnectorSummary,
    changes: &Updated,
    options: &ImportOptions,
) -> Result<(), Failure> {
    // The title stands in for a publisher that is not named.
    let names_publisher = |it: &ConnectorSummary| it.publisher != it.title;
    let is_anothers =
        old.publisher != new.publisher && names_publisher(old) && names_publisher(new);
    let lost = changes.removed_actions.len();
    let loses_all = lost > 0 && lost == old.action_count;
    // Someone looks after a tier's folder, so a name in it stays one connector's through most edits.
    let is_curated = options.tier.is_none() && new.tier != Tier::Custom;
    let difference = if options.name.is_some() {
        return Ok(());
    } else if old.tier.unrefined() != new.tier.unrefined() && options.tier.is_none() {
        format!("whose tier is `{}` and not `{}`", old.tier, new.tier)
    } else if is_anothers && (loses_all || (lost > 0 && !is_curated)) {
        format!("whose publisher is {} and not {}", old.publisher, new.publisher)
    } else if loses_all && !is_curated {
        "which has none of this one's actions".to_owned()
    } else {
        return Ok(());
    };
    let name = old.short_name().to_owned();
    let reason = format!(
        "The catalog already has a connector `{name}`, {difference}. Add this one alone, with \
         a name: another name keeps both, and `{name}` replaces that one."
    );
    Err(Failure { name, reason })
}

pub(super) fn check_chosen_name(name: &str) -> Result<()> {
    if native_names().any(|native| native == name) {
        return Err(Error::in_field("name", format!("`{name}` is a native connector's name.")));
    }
    source::check_name(name).map_err(|error| Error::in_field("name", error))
}

fn rename(found: &mut [Found], name: &str) -> Result<()> {
    check_chosen_name(name)?;
    match found {
        [only] => {
            name.clone_into(&mut only.name);
            Ok(())
        }
        many => Err(Error::in_field(
            "name",
            format!("A name is for one connector, and this source holds {}.", many.len()),
        )),
    }
}

/// `location` is the URL that the definition itself was at.
fn read(
    found: Found,
    tier: Option<Tier>,
    location: Option<&Url>,
    overlay: Option<&Overlay>,
) -> Result<Entry, Failure> {
    let name = found.name.clone();
    let entry = found.load().and_then(|mut loaded| {
        loaded.tier = tier.unwrap_or(loaded.tier);
        location.inspect(|url| formats::resolve_servers(&mut loaded.files.definition, url));
        Entry::read(&name, loaded, overlay)
    });
    entry.map_err(|error| Failure { name, reason: error.to_string() })
}

fn compare(kinds: &ConnectorKinds, name: String, old: &[u8], new: &[u8]) -> Result<Updated> {
    let (old, new) = (fingerprints(kinds, old)?, fingerprints(kinds, new)?);
    let mut updated = Updated { name, ..Updated::default() };
    for (action, fingerprint) in &new {
        match old.get(action) {
            None => updated.added_actions.push(action.clone()),
            Some(before) if before != fingerprint => updated.changed_actions.push(action.clone()),
            Some(_) => {}
        }
    }
    updated.removed_actions = old.into_keys().filter(|action| !new.contains_key(action)).collect();
    Ok(updated)
}

fn fingerprints(kinds: &ConnectorKinds, source: &[u8]) -> Result<BTreeMap<String, Option<String>>> {
    let connector = kinds.load(&entry::decompress(source)?)?;
    let names = connector.actions().into_iter().map(|action| action.name);
    Ok(names.map(|name| (name.clone(), connector.fingerprint(&name))).collect())
}
