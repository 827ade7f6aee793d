//! The page at which a person decides one call.

use std::time::Duration;

use askama::Template;
use axum::extract::{Path, State};
use axum::response::{Redirect, Response};
use connectory_namespace::{Approval, ApprovalState, Namespace, Result, StandingTerms};
use connectory_toolkit::visible;
use indexmap::IndexMap;

use super::{Progress, arguments, decision, progress};
use crate::download;
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::visitor::{SignedIn, Submitted};
use crate::portal::words;

/// How long a standing approval may last, in minutes.
const SPANS: [(u64, &str); 4] = [(15, "15 minutes"), (60, "hour"), (480, "8 hours"), (1440, "day")];

#[derive(Template)]
#[template(path = "approval.html")]
pub(super) struct ApprovalPage {
    approval: Approval,
    progress: Progress,
    arguments: IndexMap<String, String>,
    request: String,
    form_token: String,
}

pub(super) async fn show(
    State(namespace): State<Namespace>,
    SignedIn(person): SignedIn,
    Path(id): Path<String>,
) -> PageResult<Page<ApprovalPage>> {
    let approval = namespace.approval(&person, &id).await?;
    Ok(Page(ApprovalPage {
        progress: progress(&approval),
        arguments: arguments::by_path(&approval),
        request: words::excerpt(&approval.call.request_without_files(), usize::MAX),
        form_token: person.form_token()?,
        approval,
    }))
}

pub(super) async fn download_file(
    State(namespace): State<Namespace>,
    SignedIn(person): SignedIn,
    Path((id, position)): Path<(String, usize)>,
) -> PageResult<Response> {
    let (file, bytes) = namespace.approval_file(&person, &id, position).await?;
    Ok(download::approval_file(file.name.as_deref(), bytes))
}

pub(super) async fn decide(
    State(namespace): State<Namespace>,
    Path(id): Path<String>,
    Submitted { person, form }: Submitted,
) -> PageResult<Redirect> {
    let reason = Some(form.get("reason"));
    let decided = match form.get("decision") {
        "standing" => namespace.approve_standing(&person, &id, &terms(&form)?, reason).await,
        pressed => namespace.decide(&person, &id, decision(pressed)?, reason).await,
    };
    Ok(Redirect::to(&format!("/approvals/{}", decided?.id)))
}

fn terms(form: &Params) -> Result<StandingTerms> {
    let minutes: u32 = form.number("minutes")?.unwrap_or_default();
    Ok(StandingTerms {
        duration: Duration::from_secs(60) * minutes,
        calls: form.number("calls")?.unwrap_or_default(),
        vary: form.all("vary").map(str::to_owned).collect(),
    })
}
