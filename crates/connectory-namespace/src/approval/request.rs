//! Storing a new approval, which waits for a person unless a standing approval covers it.

use connectory_toolkit::{ErrorCode, ToolError};

use super::content::Chunks;
use super::gate::CallIdentity;
use super::standing::Cover;
use super::webhook::{Event, Subject};
use super::writer::Batch;
use crate::store::clock;

/// Per user. More than people can read would only bury the ones that matter.
const MOST_PENDING: i64 = 1000;
/// Per user, so that one agent cannot fill the store.
const MOST_PENDING_MIB: i64 = 128;

pub(super) struct NewApproval {
    pub(super) subject: Subject,
    pub(super) connection_id: String,
    pub(super) identity: CallIdentity,
    /// The newest approval of the same call that the gate has seen.
    pub(super) after_serial: i64,
    pub(super) expires_at: i64,
    pub(super) call: String,
    pub(super) chunks: Chunks,
    /// The standing approvals that it fits.
    pub(super) cover: Vec<Cover>,
}

pub(super) enum Asking {
    Waits,
    Covered,
    /// A parallel repeat of the call has asked already.
    Overtaken,
    TooMany,
}

impl NewApproval {
    pub(super) async fn insert(self, batch: &mut Batch) -> sqlx::Result<Asking> {
        let (newer, pending, bytes): (i64, i64, i64) = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM approvals WHERE fingerprint = $1 AND serial > $2),
                    COUNT(*), CAST(COALESCE(SUM(size), 0) AS BIGINT)
             FROM approvals WHERE state = 'pending' AND user_name = $3 AND expires_at > $4",
        )
        .bind(&self.identity.fingerprint)
        .bind(self.after_serial)
        .bind(&self.subject.user)
        .bind(clock::now())
        .fetch_one(batch.db())
        .await?;
        if newer > 0 {
            return Ok(Asking::Overtaken);
        }
        let cover = Cover::take_one(&self.cover, batch.db()).await?;
        if cover.is_none() && (pending >= MOST_PENDING || bytes >= MOST_PENDING_MIB << 20) {
            return Ok(Asking::TooMany);
        }
        sqlx::query(
            "INSERT INTO approvals (id, project, connection_id, user_name, fingerprint, terms, scope,
                                    state, created_at, expires_at, decided_by, standing_id, size, call)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
        )
        .bind(&self.subject.id)
        .bind(&self.subject.project)
        .bind(self.connection_id)
        .bind(&self.subject.user)
        .bind(self.identity.fingerprint)
        .bind(self.identity.terms)
        .bind(self.identity.scope)
        .bind(cover.map_or("pending", |_| "approved"))
        .bind(clock::now())
        .bind(cover.map_or(self.expires_at, |cover| cover.expires_at.min(self.expires_at)))
        .bind(cover.map(|cover| cover.approved_by.as_str()))
        .bind(cover.map(|cover| cover.id.as_str()))
        .bind(self.chunks.size as i64)
        .bind(self.call)
        .execute(batch.db())
        .await?;
        self.chunks.insert(batch.db(), &self.subject.id).await?;
        if cover.is_some() {
            return Ok(Asking::Covered);
        }
        batch.announce(Event::approval_requested(&self.subject)).await?;
        Ok(Asking::Waits)
    }
}

pub(super) fn too_many() -> ToolError {
    let message = format!(
        "You have reached the limit of {MOST_PENDING} calls, or {MOST_PENDING_MIB} MiB, that wait \
         for approval. Have some decided first."
    );
    ToolError::new(ErrorCode::Throttled, message)
}
