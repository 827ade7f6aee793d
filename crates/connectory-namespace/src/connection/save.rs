//! Storing a draft: the quick part of saving a connection, and the only one in a transaction.

use super::Draft;
use super::row::Row;
use crate::audit::{Kind, Record};
use crate::grant::GrantId;
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::{Error, Result, approval, catalog};

impl Edit<'_> {
    /// Whether anything changed.
    pub(crate) async fn put_connection(&mut self, draft: &Draft) -> Result<bool> {
        let row = &draft.row;
        let version = |row: &Row| (row.id.clone(), row.revision);
        let current = Row::find(self.db(), &row.project, &row.name).await?;
        if current.as_ref().map(version) != draft.previous.as_ref().map(version) {
            let message =
                format!("Someone else has just saved `{}`. Look, and try again.", row.name);
            return Err(Error::Conflict(message));
        }
        let shared = GrantId::new(&draft.snapshot, None);
        let mut new_grant = None;
        if let Some(secrets) = &draft.shared_grant
            && !self.holds_grant(&shared, secrets).await?
        {
            new_grant = Some(secrets);
        }
        if !draft.is_changed && new_grant.is_none() {
            return Ok(false);
        }

        if let Some(trust_id) = draft.outdated_trust() {
            self.end_trust(&row.id, trust_id).await?;
        }
        self.store_built_in(&row.connector).await?;
        row.write(self.db()).await?;
        if draft.is_readdressed()? {
            let readdressed =
                sqlx::query("UPDATE connections SET readdressed_at = $2 WHERE id = $1");
            readdressed.bind(&row.id).bind(clock::now()).execute(self.db()).await?;
        }
        if let Some(secrets) = new_grant {
            self.put_grant(&draft.snapshot, &shared, secrets).await?;
        }
        if let Some(previous) = &draft.previous {
            self.keep_replaced(previous).await?;
            approval::void_for_connection(self.db(), &row.id).await?;
            if previous.digest != row.digest {
                catalog::drop_unused_definitions(self.db()).await?;
            }
        }
        self.changed(Change::Connection { project: row.project.clone(), name: row.name.clone() });
        let action =
            if draft.previous.is_some() { "connection.update" } else { "connection.create" };
        let mut record = Record::new(self.author, Kind::Change, &*row.project, action, &*row.name);
        record.detail = Some(row.document.clone());
        self.record(record).await?;
        Ok(true)
    }
}
