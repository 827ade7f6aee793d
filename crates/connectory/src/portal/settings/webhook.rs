//! A project's webhook: what it is told of, and whether that arrives.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::document::Secret;
use connectory_namespace::{EventKind, Result, Revision, Webhook, WebhookDocument};

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "webhook.html")]
pub(super) struct WebhookPage {
    visit: Visit,
    webhook: Option<Webhook>,
    fields: Fields,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<WebhookPage>> {
    Ok(Page(WebhookPage::load(visit).await?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let (Visit { namespace, person, project, .. }, path) = (&visit, visit.at("/webhook"));
    if form.is("do", "remove") {
        namespace.remove_webhook(person, project).await?;
        return Ok(Done::Deleted.on_to(&path));
    }
    let document = WebhookDocument {
        url: form.text("url").map(Secret::from),
        events: Some(EventKind::ALL.into_iter().filter(|kind| form.has(&field(*kind))).collect()),
        group_bursts: Some(form.has("group_bursts")),
    };
    match namespace.set_webhook(person, project, &document, form.revision()).await {
        Ok(webhook) if webhook.signing_secret.is_none() => Ok(Done::Saved.on_to(&path)),
        Ok(webhook) => Ok(Page(WebhookPage::new(visit, Some(webhook))).into_response()),
        Err(error) => WebhookPage::load(visit).await?.refused(&form, error),
    }
}

impl WebhookPage {
    async fn load(visit: Visit) -> Result<Self> {
        let webhook = visit.namespace.webhook(&visit.person, &visit.project).await?;
        Ok(Self::new(visit, webhook))
    }

    fn new(visit: Visit, webhook: Option<Webhook>) -> Self {
        let url = Field::secret("url", "URL").required(webhook.is_none()).help(match webhook {
            Some(_) => "Leave it empty to keep the URL and its signing secret.",
            None => "Such as an incoming webhook of Slack. It is kept sealed.",
        });
        let events = EventKind::ALL.map(|kind| {
            let usual = kind == EventKind::ApprovalRequested;
            let is_wanted = webhook.as_ref().map_or(usual, |it| it.events.contains(&kind));
            Field::check(&field(kind), title(kind), is_wanted).help(&format!("`{}`", kind.as_str()))
        });
        let is_grouping = webhook.as_ref().is_some_and(|it| it.group_bursts);
        let bursts = Field::check("group_bursts", "Make one message of a burst", is_grouping).help(
            "Many calls of one tool by one user get one post, with a count and a link to them all.",
        );
        let fields = Fields::from_iter([url].into_iter().chain(events).chain([bursts]));
        let revision = webhook.as_ref().map_or(Revision::ABSENT, |it| it.revision);
        Self { visit, webhook, fields: fields.based_on(revision) }
    }
}

impl FormPage for WebhookPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

fn field(kind: EventKind) -> String {
    format!("events.{}", kind.as_str())
}

fn title(kind: EventKind) -> &'static str {
    match kind {
        EventKind::ApprovalRequested => "A call waits for a person",
        EventKind::ApprovalDecided => "A call is approved or denied",
        EventKind::CallCompleted => "An approved call has ended",
        EventKind::ConsentCompleted => "Someone has consented",
    }
}
