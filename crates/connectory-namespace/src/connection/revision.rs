//! Which state of a connection an edit was based on, and what has happened to it since.

use std::collections::BTreeSet;

use connectory_toolkit::abridged;

use super::ConnectionDocument;
use super::row::Row;
use crate::store::edit::Edit;
use crate::store::{Db, from_json};
use crate::{Error, Namespace, Person, Result, Revision, Role};

/// An edit that is further behind is still refused, but not told what has changed.
const KEPT_DOCUMENTS: i64 = 20;
const LONGEST_SUMMARY: usize = 400;

/// A later connection of the same name has other revisions.
pub(super) fn revision(id: &str, number: i64) -> Revision {
    Revision::of(&[id, &number.to_string()])
}

impl Namespace {
    /// The document that `seen` names, unless it was replaced too long ago.
    pub async fn connection_as_of(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        seen: Revision,
    ) -> Result<Option<ConnectionDocument>> {
        person.require(Role::Manager, project)?;
        let mut db = self.store.reader().await?;
        let row = Row::load(&mut db, project, name).await?;
        if seen == row.tag() {
            return row.document().map(Some);
        }
        Ok(row.since(&mut db, seen).await?.map(|(document, _)| document))
    }
}

impl Row {
    pub(super) fn tag(&self) -> Revision {
        revision(&self.id, self.revision)
    }

    pub(super) async fn check_revision(&self, db: &mut Db, seen: Option<Revision>) -> Result<()> {
        let Some(seen) = seen.filter(|seen| *seen != self.tag()) else {
            return Ok(());
        };
        let Some((document, authors)) = self.since(db, seen).await? else {
            return Err(Error::stale(
                &self.name,
                "It has been saved, or its connector has changed.",
            ));
        };
        let differences = document.differences(&self.document()?);
        let what = match Vec::from_iter(differences.into_iter().map(|it| it.what)).join(", ") {
            nothing if nothing.is_empty() => "a secret, or the connector's version".to_owned(),
            what => abridged(&what, LONGEST_SUMMARY),
        };
        let authors = Vec::from_iter(authors).join("`, `");
        Err(Error::stale(&self.name, &format!("Changed by `{authors}`: {what}.")))
    }

    /// The document that `seen` names, and who has saved since.
    async fn since(
        &self,
        db: &mut Db,
        seen: Revision,
    ) -> Result<Option<(ConnectionDocument, BTreeSet<String>)>> {
        let mut numbers = self.revision - KEPT_DOCUMENTS..self.revision;
        let Some(number) = numbers.find(|number| revision(&self.id, *number) == seen) else {
            return Ok(None);
        };
        let replaced: Vec<(String, String)> = sqlx::query_as(
            "SELECT document, replaced_by FROM replaced_documents
             WHERE connection_id = $1 AND revision >= $2 ORDER BY revision",
        )
        .bind(&self.id)
        .bind(number)
        .fetch_all(db)
        .await?;
        let document = replaced.first().map(|(document, _)| from_json(document)).transpose()?;
        Ok(document.map(|it| (it, replaced.into_iter().map(|(_, author)| author).collect())))
    }
}

impl Edit<'_> {
    pub(super) async fn keep_replaced(&mut self, row: &Row) -> Result<()> {
        sqlx::query(
            "INSERT INTO replaced_documents (connection_id, revision, replaced_by, document)
             VALUES ($1, $2, $3, $4)",
        )
        .bind(&row.id)
        .bind(row.revision)
        .bind(self.author.user())
        .bind(&row.document)
        .execute(self.db())
        .await?;
        sqlx::query("DELETE FROM replaced_documents WHERE connection_id = $1 AND revision <= $2")
            .bind(&row.id)
            .bind(row.revision - KEPT_DOCUMENTS)
            .execute(self.db())
            .await?;
        Ok(())
    }
}
