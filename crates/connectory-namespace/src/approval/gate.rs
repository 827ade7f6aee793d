//! The gate that a call must pass. Nothing that the agent sends bears on it but the call itself.

use connectory_toolkit::{Arguments, ErrorCode, ToolError, Upstream};
use serde_json::Value;

use super::{ApprovalState, AskedCall, Attempt, ShownRequest};
use crate::audit::{Record, recorded_in_time};
use crate::connection::{GovernedAction, Snapshot};
use crate::grant::Access;
use crate::store::clock;
use crate::store::{Db, from_word, to_json};
use crate::vault::token;
use crate::{Caller, Namespace, Result};
use connectory_controls::arguments;
use connectory_controls::shape::mask_error;

/// Per user. More than people can read would only bury the ones that matter.
const MOST_PENDING: i64 = 1000;
/// Per user. A list of approvals holds each request whole, and one agent must not make it unusable.
const MOST_PENDING_MIB: i64 = 128;

pub(crate) struct GatedCall<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) selected: &'a GovernedAction,
    pub(crate) sent: &'a Value,
    pub(crate) pinned: &'a Arguments,
    pub(crate) access: &'a Access<'a>,
    pub(crate) upstream: &'a Upstream<'a>,
}

/// What an approval is bound to.
struct Binding {
    /// The user, the tool and the exact arguments.
    fingerprint: String,
    /// The connection's configuration, and the grant.
    terms: String,
}

/// An approval of this very call that has not run out.
#[derive(sqlx::FromRow)]
struct Open {
    id: String,
    state: String,
    decided_by: Option<String>,
    reason: Option<String>,
}

impl Namespace {
    /// Uses up the call's approval, and records the call in the same commit. Otherwise says what
    /// the call is waiting for.
    pub(crate) async fn pass_gate(
        &self,
        call: &GatedCall<'_>,
        record: &mut Record,
    ) -> Result<(), ToolError> {
        let request = ShownRequest::of(&*call.selected.action, call.pinned)?;
        let binding = Binding::of(call);
        self.feed.check_reachable()?;
        loop {
            let open = binding.open(&mut *self.store.reader().await?).await?;
            let Some(open) = open else {
                self.ask(call, &binding, &request).await?;
                continue;
            };
            match from_word(&open.state)? {
                ApprovalState::Approved if self.spend(call.caller, &open.id, record).await? => {
                    return Ok(());
                }
                // A parallel repeat of the call got there first.
                ApprovalState::Approved => {}
                ApprovalState::Denied => return Err(denied(open)),
                _ => return Err(self.approval_required(&binding, &open.id).await?),
            }
        }
    }

    async fn spend(&self, caller: &Caller, id: &str, record: &mut Record) -> Result<bool> {
        let mut edit = recorded_in_time(self.edit(caller)).await?;
        let used = sqlx::query(
            "UPDATE approvals SET state = 'used', used_at = $2
             WHERE id = $1 AND state = 'approved' AND expires_at > $2",
        );
        if used.bind(id).bind(clock::now()).execute(edit.db()).await?.rows_affected() == 0 {
            return Ok(false);
        }
        recorded_in_time(edit.record(record.about_to_send(id).under_approval(id)?)).await?;
        // A commit that is given up on may still happen, and its record must then say "not sent".
        record.call_id = Some(id.to_owned());
        recorded_in_time(edit.commit()).await?;
        Ok(true)
    }

