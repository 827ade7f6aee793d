//! Which credentials and services failed when they were last used.
//!
//! This is kept as calls are recorded, a batch at a time, so a call pays nothing for it and a
//! success on any replica clears a failure on another.

use connectory_toolkit::{ToolError, abridged};

use crate::connection::Snapshot;
use crate::store::{Db, clock};
use crate::{Caller, Namespace, Result};

const LONGEST_MESSAGE: usize = 600;

#[derive(Clone, Debug)]
pub(crate) struct ServiceFailure {
    id: String,
    message: String,
}

impl ServiceFailure {
    /// A failure of someone's own grant is theirs alone.
    pub(crate) fn id(snapshot: &Snapshot, caller: &Caller) -> String {
        let user = if snapshot.trust.per_user { caller.user() } else { "" };
        id(&snapshot.identity.project, &snapshot.identity.name, user)
    }

    fn new(id: String, error: &ToolError) -> Self {
        Self { id, message: explanation(error) }
    }

    async fn store(&self, db: &mut Db, at: i64) -> Result<(), sqlx::Error> {
        let stored = sqlx::query(
            "INSERT INTO service_failures (id, at, message) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET at = $2, message = $3",
        );
        stored.bind(&self.id).bind(at).bind(&self.message).execute(db).await.map(drop)
    }
}

/// An error's message for others to read: short, and without the link that was made for its caller.
pub(crate) fn explanation(error: &ToolError) -> String {
    let link = error.url.as_ref().and_then(|url| error.message.find(url.as_str()));
    let sentences = link.map(|at| error.message[..at].rfind(" To ").unwrap_or(at));
    let message = &error.message[..sentences.unwrap_or(error.message.len())];
    abridged(message, LONGEST_MESSAGE).replace('\0', " ")
}

fn id(project: &str, connection: &str, user: &str) -> String {
    format!("{project}/{connection}/{user}")
}

impl Namespace {
    /// Any failure of a test counts, since its read is one that should work.
    pub(crate) async fn note_test(&self, id: String, error: Option<&ToolError>) -> Result<()> {
        self.audit.catch_up().await;
        let mut tx = self.store.begin().await?;
        if let Some(error) = error {
            ServiceFailure::new(id, error).store(&mut tx, clock::now()).await?;
        } else {
            let cleared = sqlx::query("DELETE FROM service_failures WHERE id = $1").bind(id);
            cleared.execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }
}
