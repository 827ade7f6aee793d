//! The audit, with its filters and charts.

use askama::Template;
use axum::Router;
use axum::routing::get;
use connectory_namespace::{AuditEntry, AuditFilter, Error, Namespace, Result};
use jiff::{SignedDuration, Timestamp};

use super::chart::{self, Chart};
use super::page::{Page, PageResult};
use super::paging::ROWS;
use super::visit::Visit;
use super::words;

const SHOWN_BYTES: usize = 32_000;
const OUTCOMES: [&str; 14] = [
    "ok",
    "approval_required",
    "approval_denied",
    "consent_required",
    "invalid_arguments",
    "unauthorized",
    "forbidden",
    "not_found",
    "throttled",
    "timeout",
    "outcome_unknown",
    "egress_refused",
    "upstream_error",
    "cancelled",
];

#[derive(Template)]
#[template(path = "activity.html")]
struct ActivityPage {
    visit: Visit,
    days: u32,
    charts: Vec<Chart>,
    entries: Vec<AuditEntry>,
    /// The id that the next page's entries come before.
    older: Option<i64>,
}

#[derive(Template)]
#[template(path = "activity_entry.html")]
struct EntryPage {
    visit: Visit,
    entry: AuditEntry,
    detail: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/activity", get(show_activity))
        .route("/projects/{project}/activity/{name}", get(show_entry))
}

async fn show_activity(visit: Visit) -> PageResult<Page<ActivityPage>> {
    let Visit { namespace, person, project, query, .. } = &visit;
    let since = query.text("day").map(|day| start_of(&day)).transpose()?;
    let filter = AuditFilter {
        kind: query.word("kind")?,
        user: query.text("user"),
        target: query.text("target"),
        action: query.text("action"),
        outcome: query.text("outcome"),
        since,
        until: since.and_then(|since| since.checked_add(SignedDuration::from_hours(24)).ok()),
        before: query.number("before")?,
        limit: Some(ROWS as u32 + 1),
        project: (!query.has("everywhere")).then(|| project.clone()),
    };
    let mut entries = namespace.audit(person, &filter).await?;
    let older = (entries.len() > ROWS).then(|| entries[ROWS - 1].id);
    entries.truncate(ROWS);
    let (days, hours_per_bar) = match query.get("days") {
        "7" => (7, 4),
        "30" => (30, 24),
        _ => (1, 1),
    };
    let charts = chart::of(&namespace.activity(person, project, 24 * days).await?, hours_per_bar);
    Ok(Page(ActivityPage { visit, days, charts, entries, older }))
}

async fn show_entry(visit: Visit) -> PageResult<Page<EntryPage>> {
    let unknown = || Error::NotFound("The audit has no such entry.".into());
    let id: i64 = visit.name.parse().map_err(|_| unknown())?;
    let filter = AuditFilter {
        project: (!visit.person.is_admin()).then(|| visit.project.clone()),
        before: Some(id.saturating_add(1)),
        limit: Some(1),
        ..AuditFilter::default()
    };
    let entry = visit.namespace.audit(&visit.person, &filter).await?.pop();
    let entry = entry.filter(|entry| entry.id == id).ok_or_else(unknown)?;
    let detail = entry.detail.as_ref().map(|it| words::excerpt(&format!("{it:#}"), SHOWN_BYTES));
    Ok(Page(EntryPage { visit, entry, detail }))
}

fn start_of(day: &str) -> Result<Timestamp> {
    let start = format!("{day}T00:00:00Z").parse();
    start.map_err(|_| Error::in_field("day", "Write a day as YYYY-MM-DD."))
}

/// The class of an outcome. Waiting for a person is no failure.
fn tone(outcome: &str) -> &'static str {
    match outcome {
        "ok" => "good",
        "approval_required" | "consent_required" => "waiting",
        "cancelled" => "idle",
        _ => "bad",
    }
}
