//! A project's own connectors, which its managers add and no other project sees.
//!
//! One is named `project:name`, which no connector of the namespace can be. So it never takes
//! another's OAuth app or connections, and a consent page shows whose it is.

use super::entry::Entry;
use super::source::{MAX_SOURCE_BYTES, Tier, is_packed, is_reserved};
use super::{ConnectorSummary, ImportOptions, Listed, Prepared, listed, unknown_connector};
use crate::identity::{check_project, permitted_tiers};
use crate::store::Db;
use crate::{Error, Person, Result, Role};

const LARGEST_DEFINITION: usize = 16 << 20;
const MOST_CONNECTORS: i64 = 100;

impl ImportOptions {
    /// Checks that `person` may import so, and gives the size that their source may have.
    pub fn admit(&self, person: &Person) -> Result<usize> {
        match &self.project {
            Some(project) => person.require(Role::Manager, project)?,
            None => person.require_admin().map_err(|_| {
                let message = "Only an admin adds to the namespace's catalog. A manager can add a \
                               definition to their project, by naming it.";
                Error::Forbidden(message.into())
            })?,
        }
        Ok(self.largest_source())
    }

    pub(super) fn largest_source(&self) -> usize {
        match self.project {
            Some(_) => LARGEST_DEFINITION,
            None => usize::try_from(MAX_SOURCE_BYTES).unwrap_or(usize::MAX),
        }
    }

    /// Refuses an archive before it is unpacked, which can take a thousand times its size.
    pub(super) fn check_source(&self, bytes: &[u8]) -> Result<()> {
        if self.project.is_some() && (is_packed(bytes) || bytes.len() > LARGEST_DEFINITION) {
            return Err(Error::invalid(format!(
                "A project's connector is one definition of at most {} MiB, and not a folder or an \
                 archive.",
                LARGEST_DEFINITION >> 20
            )));
        }
        Ok(())
    }
}

impl Prepared {
    /// Makes it a project's own. Nothing in a definition can then say who published it.
    pub(crate) fn owned_by(mut self, project: &str) -> Result<Self> {
        if self.options.tier.is_some_and(|tier| tier != Tier::Custom) {
            return Err(Error::in_field("tier", "A project's connector has the tier `custom`."));
        }
        for Entry { summary, icon, .. } in &mut self.entries {
            *icon = None;
            *summary = ConnectorSummary {
                name: full_name(Some(project), &summary.name),
                project: Some(project.to_owned()),
                publisher: format!("The project {project}"),
                tier: Tier::Custom,
                brand_color: None,
                has_icon: false,
                ..summary.clone()
            };
        }
        Ok(self)
    }
}

impl ConnectorSummary {
    /// As its own project may write it.
    pub fn short_name(&self) -> &str {
        short_name(&self.name)
    }

    pub(super) fn is_visible_to(&self, person: &Person) -> bool {
        self.project.as_ref().is_none_or(|project| person.has(Role::Member, project))
    }
}

pub(super) fn full_name(project: Option<&str>, name: &str) -> String {
    project.map_or_else(|| name.to_owned(), |project| format!("{project}:{name}"))
}

pub(crate) fn short_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Whether a connector that is new to the catalog may join its project's.
pub(super) async fn check_addition(db: &mut Db, new: &ConnectorSummary) -> Result<()> {
    let Some(project) = &new.project else { return Ok(()) };
    check_project(db, project).await?;
    if !permitted_tiers(db, project).await?.contains(&Tier::Custom) {
        return Err(Error::Forbidden(format!(
            "The project `{project}` may not use connectors of the tier `custom`, which its own have."
        )));
    }
    let name = new.short_name();
    if is_reserved(name) || exists(db, name).await? {
        let message = format!("The catalog already has a connector `{name}`. Choose another name.");
        return Err(Error::in_field("name", message));
    }
    let count = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM connectors WHERE owner = $1");
    if count.bind(project).fetch_one(db).await? >= MOST_CONNECTORS {
        let message = format!("A project has at most {MOST_CONNECTORS} connectors of its own.");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// The full name of the connector that a document of `project` means. Its own come first, so that
/// one which an admin adds later cannot take its connections.
pub(crate) async fn resolve(db: &mut Db, project: &str, name: &str) -> Result<String> {
    let own = format!("{project}:{}", name.strip_prefix(&format!("{project}:")).unwrap_or(name));
    if exists(db, &own).await? {
        Ok(own)
    } else if name.contains(':') {
        Err(unknown_connector(db, name).await?)
    } else {
        Ok(name.to_owned())
    }
}

/// By its full name, or by its short one where that leaves no doubt.
pub(super) async fn visible(db: &mut Db, person: &Person, name: &str) -> Result<Listed> {
    let candidates: Vec<(String, Option<String>)> = sqlx::query_as(
        "SELECT name, owner FROM connectors WHERE name = $1 OR name = owner || ':' || $1",
    )
    .bind(name)
    .fetch_all(&mut *db)
    .await?;
    let seen = candidates.into_iter().filter_map(|(full, project)| {
        project.is_none_or(|project| person.has(Role::Member, &project)).then_some(full)
    });
    match Vec::from_iter(seen).as_slice() {
        // A built-in connector has no row until it is used.
        [] if is_reserved(name) => listed(db, name).await,
        [] => Err(unknown_connector(db, name).await?),
        [only] => listed(db, only).await,
        several if several.iter().any(|full| full == name) => listed(db, name).await,
        several => Err(Error::NotFound(format!("Say which: `{}`.", several.join("`, `")))),
    }
}

async fn exists(db: &mut Db, name: &str) -> Result<bool> {
    let found = sqlx::query("SELECT name FROM connectors WHERE name = $1").bind(name);
    Ok(found.fetch_optional(db).await?.is_some())
}
