//! What became of a call whose approval was used, so that nobody repeats it blindly.

use std::fmt;

use connectory_toolkit::ErrorCode;
use jiff::Timestamp;

use crate::Result;
use crate::audit::{self, OK};
use crate::store::Db;
use crate::store::clock;

/// How far back to look, past failures, for a time that the call did run.
const MOST_ATTEMPTS: i64 = 100;

pub(crate) struct Attempt {
    pub(super) at: Timestamp,
    /// `None` once the audit has forgotten it.
    outcome: Option<String>,
}

impl Attempt {
    pub(crate) async fn under(db: &mut Db, approval: &str, used_at: i64) -> Result<Self> {
        Ok(Self { at: clock::timestamp(used_at), outcome: audit::outcome_of(db, approval).await? })
    }

    /// The last time that the call ran or, if it never did, the last time that it failed.
    pub(super) async fn last(db: &mut Db, fingerprint: &str) -> Result<Option<Self>> {
        let used: Vec<(String, i64)> = sqlx::query_as(
            "SELECT id, used_at FROM approvals WHERE fingerprint = $1 AND used_at IS NOT NULL
             ORDER BY serial DESC LIMIT $2",
        )
        .bind(fingerprint)
        .bind(MOST_ATTEMPTS)
        .fetch_all(&mut *db)
        .await?;
        let mut failure = None;
        for (id, used_at) in used {
            let attempt = Self::under(db, &id, used_at).await?;
            if attempt.ran() {
                return Ok(Some(attempt));
            }
            failure.get_or_insert(attempt);
        }
        Ok(failure)
    }

    /// A call whose outcome is unknown counts as having run.
    pub(super) fn ran(&self) -> bool {
        self.outcome.as_ref().is_none_or(|it| it == OK || it == ErrorCode::OutcomeUnknown.as_str())
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.at;
        let outcome =
            self.outcome.as_ref().map(|it| format!(" (outcome: {it})")).unwrap_or_default();
        if self.ran() {
            return write!(
                f,
                "The same call already ran at {at}{outcome}. Repeat it only if it should happen a \
                 second time."
            );
        }
        write!(f, "The same call was tried at {at} and failed{outcome}.")?;
        // This code covers both a service that was not reached and one that broke half way.
        if self.outcome.as_deref() == Some(ErrorCode::UpstreamError.as_str()) {
            f.write_str(" If the service itself failed, it may have done part of the work.")?;
        }
        Ok(())
    }
}
