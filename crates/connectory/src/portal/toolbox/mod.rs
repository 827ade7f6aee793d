//! A toolbox's pages: its versions, their differences, and promotion.

mod form;

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use connectory_namespace::{
    Error, Namespace, Result, Revision, ServerName, ToolboxDetail, ToolboxVersion,
};

use super::agent_setup::AgentSetup;
use super::differences::{Conflict, Differences};
use super::page::{Page, PageResult};
use super::paging::Paged;
use super::tool_table::ToolTable;
use super::visit::{Done, Posted, Visit};

const VERSIONS: usize = 10;

#[derive(Template)]
#[template(path = "toolbox.html")]
struct ToolboxPage {
    visit: Visit,
    detail: ToolboxDetail,
    versions: Paged<ToolboxVersion>,
    setup: AgentSetup,
    tools: ToolTable,
}

#[derive(Template)]
#[template(path = "toolbox_diff.html")]
struct DiffPage {
    visit: Visit,
    from: i64,
    to: i64,
    is_promoted: bool,
    revision: Revision,
    warnings: Vec<String>,
    differences: Differences,
    /// Why the version was not promoted just now.
    refusal: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/new-toolbox", get(form::show).post(form::save))
        .route("/projects/{project}/toolboxes/{name}", get(show_toolbox))
        .route("/projects/{project}/toolboxes/{name}/edit", get(form::show).post(form::save))
        .route("/projects/{project}/toolboxes/{name}/diff", get(show_diff))
        .route("/projects/{project}/toolboxes/{name}/promote", post(promote))
        .route("/projects/{project}/toolboxes/{name}/delete", post(delete))
}

async fn show_toolbox(visit: Visit) -> PageResult<Page<ToolboxPage>> {
    let Visit { namespace, person, project, name, query, .. } = &visit;
    let version = query.number("version")?;
    let detail = namespace.toolbox(person, project, name, version).await?;
    let version = version.filter(|version| *version != detail.toolbox.promoted_version);
    let server = namespace.server(person, &ServerName::toolbox(project, name, version)).await?;
    let newest_first = detail.versions.iter().rev().cloned().collect();
    let versions = Paged::by("versions", VERSIONS, newest_first, query);
    let (setup, tools) =
        (AgentSetup::new(&visit, server.name(), None), ToolTable::new(&visit, &server));
    Ok(Page(ToolboxPage { visit, detail, versions, setup, tools }))
}

async fn show_diff(visit: Visit) -> PageResult<Page<DiffPage>> {
    let to = visit.query.number("to")?;
    Ok(Page(DiffPage::load(visit, to).await?))
}

async fn promote(Posted(visit, form): Posted) -> PageResult<Response> {
    let version = form.number("version")?.ok_or_else(|| Error::invalid("Choose a version."))?;
    let Visit { namespace, person, .. } = &visit;
    match namespace.promote_toolbox(person, visit.place(), version, form.revision()).await {
        Err(Error::Stale(message)) => {
            let page = DiffPage::load(visit, Some(version)).await?;
            Ok(Conflict::answer(DiffPage { refusal: Some(message), ..page }))
        }
        promoted => Ok(promoted.map(|_| Done::Promoted.on_to(&visit.toolbox_path("")))?),
    }
}

async fn delete(Posted(visit, _): Posted) -> PageResult<Response> {
    visit.namespace.delete_toolbox(&visit.person, visit.place(), None).await?;
    Ok(Done::Deleted.on_to(&visit.at("")))
}

impl DiffPage {
    /// A version against the promoted one, or the promoted one against the one before it.
    async fn load(visit: Visit, to: Option<i64>) -> Result<Self> {
        let Visit { namespace, person, project, name, query, .. } = &visit;
        let ToolboxDetail { toolbox, revision, warnings, .. } =
            namespace.toolbox(person, project, name, to).await?;
        let (to, is_promoted) = (toolbox.version, toolbox.version == toolbox.promoted_version);
        let from = if is_promoted { (to - 1).max(1) } else { toolbox.promoted_version };
        let diff = namespace.diff_toolbox(person, visit.place(), Some(from), Some(to)).await?;
        let differences = Differences::new(&diff, query);
        Ok(Self { visit, from, to, is_promoted, revision, warnings, differences, refusal: None })
    }
}
