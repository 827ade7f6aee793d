//! A toolbox's rows in the store.

use std::collections::BTreeSet;

use connectory_toolkit::unknown;

use super::{Draft, ToolboxVersion};
use crate::connection::ConnectionRef;
use crate::identity::check_project;
use crate::store::clock;
use crate::store::{Db, to_json};
use crate::{Error, Result, Revision};

#[derive(sqlx::FromRow)]
pub(super) struct VersionRow {
    pub(super) document: String,
    pub(super) parts: String,
}

impl VersionRow {
    pub(super) async fn load(db: &mut Db, project: &str, name: &str, version: i64) -> Result<Self> {
        let document = document(db, project, name, version).await?;
        let parts = sqlx::query_scalar(
            "SELECT parts FROM toolbox_versions WHERE project = $1 AND name = $2 AND version = $3",
        );
        let parts = parts.bind(project).bind(name).bind(version).fetch_one(db).await?;
        Ok(Self { document, parts })
    }

    pub(super) async fn latest(db: &mut Db, project: &str, name: &str) -> Result<Option<Self>> {
        let row = sqlx::query_as(
            "SELECT document, parts FROM toolbox_versions WHERE project = $1 AND name = $2
             ORDER BY version DESC LIMIT 1",
        );
        Ok(row.bind(project).bind(name).fetch_optional(db).await?)
    }
}

/// A version's document alone, since its parts can be megabytes.
pub(super) async fn document(
    db: &mut Db,
    project: &str,
    name: &str,
    version: i64,
) -> Result<String> {
    let document = sqlx::query_scalar(
        "SELECT document FROM toolbox_versions WHERE project = $1 AND name = $2 AND version = $3",
    );
    match document.bind(project).bind(name).bind(version).fetch_optional(&mut *db).await? {
        Some(document) => Ok(document),
        None => Err(unknown_version(version, versions(db, project, name).await?.len())),
    }
}

/// Gives the new version's number.
pub(super) async fn insert(
    db: &mut Db,
    (project, name): (&str, &str),
    author: &str,
    draft: &Draft,
) -> Result<i64> {
    sqlx::query(
        "INSERT INTO toolboxes (project, name, promoted) VALUES ($1, $2, 1) ON CONFLICT DO NOTHING",
    )
    .bind(project)
    .bind(name)
    .execute(&mut *db)
    .await?;
    let version = versions(db, project, name).await?.last().map_or(1, |last| last.version + 1);
    sqlx::query(
        "INSERT INTO toolbox_versions
           (project, name, version, created_at, created_by, tool_count, document, parts)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(project)
    .bind(name)
    .bind(version)
    .bind(clock::now())
    .bind(author)
    .bind(draft.parts.iter().map(|part| part.tools.len() as i64).sum::<i64>())
    .bind(to_json(&draft.document))
    .bind(to_json(&draft.parts))
    .execute(&mut *db)
    .await?;
    let ids = BTreeSet::from_iter(draft.parts.iter().map(|part| part.connection_id.as_str()));
    for id in ConnectionRef::by_id(db, ids).await?.keys() {
        sqlx::query(
            "INSERT INTO toolbox_connections (connection_id, project, name) VALUES ($1, $2, $3)
             ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(project)
        .bind(name)
        .execute(&mut *db)
        .await?;
    }
    Ok(version)
}

/// Oldest first.
pub(super) async fn versions(
    db: &mut Db,
    project: &str,
    name: &str,
) -> Result<Vec<ToolboxVersion>> {
    let rows: Vec<(i64, i64, String, i64)> = sqlx::query_as(
        "SELECT version, created_at, created_by, tool_count FROM toolbox_versions
         WHERE project = $1 AND name = $2 ORDER BY version",
    )
    .bind(project)
    .bind(name)
    .fetch_all(db)
    .await?;
    let version = |(version, created_at, created_by, tool_count)| ToolboxVersion {
        version,
        created_at: clock::timestamp(created_at),
        created_by,
        tool_count,
    };
    Ok(rows.into_iter().map(version).collect())
}

/// A later toolbox of the same name has other revisions.
pub(super) fn revision(versions: &[ToolboxVersion], promoted: i64) -> Revision {
    let made = versions.first().map(|first| first.created_at.to_string()).unwrap_or_default();
    Revision::of(&[&made, &versions.len().to_string(), &promoted.to_string()])
}

/// Fails if there is no such toolbox, or if `seen` is no longer its revision.
pub(super) async fn check_revision(
    db: &mut Db,
    (project, name): (&str, &str),
    seen: Option<Revision>,
) -> Result<()> {
    let promoted = promoted(db, project, name).await?;
    let versions = versions(db, project, name).await?;
    let newest = versions.last().map(|ToolboxVersion { version, created_by, .. }| {
        format!("Its newest version is {version}, by `{created_by}`, and {promoted} is promoted.")
    });
    revision(&versions, promoted).check(seen, name, &newest.unwrap_or_default())
}

/// Fails, with the nearest name, if there is no such toolbox.
pub(super) async fn promoted(db: &mut Db, project: &str, name: &str) -> Result<i64> {
    if let Some(promoted) = find_promoted(db, project, name).await? {
        return Ok(promoted);
    }
    check_project(db, project).await?;
    Err(Error::NotFound(unknown("toolbox", name, names(db, project).await?)))
}

pub(crate) async fn exists(db: &mut Db, project: &str, name: &str) -> Result<bool> {
    Ok(find_promoted(db, project, name).await?.is_some())
}

pub(super) async fn find_promoted(db: &mut Db, project: &str, name: &str) -> Result<Option<i64>> {
    let found =
        sqlx::query_scalar("SELECT promoted FROM toolboxes WHERE project = $1 AND name = $2");
    Ok(found.bind(project).bind(name).fetch_optional(db).await?)
}

pub(crate) async fn names(db: &mut Db, project: &str) -> Result<Vec<String>> {
    let names = sqlx::query_scalar("SELECT name FROM toolboxes WHERE project = $1 ORDER BY name");
    Ok(names.bind(project).fetch_all(db).await?)
}

/// The toolboxes that have this connection in any version.
pub(crate) async fn using(db: &mut Db, connection_id: &str) -> Result<Vec<String>> {
    let names = sqlx::query_scalar(
        "SELECT name FROM toolbox_connections WHERE connection_id = $1 ORDER BY name",
    );
    Ok(names.bind(connection_id).fetch_all(db).await?)
}

/// The connections that any version has, and that still exist.
pub(super) async fn connection_ids(db: &mut Db, project: &str, name: &str) -> Result<Vec<String>> {
    let ids = sqlx::query_scalar(
        "SELECT connection_id FROM toolbox_connections WHERE project = $1 AND name = $2",
    );
    Ok(ids.bind(project).bind(name).fetch_all(db).await?)
}

fn unknown_version(version: i64, count: usize) -> Error {
    let nearest = version.clamp(1, count.max(1) as i64);
    let number = if version > 0 { format!(" {version}") } else { String::new() };
    Error::NotFound(format!(
        "Unknown version{number}; the versions are 1 to {count}. Did you mean {nearest}?"
    ))
}