    async fn ask(
        &self,
        call: &GatedCall<'_>,
        binding: &Binding,
        request: &ShownRequest,
    ) -> Result<(), ToolError> {
        let mut asked = call.describe(request.clone()).await;
        // An earlier attempt's outcome may still be on its way to the store.
        self.audit.flush().await?;
        let mut edit = self.edit(call.caller).await?;
        if binding.open(edit.db()).await?.is_some() {
            return Ok(());
        }
        if !has_room(edit.db(), call.caller).await? {
            let message = format!(
                "You have reached the limit of {MOST_PENDING} calls, or {MOST_PENDING_MIB} MiB, \
                 that wait for approval. Have some decided first."
            );
            return Err(ToolError::new(ErrorCode::Throttled, message));
        }
        match Attempt::last(edit.db(), &binding.fingerprint).await? {
            Some(earlier) if earlier.ran() => asked.already_ran_at = Some(earlier.at),
            failure => asked.consequences.extend(failure.map(|it| it.to_string())),
        }
        let id = token::new_id();
        let identity = &call.snapshot.identity;
        sqlx::query(
            "INSERT INTO approvals (id, project, connection_id, user_name, fingerprint, terms,
                                    state, created_at, expires_at, call)
             VALUES ($1, $2, $3, $4, $5, $6, 'pending', $7, $8, $9)",
        )
        .bind(&id)
        .bind(&*identity.project)
        .bind(&identity.id)
        .bind(call.caller.user())
        .bind(&binding.fingerprint)
        .bind(&binding.terms)
        .bind(clock::now())
        .bind(clock::after(self.config.approval_lifetime))
        .bind(to_json(&asked))
        .execute(edit.db())
        .await
        .map_err(crate::Error::from)?;
        edit.commit().await?;
        self.announce(&identity.project, &id, call.caller.user(), &asked);
        Ok(())
    }

    async fn approval_required(&self, binding: &Binding, id: &str) -> Result<ToolError> {
        let url = self.approval_url(id);
        let mut message = format!(
            "This call needs a person's approval, and has not been sent. Ask the user to open \
             {url} and, once it is approved, repeat exactly the same call."
        );
        self.audit.flush().await?;
        let mut db = self.store.reader().await?;
        if let Some(earlier) = Attempt::last(&mut db, &binding.fingerprint).await? {
            message = format!("{earlier} {message}");
        }
        Ok(ToolError::new(ErrorCode::ApprovalRequired, message).with_url(url))
    }
}

impl GatedCall<'_> {
    async fn describe(&self, request: ShownRequest) -> AskedCall {
        let Self { snapshot, selected, .. } = self;
        let consequences = selected.action.consequences(self.pinned, self.upstream).await;
        let masked = |sentence| {
            self.access.with_masks(|masks| mask_error(ToolError::upstream(sentence), masks).message)
        };
        AskedCall {
            connection: snapshot.identity.name.to_string(),
            connector: snapshot.connector.name.clone(),
            publisher: snapshot.connector.publisher.clone(),
            tool: selected.tool.name.clone(),
            title: selected.tool.title.clone(),
            effect: selected.tool.effect,
            arguments: self.sent.clone(),
            request,
            consequences: consequences.into_iter().map(masked).collect(),
            already_ran_at: None,
            uses_own_grant: snapshot.trust.per_user,
            needs_second_person: snapshot.second_person,
        }
    }
}

impl Binding {
    fn of(call: &GatedCall<'_>) -> Self {
        let identity = &call.snapshot.identity;
        let arguments = arguments::canonical(call.sent);
        let parts = [call.caller.user(), &identity.id, &call.selected.operation, &arguments];
        let terms = format!("{}/{}", identity.revision, call.access.granted_at());
        Self { fingerprint: token::digest(&parts), terms }
    }

    async fn open(&self, db: &mut Db) -> Result<Option<Open>> {
        let open = sqlx::query_as(
            "SELECT id, state, decided_by, reason FROM approvals
             WHERE fingerprint = $1 AND terms = $2 AND state <> 'used' AND expires_at > $3
             ORDER BY serial DESC LIMIT 1",
        );
        let open = open.bind(&self.fingerprint).bind(&self.terms).bind(clock::now());
        Ok(open.fetch_optional(db).await?)
    }
}

async fn has_room(db: &mut Db, caller: &Caller) -> Result<bool> {
    // The `||` keeps the planner off the index of the user's whole history.
    let pending = sqlx::query_as(
        "SELECT COUNT(*), CAST(COALESCE(SUM(octet_length(call)), 0) AS BIGINT) FROM approvals
         WHERE state = 'pending' AND expires_at > $1 AND user_name || '' = $2",
    );
    let (count, bytes): (i64, i64) =
        pending.bind(clock::now()).bind(caller.user()).fetch_one(db).await?;
    Ok(count < MOST_PENDING && bytes < MOST_PENDING_MIB << 20)
}

fn denied(open: Open) -> ToolError {
    let reason = open.reason.map(|reason| format!(" Their reason: {reason}")).unwrap_or_default();
    let by = open.decided_by.unwrap_or_default();
    let message = format!("{by} denied this call, so it was not sent. Do not repeat it.{reason}");
    ToolError::new(ErrorCode::ApprovalDenied, message)
}
