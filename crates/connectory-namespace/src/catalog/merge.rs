//! Storing a source that has been read: which of its connectors are new, updates, or someone else's.

use std::collections::BTreeMap;

use super::entry::{self, Provenance};
use super::import::nothing_imported;
use super::source::Tier;
use super::{
    ConnectorKinds, ConnectorSummary, Failure, ImportOptions, ImportReport, Imported, Prepared,
    Updated, Warning, drop_unused_definitions, overlay, own,
};
use crate::audit::{Kind, Record};
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::from_json;
use crate::threads::off_thread;
use crate::{Result, connection};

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
