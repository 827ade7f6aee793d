//! Counting the calls that a rule allows only so many of, across replicas.

use connectory_controls::rules::{CallLimit, Rule};

use super::gate::{GatedCall, recorded_as};
use crate::audit::Record;
use crate::store::clock;
use crate::vault::token;
use crate::{Namespace, Result};

impl Namespace {
    /// Counts the call and records it in one commit, unless its user has reached the limit. A
    /// period begins with its first call.
    pub(super) async fn count_against_limit(
        &self,
        call: &GatedCall<'_>,
        rule: &Rule,
        limit: CallLimit,
        record: &mut Record,
    ) -> Result<bool> {
        // Without its place in the list, so that no other edit of the connection starts it afresh.
        let list = rule.name.rsplit_once('[').map_or("", |(list, _)| list);
        let (connection, period) = (&call.snapshot.identity.id, limit.period.as_secs().to_string());
        let id =
            token::digest(&[connection, list, &rule.document.when, &period, call.caller.user()]);
        let call_id = token::new_id();
        let intent = record.about_to_send(&call_id);
        let counting = self.approvals.commit(move |batch| {
            Box::pin(async move {
                let count = sqlx::query(
                    "INSERT INTO rule_counts AS old (id, used, resets_at) VALUES ($1, 1, $3)
                     ON CONFLICT (id) DO UPDATE SET
                       used = CASE WHEN old.resets_at > $2 THEN old.used + 1 ELSE 1 END,
                       resets_at = CASE WHEN old.resets_at > $2 THEN old.resets_at ELSE $3 END
                     WHERE old.resets_at <= $2 OR old.used < $4",
                );
                let count = count.bind(id).bind(clock::now()).bind(clock::after(limit.period));
                let count = count.bind(i64::from(limit.calls));
                let is_within = count.execute(batch.db()).await?.rows_affected() == 1;
                if is_within {
                    batch.record(intent);
                }
                Ok(is_within)
            })
        });
        recorded_as(call_id, counting.await, record)
    }
}
