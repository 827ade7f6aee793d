//! Fetching and reading a source's connectors for the catalog. One bad connector never stops the rest.

use std::collections::HashMap;

use bytes::Bytes;
use connectory_document::Overlay;
use futures_util::StreamExt;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;
use utoipa::ToSchema;

use super::download::Address;
use super::entry::Entry;
use super::kinds::formats;
use super::overlay::{self, OverlayChoice};
use super::{added, native_names, own};
use crate::catalog::source::{self, Found, Tier};
use crate::store::from_json;
use crate::threads::{cores, off_thread};
use crate::{Error, Namespace, Person, Result};

/// The definitions that are read at one time add up to this many KiB, or else one is read alone.
const KIB_AT_ONCE: u32 = 8 * 1024;

/// Imports take turns, since a small archive can unpack to more than any request may weigh.
static IMPORTING: Semaphore = Semaphore::const_new(1);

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
        let _turn = IMPORTING.acquire().await;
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
            futures_util::stream::iter(Vec::from_iter(reads)).buffer_unordered(cores() + 1);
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

pub(super) fn nothing_imported(failed: Vec<Failure>) -> Error {
    Error::invalid(Vec::from_iter(failed.into_iter().map(|it| it.reason)).join("\n"))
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
