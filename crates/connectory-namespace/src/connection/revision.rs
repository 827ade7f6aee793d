//! Which state of a connection an edit was based on, and what has happened to it since.

use std::collections::BTreeSet;

use connectory_toolkit::abridged;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::row::Row;
use super::{ActionEntry, ConnectionDocument, RequireApproval};
use crate::store::edit::Edit;
use crate::store::{Db, from_json};
use crate::{Difference, Error, Namespace, Person, Result, Revision, Role};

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

impl ConnectionDocument {
    /// How `after` differs, in words that serve a page as well as a terminal.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let (old, new) = (self.settings_in_words(), after.settings_in_words());
        let names = indexmap::IndexSet::<&String>::from_iter(old.keys().chain(new.keys()));
        let settings = names.into_iter().map(|it| Difference::of(it, old.get(it), new.get(it)));

        let (old, new) = (self.entries(), after.entries());
        let only_in = |these: &IndexMap<&str, _>, those: &IndexMap<&str, _>| {
            Vec::from_iter(these.keys().copied().filter(|it| !those.contains_key(it))).join(", ")
        };
        let selection =
            Difference::of("selected actions", only_in(&old, &new), only_in(&new, &old));
        let rules = new.iter().map(|(name, entry)| {
            let rules = |entry: &ActionEntry| {
                let mut rules = members(json!(entry));
                rules.shift_remove("name");
                in_words(&rules.into())
            };
            Difference::of(&format!("rules of {name}"), rules(old.get(name)?), rules(entry))
        });
        settings.chain([selection]).chain(rules).flatten().collect()
    }

    fn entries(&self) -> IndexMap<&str, &ActionEntry> {
        self.actions.iter().map(|entry| (entry.name.as_str(), entry)).collect()
    }

    fn settings_in_words(&self) -> IndexMap<String, String> {
        let mut fields = members(json!(self));
        fields.shift_remove("actions");
        // These are left out while they have their defaults.
        fields.insert("require_approval".into(), self.require_approval.title().into());
        fields.insert("second_person".into(), self.second_person.into());
        fields.insert("disabled".into(), self.disabled.into());
        fields.iter().map(|(name, value)| (label(name), in_words(value))).collect()
    }
}

impl RequireApproval {
    pub fn title(self) -> &'static str {
        match self {
            Self::Writes => "Writes wait for a person",
            Self::Always => "Every call waits for a person",
            Self::Never => "No call waits",
        }
    }
}

fn members(value: Value) -> Map<String, Value> {
    if let Value::Object(members) = value { members } else { Map::new() }
}

fn label(field: &str) -> String {
    match field {
        "base_url" => "address",
        "auth" => "authentication",
        "require_approval" => "approval",
        "max_reply_bytes" => "largest reply",
        "pin" => "pins",
        other => return other.replace('_', " "),
    }
    .to_owned()
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.to_owned(),
        Value::Object(members) => {
            let lines = members.iter().map(|(name, value)| format!("{name}: {value}"));
            Vec::from_iter(lines).join("\n")
        }
        other => other.to_string(),
    }
}
