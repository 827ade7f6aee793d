//! What has become of one exact call so far, so that nobody repeats it blindly.

use std::fmt;

use connectory_toolkit::ErrorCode;
use jiff::Timestamp;

use crate::Result;
use crate::audit::OK;
use crate::store::{Store, clock};

/// How far back to look, past failures, for a time that the call did run.
const MOST_REMEMBERED: i64 = 100;

/// The approvals of one exact call, newest first.
pub(super) struct CallHistory(Vec<PastApproval>);

#[derive(sqlx::FromRow)]
pub(super) struct PastApproval {
    serial: i64,
    pub(super) id: String,
    terms: String,
    pub(super) state: String,
    expires_at: i64,
    pub(super) decided_by: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) standing_id: Option<String>,
    used_at: Option<i64>,
    outcome: Option<String>,
}

/// A time that an approval was used.
pub(crate) struct CallAttempt {
    pub(super) at: Timestamp,
    outcome: String,
}

impl CallHistory {
    pub(super) async fn load(store: &Store, fingerprint: &str) -> Result<Self> {
        let past = sqlx::query_as(
            "SELECT serial, id, terms, state, expires_at, decided_by, reason, standing_id, used_at,
                    outcome
             FROM approvals WHERE fingerprint = $1 ORDER BY serial DESC LIMIT $2",
        );
        let past = past.bind(fingerprint).bind(MOST_REMEMBERED);
        Ok(Self(past.fetch_all(&mut *store.reader().await?).await?))
    }

    pub(super) fn newest_serial(&self) -> i64 {
        self.0.first().map_or(0, |newest| newest.serial)
    }

    /// The approval under these terms that is neither used nor expired. One that a standing
    /// approval gave counts only for a call that `is_coverable`.
    pub(super) fn open(&self, terms: &str, is_coverable: bool) -> Option<&PastApproval> {
        let now = clock::now();
        let mut open = self.0.iter().filter(|it| it.used_at.is_none() && it.expires_at > now);
        open.find(|it| {
            let is_covered = it.standing_id.is_some() && it.state == "approved";
            it.terms == terms && (is_coverable || !is_covered)
        })
    }

    /// Whether only a person may let it go again: one has refused it, or it may be under way.
    pub(super) fn needs_a_person(&self) -> bool {
        let last = self.0.iter().find(|it| it.used_at.is_some() || it.state == "denied");
        let is_unknown = |outcome: &str| outcome == ErrorCode::OutcomeUnknown.as_str();
        last.is_some_and(|it| it.outcome.as_deref().is_none_or(is_unknown))
    }

    /// The last time that the call ran or, if it never did, the last time that it failed.
    pub(super) fn last_attempt(&self) -> Option<CallAttempt> {
        let attempts = || {
            self.0.iter().filter_map(|it| Some(CallAttempt::new(it.used_at?, it.outcome.clone())))
        };
        attempts().find(CallAttempt::ran).or_else(|| attempts().next())
    }
}

impl CallAttempt {
    pub(super) fn new(used_at: i64, outcome: Option<String>) -> Self {
        let outcome = outcome.unwrap_or_else(|| ErrorCode::OutcomeUnknown.as_str().to_owned());
        Self { at: clock::timestamp(used_at), outcome }
    }

    /// A call whose outcome is unknown counts as having run.
    pub(super) fn ran(&self) -> bool {
        self.outcome == OK || self.outcome == ErrorCode::OutcomeUnknown.as_str()
    }
}

impl fmt::Display for CallAttempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, outcome } = self;
        if self.ran() {
            return write!(
                f,
                "The same call already ran at {at} (outcome: {outcome}). Repeat it only if it \
                 should happen a second time."
            );
        }
        write!(f, "The same call was tried at {at} and failed (outcome: {outcome}).")?;
        // This code covers both a service that was not reached and one that broke half way.
        if outcome == ErrorCode::UpstreamError.as_str() {
            f.write_str(" If the service itself failed, it may have done part of the work.")?;
        }
        Ok(())
    }
}
