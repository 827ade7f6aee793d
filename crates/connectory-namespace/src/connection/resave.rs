//! The saves that Connectory makes by itself, of a connection that asks its service what it offers.

use connectory_toolkit::Findings;

use super::row::{Row, findings};
use super::{ConnectorVersion, Inputs, Snapshot};
use crate::store::Db;
use crate::{Caller, Error, Namespace, Result};

impl Namespace {
    /// Completes the selection of a service's tools that was waiting for a first grant.
    pub(crate) async fn finish_selection(
        &self,
        caller: &Caller,
        snapshot: &Snapshot,
    ) -> Result<()> {
        if snapshot.awaited_tools().is_none() {
            return Ok(());
        }
        let is_waiting = |found: Findings| found.tools.is_none();
        let Some(inputs) = self.stored_inputs_if(snapshot, is_waiting).await? else {
            return Ok(());
        };
        let failure = match self.resave(caller, inputs).await {
            Ok(()) => None,
            // The save that won the race has its own selection, and no fault.
            Err(Error::Conflict(_)) => return Ok(()),
            Err(error) => Some(error.to_string()),
        };
        self.note_failure(&snapshot.identity.id, failure.as_deref()).await
    }

    /// Replaces a client that Connectory registered and the provider has forgotten. Its grants go
    /// with it, since no other client can renew them.
    pub(crate) async fn register_again(&self, caller: &Caller, snapshot: &Snapshot) -> Result<()> {
        let forgotten = snapshot.client.as_ref().map(|client| &client.id);
        let still_has_it = |found: Findings| found.client_id.as_ref() == forgotten;
        match self.stored_inputs_if(snapshot, still_has_it).await? {
            Some(inputs) => self.resave(caller, inputs.with_new_client()).await,
            None => Ok(()),
        }
    }

    /// Why the selection could not be completed, if it could not.
    pub(super) async fn note_failure(&self, id: &str, failure: Option<&str>) -> Result<()> {
        let noted = sqlx::query("UPDATE connections SET failure = $2 WHERE id = $1");
        noted.bind(id).bind(failure).execute(self.store.writers()).await?;
        Ok(())
    }

    /// `is_needed` is asked of the stored findings, since another replica may have acted already.
    async fn stored_inputs_if(
        &self,
        snapshot: &Snapshot,
        is_needed: impl FnOnce(Findings) -> bool,
    ) -> Result<Option<Inputs>> {
        let place = (&*snapshot.identity.project, &*snapshot.identity.name);
        let mut db = self.store.reader().await?;
        let row = Row::load(&mut db, place.0, place.1).await?;
        if !findings(&snapshot.connector, &row.excerpt)?.is_some_and(is_needed) {
            return Ok(None);
        }
        let inputs = Inputs::load(self, &mut db, place, row.document()?, ConnectorVersion::Kept);
        Ok(Some(inputs.await?.replacing(row)))
    }

    async fn resave(&self, author: &Caller, inputs: Inputs) -> Result<()> {
        let draft = inputs.draft(self, author).await?;
        let mut edit = self.edit(author).await?;
        edit.put_connection(&draft).await?;
        edit.commit().await
    }
}

/// For a connection that has been given a new grant. Says whether any still has this trust.
pub(crate) async fn clear_failure(db: &mut Db, trust_id: &str) -> Result<bool> {
    let clear = sqlx::query("UPDATE connections SET failure = NULL WHERE trust_id = $1");
    Ok(clear.bind(trust_id).execute(db).await?.rows_affected() > 0)
}
