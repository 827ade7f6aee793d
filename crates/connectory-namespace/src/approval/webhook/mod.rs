//! A project's webhook, which tells its people and programs of approvals and consents.
//!
//! An event is stored in the commit that causes it and posted afterwards, so none is lost to a
//! restart or a receiver that is down. The price is that a receiver may get one twice, and must
//! tell by its `webhook-id`. No event has a call's arguments: a chat room is not an approver.

mod delivery;
mod event;
mod receiver;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::event::EventKind;
pub(crate) use self::event::announce_consent;
pub(super) use self::event::{Event, Subject, Subscription};
use self::receiver::Receiver;
use crate::document::Secret;
use crate::identity::check_project;
use crate::store::{Db, clock, from_json, to_json};
use crate::vault::Table;
use crate::{Error, Namespace, Person, Result, Revision, Role};

/// What is left out stays as it was.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookDocument {
    /// Kept sealed, since for Slack the URL is the credential. Giving it makes a new signing secret.
    pub url: Option<Secret>,
    /// At first only `approval.requested`.
    pub events: Option<BTreeSet<EventKind>>,
    /// Whether a burst of approvals for one user and tool becomes one post. At first it does not.
    pub group_bursts: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    pub origin: String,
    /// For checking `webhook-signature`. Shown only when the URL is set.
    pub signing_secret: Option<String>,
    pub events: BTreeSet<EventKind>,
    pub group_bursts: bool,
    /// How many events have yet to be delivered.
    pub waiting: i64,
    pub last_delivered_at: Option<Timestamp>,
    /// Whether the last post failed.
    pub failing: bool,
    pub last_failure: Option<String>,
    pub last_failed_at: Option<Timestamp>,
    /// How many events were dropped after a day of tries, since the URL was set.
    pub given_up: i64,
    /// Changes with the URL, the events and `group_bursts`.
    pub revision: Revision,
}

#[derive(sqlx::FromRow)]
struct WebhookRow {
    sealed: Vec<u8>,
    events: String,
    group_bursts: i64,
    failures: i64,
    failure: Option<String>,
    failed_at: Option<i64>,
    delivered_at: Option<i64>,
    given_up: i64,
}

impl WebhookRow {
    async fn load(db: &mut Db, project: &str) -> Result<Option<Self>> {
        let row = sqlx::query_as("SELECT * FROM webhooks WHERE id = $1").bind(project);
        Ok(row.fetch_optional(db).await?)
    }

    /// The signing secret stands for the URL. It is new with each, and unlike a URL it cannot be guessed.
    fn revision(&self, receiver: &Receiver) -> Revision {
        Revision::of(&[&receiver.signing_secret(), &self.events, &self.group_bursts.to_string()])
    }
}

impl Namespace {
    pub async fn set_webhook(
        &self,
        person: &Person,
        project: &str,
        document: &WebhookDocument,
        seen: Option<Revision>,
    ) -> Result<Webhook> {
        person.require(Role::Manager, project)?;
        if document.events.as_ref().is_some_and(BTreeSet::is_empty) {
            return Err(Error::in_field("events", "Choose at least one, or remove the webhook."));
        }
        let new = document.url.as_ref().map(|url| Receiver::new(url.expose())).transpose()?;
        let sealed = match &new {
            Some(receiver) => Some(self.vault.seal(Table::Webhooks, project, receiver).await?),
            None => None,
        };
        let origin = match &new {
            Some(receiver) => receiver.origin()?,
            None => self.webhook(person, project).await?.ok_or_else(needs_url)?.origin,
        };
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), project).await?;
        if seen.is_some() {
            let revision = match WebhookRow::load(edit.db(), project).await? {
                Some(row) => {
                    row.revision(&self.vault.unseal(Table::Webhooks, project, &row.sealed).await?)
                }
                None => Revision::ABSENT,
            };
            revision.check(seen, "webhook", "Someone has saved or removed it.")?;
        }
        if let Some(sealed) = sealed {
            point_at(edit.db(), project, sealed).await?;
        }
        sqlx::query(
            "UPDATE webhooks SET events = COALESCE($2, events),
               group_bursts = COALESCE($3, group_bursts) WHERE id = $1",
        )
        .bind(project)
        .bind(document.events.as_ref().map(to_json))
        .bind(document.group_bursts.map(i64::from))
        .execute(edit.db())
        .await?;
        edit.audit(project, "webhook.set", &origin).await?;
        edit.commit().await?;
        let webhook = self.webhook(person, project).await?.ok_or_else(needs_url)?;
        Ok(Webhook { signing_secret: new.map(|it| it.signing_secret()), ..webhook })
    }

    pub async fn webhook(&self, person: &Person, project: &str) -> Result<Option<Webhook>> {
        person.require(Role::Manager, project)?;
        let row = WebhookRow::load(&mut *self.store.reader().await?, project).await?;
        let Some(row) = row else { return Ok(None) };
        let waiting = sqlx::query_scalar("SELECT COUNT(*) FROM webhook_events WHERE project = $1");
        let receiver: Receiver = self.vault.unseal(Table::Webhooks, project, &row.sealed).await?;
        Ok(Some(Webhook {
            revision: row.revision(&receiver),
            origin: receiver.origin()?,
            signing_secret: None,
            events: from_json(row.events)?,
            group_bursts: row.group_bursts != 0,
            waiting: waiting.bind(project).fetch_one(self.store.readers()).await?,
            last_delivered_at: row.delivered_at.map(clock::timestamp),
            failing: row.failures > 0,
            last_failure: row.failure,
            last_failed_at: row.failed_at.map(clock::timestamp),
            given_up: row.given_up,
        }))
    }

    /// The projects that `person` manages whose webhook has failed several times in a row.
    pub async fn failing_webhooks(&self, person: &Person) -> Result<Vec<String>> {
        let failing = sqlx::query_scalar("SELECT id FROM webhooks WHERE failures > 1 ORDER BY id");
        let mut projects: Vec<String> = failing.fetch_all(self.store.readers()).await?;
        projects.retain(|project| person.has(Role::Manager, project));
        Ok(projects)
    }

    pub async fn remove_webhook(&self, person: &Person, project: &str) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        let removed = sqlx::query("DELETE FROM webhooks WHERE id = $1").bind(project);
        if removed.execute(edit.db()).await?.rows_affected() == 0 {
            return Err(Error::NotFound(format!("The project `{project}` has no webhook.")));
        }
        let unsent = sqlx::query("DELETE FROM webhook_events WHERE project = $1").bind(project);
        unsent.execute(edit.db()).await?;
        edit.audit(project, "webhook.remove", project).await?;
        edit.commit().await
    }
}

/// What the old receiver did not take goes to the new one at once.
async fn point_at(db: &mut Db, project: &str, sealed: Vec<u8>) -> Result<()> {
    let set = sqlx::query(
        "INSERT INTO webhooks (id, sealed) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET sealed = $2, busy_until = 0, failures = 0, failure = NULL,
           failed_at = NULL, delivered_at = NULL, given_up = 0",
    );
    set.bind(project).bind(sealed).execute(&mut *db).await?;
    Ok(delivery::hurry(db, project).await?)
}

fn needs_url() -> Error {
    Error::in_field("url", "The project has no webhook yet, so give its URL.")
}
