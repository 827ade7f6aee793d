//! Renewing a grant: once, however many calls and replicas want it, and stored before it is used.
//!
//! Many providers destroy a grant whose refresh token is used twice. Calls on one replica queue on
//! the grant in memory; replicas compete for a lease on its row. A lease, unlike a database lock,
//! survives a restart of the database while the provider is being asked.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::ToolError;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep, timeout};

use super::{Grant, GrantId, Row, Secrets};
use crate::connection::Snapshot;
use crate::oauth_client::{TOKEN_TIMEOUT, TokenError, TokenGrant};
use crate::store::clock;
use crate::store::{Dialect, Store};
use crate::telemetry::meters::count_refresh;
use crate::vault::Table;
use crate::vault::token;
use crate::{Caller, Error, Namespace, Result};

const LEASE: Duration = TOKEN_TIMEOUT.saturating_add(Duration::from_secs(5));
/// A lease that ran out may belong to a replica that is only waiting for the database to return,
/// and will store its tokens within this time.
const GRACE: Duration = Duration::from_secs(8);
const SENDING_TAKES: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);
const CALLER_WAITS: Duration = Duration::from_secs(45);
const KEEP_TRYING_TO_STORE: Duration = Duration::from_secs(3600);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub(super) enum RenewalFailure {
    /// The grant was revoked, here or at the provider.
    Gone,
    NotRenewable,
    /// The grant is kept.
    Failed(ToolError),
}

impl From<Error> for RenewalFailure {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

type Outcome = Result<Arc<Grant>, RenewalFailure>;

pub(super) struct Renewal {
    outcome: Outcome,
    backoff: Duration,
    retry_at: Instant,
    /// A connection that has been mended since deserves another try at once.
    revision: i64,
}

impl Renewal {
    fn new(outcome: Outcome, previous: Option<&Self>, snapshot: &Snapshot) -> Self {
        let backoff = previous.map_or(FIRST_BACKOFF, |it| LONGEST_BACKOFF.min(it.backoff * 2));
        let asked = match &outcome {
            Err(RenewalFailure::Failed(error)) => error.retry_after.map(Duration::from_secs),
            _ => None,
        };
        let retry_at = Instant::now() + asked.map_or(backoff, |it| it.min(LONGEST_RETRY_AFTER));
        Self { outcome, backoff, retry_at, revision: snapshot.identity.revision }
    }

    fn still_holds(&self, snapshot: &Snapshot) -> bool {
        Instant::now() < self.retry_at && self.revision == snapshot.identity.revision
    }
}

impl Grant {
    /// Whether its token will still be good when a request that is made now arrives.
    pub(super) fn outlasts_sending(&self) -> bool {
        self.expiry.is_none_or(|expiry| expiry.expires_at > clock::after(SENDING_TAKES))
    }
}

impl Namespace {
    /// Starts a renewal that nobody waits for, unless one is under way or has just failed.
    pub(super) fn renew_behind(&self, caller: &Caller, snapshot: &Arc<Snapshot>, due: &Arc<Grant>) {
        let is_idle = |last: MutexGuard<'_, Option<Renewal>>| {
            !last.as_ref().is_some_and(|renewal| renewal.still_holds(snapshot))
        };
        if due.is_renewable && due.renewal.try_lock().is_ok_and(is_idle) {
            self.tasks.spawn(self.renewal(caller, snapshot, due));
        }
    }

    /// A grant newer than `stale`. It runs to its end even if the caller goes away.
    pub(super) async fn renew(
        &self,
        caller: &Caller,
        snapshot: &Arc<Snapshot>,
        stale: &Arc<Grant>,
    ) -> Outcome {
        if !stale.is_renewable {
            return Err(RenewalFailure::NotRenewable);
        }
        let renewing = self.detached(self.renewal(caller, snapshot, stale));
        let slow = || ToolError::upstream("Renewing the access token is taking long. Try again.");
        timeout(CALLER_WAITS, renewing)
            .await
            .unwrap_or_else(|_| Err(RenewalFailure::Failed(slow())))
    }

    fn renewal(
        &self,
        caller: &Caller,
        snapshot: &Arc<Snapshot>,
        stale: &Arc<Grant>,
    ) -> impl Future<Output = Outcome> + Send + use<> {
        let (namespace, caller) = (self.clone(), caller.clone());
        let (snapshot, stale) = (snapshot.clone(), stale.clone());
        async move {
            let mut last = stale.renewal.lock().await;
            if let Some(renewal) = last.as_ref().filter(|renewal| renewal.still_holds(&snapshot)) {
                return renewal.outcome.clone();
            }
            let id = GrantId::new(&snapshot, Some(&caller));
            let outcome = namespace.renew_stored(&caller, &snapshot, &id, &stale.version).await;
            if !matches!(outcome, Err(RenewalFailure::Failed(_))) {
                namespace.grants.forget(&id);
            }
            *last = Some(Renewal::new(outcome.clone(), last.as_ref(), &snapshot));
            outcome
        }
    }

