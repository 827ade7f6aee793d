//! Ending a grant at its provider too, after it has ended here.
//!
//! The grant is gone whatever the provider says, so a failure is recorded and stops nothing.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::json;

use super::{GrantId, Secrets};
use crate::audit::{Kind, Record};
use crate::connection::Snapshot;
use crate::{Caller, Error, Namespace, Result};

/// A grant as it was before an edit that may end it.
pub(crate) struct Revocable {
    snapshot: Arc<Snapshot>,
    id: GrantId,
    secrets: Secrets,
}

impl Namespace {
    /// `None` if there is no such grant, or its provider has no way to revoke it. So too if it
    /// cannot be read, which must not keep it from ending here.
    pub(super) async fn revocable(
        &self,
        snapshot: Arc<Snapshot>,
        id: GrantId,
    ) -> Option<Revocable> {
        snapshot.provider.as_ref()?.declared.revocation_url.as_ref()?;
        let (_, secrets) = self.read_grant(&id).await.inspect_err(Error::log).ok()??;
        Some(Revocable { snapshot, id, secrets })
    }

    /// Revokes those of `grants` that are no longer stored, even if the caller goes away.
    pub(crate) async fn revoke_at_providers(&self, author: &Caller, grants: Vec<Revocable>) {
        let (namespace, author) = (self.clone(), author.clone());
        let revoking = async move {
            let outcomes = join_all(grants.iter().map(|grant| namespace.revoke(&author, grant)));
            outcomes.await.into_iter().filter_map(Result::err).for_each(|error| error.log());
        };
        self.detached(revoking).await;
    }

    async fn revoke(&self, author: &Caller, grant: &Revocable) -> Result<()> {
        let Revocable { snapshot, id, secrets } = grant;
        let client = secrets.client.as_ref().or(snapshot.client.as_ref());
        let (Some(provider), Some(client), Some((kind, token)), None) =
            (&snapshot.provider, client, secrets.revocable(), self.read_grant(id).await?)
        else {
            return Ok(());
        };
        let failure = provider.revoke(&self.egress, client, token, kind).await.err();
        let (project, name) = (&*snapshot.identity.project, &*snapshot.identity.name);
        let mut record =
            Record::new(author, Kind::Consent, project, "grant.revoke_at_provider", name);
        if failure.is_some() {
            record.outcome = connectory_toolkit::ErrorCode::UpstreamError.as_str();
        }
        let mut edit = self.edit(author).await?;
        edit.record(record.with_detail(&json!({ "user": id.user(), "failure": failure }))).await?;
        edit.commit().await
    }
}
