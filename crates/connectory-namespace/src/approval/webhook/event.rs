//! The events, and putting them in the outbox. Each has a `text`, which Slack-style receivers show.

use std::collections::BTreeSet;

use connectory_toolkit::{Effect, visible};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::store::{Db, clock, from_json};
use crate::vault::token;
use crate::{Approval, EndUserName, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub enum EventKind {
    #[serde(rename = "approval.requested")]
    ApprovalRequested,
    #[serde(rename = "approval.decided")]
    ApprovalDecided,
    /// For a call that used an approval.
    #[serde(rename = "call.completed")]
    CallCompleted,
    #[serde(rename = "consent.completed")]
    ConsentCompleted,
}

/// The approval that an event is about.
#[derive(Serialize, Deserialize)]
pub(in crate::approval) struct Subject {
    pub(in crate::approval) id: String,
    pub(in crate::approval) url: String,
    pub(in crate::approval) project: String,
    pub(in crate::approval) connection: String,
    pub(in crate::approval) user: String,
    pub(in crate::approval) tool: String,
    pub(in crate::approval) effect: Effect,
}

pub(in crate::approval) struct Event {
    pub(in crate::approval) project: String,
    kind: EventKind,
    id: String,
    /// What the events of one burst have in common.
    burst: Option<String>,
    pub(super) payload: Value,
}

/// What a project's webhook has asked for, which is nothing if it has none.
#[derive(Default)]
pub(in crate::approval) struct Subscription {
    events: BTreeSet<EventKind>,
    group_bursts: bool,
}

impl EventKind {
    pub const ALL: [Self; 4] = [
        Self::ApprovalRequested,
        Self::ApprovalDecided,
        Self::CallCompleted,
        Self::ConsentCompleted,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::ApprovalRequested => "approval.requested",
            Self::ApprovalDecided => "approval.decided",
            Self::CallCompleted => "call.completed",
            Self::ConsentCompleted => "consent.completed",
        }
    }
}

impl Subject {
    pub(in crate::approval) fn of(approval: &Approval) -> Self {
        Self {
            id: approval.id.clone(),
            url: approval.url.clone(),
            project: approval.project.clone(),
            connection: approval.call.connection.clone(),
            user: approval.user.clone(),
            tool: approval.call.tool.clone(),
            effect: approval.call.effect,
        }
    }

    fn call(&self) -> String {
        format!("{} ({}) on {}/{}", self.tool, self.effect, self.project, self.connection)
    }
}

impl Event {
    pub(in crate::approval) fn approval_requested(subject: &Subject) -> Self {
        let Subject { id, url, connection, user, tool, .. } = subject;
        let text = format!("{user} asks to run {}. Decide: {url}", subject.call());
        let event = Self::about(subject, EventKind::ApprovalRequested, &text);
        Self { id: id.clone(), burst: Some(token::digest(&[user, connection, tool])), ..event }
    }

    /// Still has the first `approval`, for a receiver that knows of no bursts.
    pub(super) fn burst(first: &Subject, ids: &[&str]) -> Self {
        let (user, count, url) = (&first.user, ids.len(), format!("{}/group", first.url));
        let text = format!("{user} asks to run {} {count} times. Decide: {url}", first.call());
        let mut event = Self::about(first, EventKind::ApprovalRequested, &text);
        event.payload["group"] = json!({ "count": count, "url": url, "ids": ids });
        event
    }

    pub(in crate::approval) fn approval_decided(subject: &Subject, approval: &Approval) -> Self {
        let (by, state) = (approval.decided_by.as_deref(), approval.state.as_str());
        let (user, call) = (&subject.user, subject.call());
        let text = format!("{} {state} the call of {call} by {user}.", by.unwrap_or_default());
        let mut event = Self::about(subject, EventKind::ApprovalDecided, &text);
        let about = &mut event.payload["approval"];
        about["state"] = state.into();
        about["decided_by"] = by.into();
        about["reason"] = approval.reason.as_deref().into();
        event
    }

    pub(in crate::approval) fn call_completed(subject: &Subject, outcome: &str) -> Self {
        let text = format!("The call of {} by {} ended: {outcome}.", subject.call(), subject.user);
        let mut event = Self::about(subject, EventKind::CallCompleted, &text);
        event.payload["outcome"] = outcome.into();
        event
    }

    fn about(subject: &Subject, kind: EventKind, text: &str) -> Self {
        let mut event = Self::new(&subject.project, kind, text);
        event.payload["approval"] = json!(subject);
        event.naming(&subject.user)
    }

    fn naming(mut self, user: &str) -> Self {
        if let Some(name) = EndUserName::parse(user) {
            self.payload["app"] = name.app.into();
            self.payload["end_user"] = name.id.into();
        }
        self
    }

    fn new(project: &str, kind: EventKind, text: &str) -> Self {
        // Slack reads `<…>` as a link or a mention.
        let text = visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let payload =
            json!({ "text": text, "type": kind, "timestamp": clock::timestamp(clock::now()) });
        Self { project: project.to_owned(), kind, id: token::new_id(), burst: None, payload }
    }
}

impl Subscription {
    pub(in crate::approval) async fn load(db: &mut Db, project: &str) -> sqlx::Result<Self> {
        let row = sqlx::query_as("SELECT events, group_bursts FROM webhooks WHERE id = $1");
        let row: Option<(String, i64)> = row.bind(project).fetch_optional(db).await?;
        Ok(row.map_or_else(Self::default, |(events, group_bursts)| Self {
            events: from_json(events).unwrap_or_default(),
            group_bursts: group_bursts != 0,
        }))
    }

    /// Says whether the event was wanted.
    pub(in crate::approval) async fn offer(&self, db: &mut Db, event: Event) -> sqlx::Result<bool> {
        if !self.events.contains(&event.kind) {
            return Ok(false);
        }
        sqlx::query(
            "INSERT INTO webhook_events (id, project, burst, payload, created_at, tries, due_at)
             VALUES ($1, $2, $3, $4, $5, 0, $5)",
        )
        .bind(event.id)
        .bind(event.project)
        .bind(event.burst.filter(|_| self.group_bursts))
        .bind(event.payload.to_string())
        .bind(clock::now())
        .execute(db)
        .await?;
        Ok(true)
    }
}

/// `db` is in the transaction that stores the grant.
pub(crate) async fn announce_consent(
    db: &mut Db,
    (project, connection): (&str, &str),
    user: &str,
    shared: bool,
) -> Result<()> {
    let text = format!("{user} has consented to {project}/{connection}.");
    let mut event = Event::new(project, EventKind::ConsentCompleted, &text).naming(user);
    event.payload["consent"] =
        json!({ "project": project, "connection": connection, "user": user, "shared": shared });
    Subscription::load(db, project).await?.offer(db, event).await?;
    Ok(())
}
