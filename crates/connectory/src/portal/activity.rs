//! The audit, with its filters and charts.

use askama::Template;
use axum::Router;
use axum::routing::get;
use connectory_namespace::{AuditEntry, AuditFilter, Error, FAILED, Namespace, Result};
use jiff::{SignedDuration, Timestamp};

use super::chart::{self, Chart};
use super::page::{Page, PageResult};
use super::paging::ROWS;
use super::visit::Visit;
use super::words;

const SHOWN_BYTES: usize = 32_000;
const OUTCOMES: [(&str, &str); 16] = [
    ("ok", "Done"),
    (FAILED, "Failed, for any reason"),
    ("approval_required", "Needs approval"),
    ("consent_required", "Needs consent"),
    ("input_required", "Asked a question"),
    ("approval_denied", "Denied"),
    ("invalid_arguments", "Bad arguments"),
    ("unauthorized", "Credential refused"),
    ("forbidden", "Not allowed"),
    ("not_found", "Not found"),
    ("throttled", "Over a limit"),
    ("timeout", "Timed out"),
    ("outcome_unknown", "Outcome unknown"),
    ("egress_refused", "Address refused"),
    ("upstream_error", "Service error"),
    ("cancelled", "Cancelled"),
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
    /// The day that was asked for is none, as it is while its year is being typed.
    is_day_refused: bool,
}

#[derive(Template)]
#[template(path = "activity_entry.html")]
struct EntryPage {
    visit: Visit,
    entry: AuditEntry,
    detail: Option<String>,
    via: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/activity", get(show_activity))
        .route("/projects/{project}/activity/{name}", get(show_entry))
}

async fn show_activity(visit: Visit) -> PageResult<Page<ActivityPage>> {
    let Visit { namespace, person, project, query, .. } = &visit;
    let since = query.text("day").and_then(|day| start_of(&day));
    let is_day_refused = query.has("day") && since.is_none();
    let (mut target, mut toolbox) = (query.text("target"), None);
    if let Some(name) = &target
        && is_toolbox(&visit, name).await?
    {
        toolbox = target.take();
    }
    let filter = AuditFilter {
        kind: query.word("kind")?,
        user: query.text("user"),
        target,
        toolbox,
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
    Ok(Page(ActivityPage { visit, days, charts, entries, older, is_day_refused }))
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
    let via = visit.namespace.describe_via(&visit.person, &entry).await?;
    Ok(Page(EntryPage { visit, entry, detail, via }))
}

/// A name that a connection has too stands for the connection.
async fn is_toolbox(visit: &Visit, name: &str) -> Result<bool> {
    let Visit { namespace, person, project, .. } = visit;
    Ok(namespace.toolboxes(person, project).await?.iter().any(|it| it.name == name)
        && namespace.connections(person, project).await?.iter().all(|it| it.name != name))
}

fn start_of(day: &str) -> Option<Timestamp> {
    format!("{day}T00:00:00Z").parse().ok()
}

fn outcome_title(outcome: &str) -> &str {
    OUTCOMES.iter().find(|(word, _)| *word == outcome).map_or(outcome, |(_, title)| title)
}

/// What a call that failed was told.
fn cause(entry: &AuditEntry) -> Option<&str> {
    entry.detail.as_ref()?["error"].as_str()
}

/// The class of an outcome. Waiting for a person is no failure.
fn tone(outcome: &str) -> &'static str {
    match outcome {
        "ok" => "good",
        "approval_required" | "consent_required" | "input_required" => "waiting",
        "cancelled" => "idle",
        _ => "bad",
    }
}
