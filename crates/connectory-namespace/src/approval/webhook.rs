//! Telling a project's people that a call waits for them.
//!
//! The payload is one that Slack-style incoming webhooks accept, signed as the Standard Webhooks
//! specification has it. It leaves out the arguments: a chat room is not an approver.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{Origin, Transport};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::Sha256;
use utoipa::ToSchema;

use super::AskedCall;
use crate::document::Secret;
use crate::identity::check_project;
use crate::store::clock;
use crate::vault::Table;
use crate::vault::token;
use crate::{Error, Namespace, Person, Result, Role};
use connectory_toolkit::visible;

const SECRET_PREFIX: &str = "whsec_";
const TIMEOUT: Duration = Duration::from_secs(10);
const PAUSES_BEFORE_TRIES: [Duration; 3] =
    [Duration::ZERO, Duration::from_secs(5), Duration::from_secs(60)];

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookDocument {
    /// Kept sealed, since for Slack the URL is the credential.
    pub url: Secret,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    pub origin: String,
    /// For checking `webhook-signature`. Shown only when the webhook is set.
    pub signing_secret: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    url: String,
    key: [u8; 32],
}

impl Namespace {
    pub async fn set_webhook(
        &self,
        person: &Person,
        project: &str,
        document: &WebhookDocument,
    ) -> Result<Webhook> {
        person.require(Role::Manager, project)?;
        let sealed = Sealed { url: document.url.expose().to_owned(), key: token::random() };
        let origin = sealed.origin()?;
        let stored = self.vault.seal(Table::Webhooks, project, &sealed).await?;
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), project).await?;
        sqlx::query(
            "INSERT INTO webhooks (id, sealed) VALUES ($1, $2)
             ON CONFLICT (id) DO UPDATE SET sealed = $2",
        )
        .bind(project)
        .bind(stored)
        .execute(edit.db())
        .await?;
        edit.audit(project, "webhook.set", &origin).await?;
        edit.commit().await?;
        let signing_secret = Some(format!("{SECRET_PREFIX}{}", STANDARD.encode(sealed.key)));
        Ok(Webhook { origin, signing_secret })
    }

    pub async fn webhook(&self, person: &Person, project: &str) -> Result<Option<Webhook>> {
        person.require(Role::Manager, project)?;
        let origin = self.read_webhook(project).await?.map(|sealed| sealed.origin()).transpose()?;
        Ok(origin.map(|origin| Webhook { origin, signing_secret: None }))
    }

    pub async fn remove_webhook(&self, person: &Person, project: &str) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        let removed = sqlx::query("DELETE FROM webhooks WHERE id = $1").bind(project);
        if removed.execute(edit.db()).await?.rows_affected() == 0 {
            return Err(Error::NotFound(format!("The project `{project}` has no webhook.")));
        }
        edit.audit(project, "webhook.remove", project).await?;
        edit.commit().await
    }

    /// The agent does not wait for this, and the approval does not depend on it.
    pub(super) fn announce(&self, project: &str, id: &str, user: &str, call: &AskedCall) {
        let AskedCall { connection, tool, effect, .. } = call;
        let url = self.approval_url(id);
        let text = format!("{user} asks to run {tool} ({effect}) on {project}/{connection}.");
        let payload = json!({
            "text": format!("{} Decide: {url}", as_plain_text(&text)),
            "type": "approval.requested",
            "approval": {
                "id": id, "url": url, "project": project, "connection": connection,
                "user": user, "tool": tool, "effect": effect,
            },
        });
        let (namespace, project, id) = (self.clone(), project.to_owned(), id.to_owned());
        self.in_background(async move {
            if let Err(error) = namespace.deliver(&project, &id, payload.to_string()).await {
                tracing::warn!(project, %error, "the approval webhook was not delivered");
            }
        });
    }

    async fn deliver(&self, project: &str, id: &str, payload: String) -> Result<()> {
        let Some(webhook) = self.read_webhook(project).await? else { return Ok(()) };
        let mut failure = String::new();
        for pause in PAUSES_BEFORE_TRIES {
            tokio::time::sleep(pause).await;
            let request = webhook.request(id, clock::now() / 1000, &payload)?;
            failure = match self.egress.open(TIMEOUT).send(request).await {
                Ok(response) if response.status().is_success() => return Ok(()),
                Ok(response) => format!("it answered {}", response.status()),
                Err(error) => error.to_string(),
            };
        }
        Err(Error::Upstream(failure))
    }

    async fn read_webhook(&self, project: &str) -> Result<Option<Sealed>> {
        let sealed: Option<Vec<u8>> =
            sqlx::query_scalar("SELECT sealed FROM webhooks WHERE id = $1")
                .bind(project)
                .fetch_optional(self.store.readers())
                .await?;
        let Some(sealed) = sealed else { return Ok(None) };
        self.vault.unseal(Table::Webhooks, project, &sealed).await.map(Some)
    }
}

impl Sealed {
    fn origin(&self) -> Result<String> {
        let origin = Origin::of(&self.url).filter(|_| self.url.parse::<http::Uri>().is_ok());
        origin.map(|origin| origin.to_string()).ok_or_else(not_a_url)
    }

    fn request(
        &self,
        id: &str,
        timestamp: i64,
        payload: &str,
    ) -> Result<connectory_toolkit::Request> {
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes any key");
        mac.update(format!("{id}.{timestamp}.{payload}").as_bytes());
        http::Request::post(&self.url)
            .header(http::header::CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())),
            )
            .body(payload.to_owned().into())
            .map_err(|_| not_a_url())
    }
}

fn not_a_url() -> Error {
    Error::in_field("url", "Give an http or https URL.")
}

/// Slack reads `<…>` as a link or a mention.
fn as_plain_text(text: &str) -> String {
    visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
