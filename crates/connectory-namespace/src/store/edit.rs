//! One change to the namespace: its rows, its audit record and its notice to every replica commit
//! together or not at all.

use crate::audit::{Kind, Record};
use crate::store::changes::{self, Change};
use crate::store::{Db, Transaction};
use crate::{Caller, Namespace, Result};

pub(crate) struct Edit<'a> {
    pub(crate) namespace: &'a Namespace,
    pub(crate) author: &'a Caller,
    tx: Transaction,
    changes: Vec<Change>,
}

impl Namespace {
    /// Waits until no other edit is open on any replica. Dropping the edit undoes it.
    pub(crate) async fn edit<'a>(&'a self, author: &'a Caller) -> Result<Edit<'a>> {
        let mut tx = self.store.begin().await?;
        changes::lock(&mut tx).await?;
        Ok(Edit { namespace: self, author, tx, changes: Vec::new() })
    }
}

impl Edit<'_> {
    pub(crate) fn db(&mut self) -> &mut Db {
        &mut self.tx
    }

    pub(crate) fn changed(&mut self, change: Change) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }

    /// Records a change of configuration. `project` is empty for one to the whole namespace.
    pub(crate) async fn audit(&mut self, project: &str, action: &str, target: &str) -> Result<()> {
        self.record(Record::new(self.author, Kind::Change, project, action, target)).await
    }

    pub(crate) async fn record(&mut self, record: Record) -> Result<()> {
        Ok(record.insert(&mut self.tx).await?)
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(self.tx.commit().await?);
        }
        let revision = changes::publish(&mut self.tx, &self.changes).await?;
        self.tx.commit().await?;
        self.namespace.apply_changes(revision, &self.changes);
        Ok(())
    }
}