    async fn renew_stored(
        &self,
        caller: &Caller,
        snapshot: &Snapshot,
        id: &GrantId,
        stale_version: &str,
    ) -> Outcome {
        let mut abandoned_since = None;
        loop {
            let (row, secrets) =
                self.store.bounded(self.read_grant(id)).await?.ok_or(RenewalFailure::Gone)?;
            let stored = Grant::new(&row, &secrets);
            if row.version != stale_version && !stored.is_due() {
                return Ok(stored);
            }
            let is_free = match row.leased_until {
                0 => true,
                until if until > clock::now() => {
                    abandoned_since = None;
                    false
                }
                _ => abandoned_since.get_or_insert_with(Instant::now).elapsed() > GRACE,
            };
            if !is_free {
                sleep(POLL).await;
            } else if self.store.bounded(self.take_lease(id, &row)).await?
                && let Some(renewed) = self.exchange(caller, snapshot, id, row, secrets).await?
            {
                return Ok(renewed);
            }
        }
    }

    /// `None` if the grant was revoked or replaced while the provider was being asked.
    async fn exchange(
        &self,
        caller: &Caller,
        snapshot: &Snapshot,
        id: &GrantId,
        row: Row,
        mut secrets: Secrets,
    ) -> Result<Option<Arc<Grant>>, RenewalFailure> {
        let asked_at = clock::now();
        match self.ask_provider(snapshot, &secrets).await {
            Ok(tokens) => secrets.accept(tokens, asked_at),
            // Client credentials have no consent to lose; only their client can be wrong.
            Err(TokenError::Dead(_)) if secrets.client.is_none() => {
                count_refresh("lost");
                let mut edit = self.edit(caller).await?;
                edit.drop_grant(snapshot, id, Some(&row.version), "grant.lose").await?;
                edit.commit().await?;
                return Ok(None);
            }
            Err(error) if snapshot.has_registered_client && error.rejects_client() => {
                count_refresh("lost");
                self.end_lease(id, &row.version, &row.version, None).await?;
                Box::pin(self.register_again(caller, snapshot)).await?;
                return Err(RenewalFailure::Gone);
            }
            Err(error) => {
                count_refresh("failed");
                self.end_lease(id, &row.version, &row.version, None).await?;
                return Err(RenewalFailure::Failed(not_renewed(snapshot, error)));
            }
        }
        count_refresh("ok");
        let version = token::new_id();
        let is_stored = self.end_lease(id, &row.version, &version, Some(&secrets)).await?;
        Ok(is_stored.then(|| Grant::new(&Row { version, ..row }, &secrets)))
    }

    async fn ask_provider(
        &self,
        snapshot: &Snapshot,
        secrets: &Secrets,
    ) -> Result<crate::oauth_client::Tokens, TokenError> {
        let (client, grant) = match (&secrets.client, &secrets.refresh_token) {
            (Some(client), _) => (Some(client), TokenGrant::ClientCredentials),
            (None, Some(token)) => (snapshot.client.as_ref(), TokenGrant::Refresh(token)),
            (None, None) => return Err(TokenError::Dead("there is no refresh token".into())),
        };
        let unset = || TokenError::Misconfigured("the connection has no OAuth client".into());
        let (provider, client) = snapshot.provider.as_ref().zip(client).ok_or_else(unset)?;
        provider.request_tokens(&self.egress, client, &grant).await
    }

    async fn take_lease(&self, id: &GrantId, seen: &Row) -> Result<bool> {
        let taken = sqlx::query(
            "UPDATE grants SET leased_until = $4 WHERE id = $1 AND version = $2 AND leased_until = $3",
        )
        .bind(id.stored())
        .bind(&seen.version)
        .bind(seen.leased_until)
        .bind(clock::after(LEASE))
        .execute(self.store.writers())
        .await?;
        Ok(taken.rows_affected() == 1)
    }

    /// New tokens exist nowhere else, so this outlasts an outage, a full disk or a rotation.
    async fn end_lease(
        &self,
        id: &GrantId,
        old_version: &str,
        new_version: &str,
        secrets: Option<&Secrets>,
    ) -> Result<bool> {
        let attempt = || async {
            let sealed = match secrets {
                Some(secrets) => Some(self.vault.seal(Table::Grants, &id.stored(), secrets).await?),
                None => None,
            };
            let ended = sqlx::query(
                "UPDATE grants SET version = $3, leased_until = 0, sealed = COALESCE($4, sealed)
                 WHERE id = $1 AND version = $2",
            );
            let ended = ended.bind(id.stored()).bind(old_version).bind(new_version).bind(sealed);
            Ok(ended.execute(self.store.writers()).await?.rows_affected() == 1)
        };
        let give_up_at = Instant::now() + KEEP_TRYING_TO_STORE;
        loop {
            match self.store.bounded(attempt()).await {
                Err(_) if Instant::now() < give_up_at => sleep(POLL).await,
                outcome => return outcome,
            }
        }
    }
}

fn not_renewed(snapshot: &Snapshot, error: TokenError) -> ToolError {
    let name = &snapshot.identity.name;
    match error {
        TokenError::Unavailable { cause, retry_after } => ToolError::upstream(format!(
            "The token endpoint of `{name}` is not working ({cause}). The grant is kept; try again \
             shortly."
        ))
        .with_retry_after(retry_after),
        TokenError::Dead(cause) | TokenError::Misconfigured(cause) => ToolError::upstream(format!(
            "The provider refused to issue a token for `{name}` ({cause}). The grant is kept. A \
             manager must check the connection's OAuth client, its secret and its scopes."
        )),
    }
}

/// SQLite has one server, so at its start any lease belongs to a process that is dead.
pub(crate) async fn release_leases(store: &Store) -> Result<()> {
    if store.dialect == Dialect::Sqlite {
        let release = sqlx::query("UPDATE grants SET leased_until = 0 WHERE leased_until <> 0");
        release.execute(store.writers()).await?;
    }
    Ok(())
}
