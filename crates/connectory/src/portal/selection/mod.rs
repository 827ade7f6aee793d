//! The third step: selecting actions. Its pages pass a [`Draft`] to one another, and only the
//! review's last button saves it.

mod draft;
mod review;
mod rules;
mod statement;

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use connectory_namespace::{ConnectorDetail, Error, Namespace, Result, ServerName, ToolView};
use connectory_toolkit::ActionSummary;
use connectory_toolkit::Effect;

use self::draft::Draft;
use super::catalog::matching;
use super::differences::Conflict;
use super::page::{Page, PageResult};
use super::paging::Paged;
use super::params::Params;
use super::visit::{Posted, Visit};

/// The fields that say which actions are in view.
const VIEW: [&str; 4] = ["q", "effect", "only", "page"];
/// More than this takes a good part of a model's context before any work is done.
const MANY_TOKENS: usize = 20_000;

#[derive(Template)]
#[template(path = "select.html")]
struct SelectPage {
    visit: Visit,
    draft: Draft,
    view: Params,
    actions: Paged<ActionSummary>,
    offered: usize,
    takes_statements: bool,
    problem: Option<Problem>,
    conflict: Option<Conflict>,
}

/// Why a draft could not be saved as it is.
struct Problem {
    message: String,
    /// The action whose rules would mend it.
    action: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/projects/{project}/connections/{name}/actions", get(start).post(go_on))
}

async fn start(visit: Visit) -> PageResult<Response> {
    let (draft, view) = (Draft::of_saved(&visit).await?, view_of(&visit.query));
    list(visit, draft, view, "").await
}

async fn go_on(Posted(visit, form): Posted) -> PageResult<Response> {
    let Some(mut draft) = Draft::open(&visit, form.get("draft")).await? else {
        return start_again(visit, &form).await;
    };
    // Only the rows that were in view say anything by not being ticked.
    draft.retain(|name| !form.is("shown", name) || form.is("selected", name));
    form.all("selected").for_each(|name| draft.select(name));
    if form.has("rules_for") {
        return rules::show(visit, draft, &form).await;
    }
    match form.get("do") {
        "keep_rules" => rules::keep(visit, draft, &form).await,
        "write_statement" => statement::show(visit, draft, &form).await,
        "check_statement" | "keep_statement" => statement::check(visit, draft, &form).await,
        "remove_statement" => {
            draft.retain(|name| !form.is("statement_for", name));
            list(visit, draft, view_of(&form), "").await
        }
        "" if form.has("statement_for") => statement::show(visit, draft, &form).await,
        "review" => review::show(visit, draft).await,
        "save" => review::save(visit, draft, &form).await,
        "leave_review" => review::leave(visit, draft, &form).await,
        bulk => list(visit, draft, view_of(&form), bulk).await,
    }
}

/// A new search starts at the first page, and any other button stays at the page that it is on.
fn view_of(params: &Params) -> Params {
    let stays = params.has("at_page") && (params.has("do") || params.has("rules_for"));
    let source = |name| if name == "page" && stays { "at_page" } else { name };
    VIEW.into_iter().map(|name| (name, params.get(source(name)))).collect()
}

/// The saved selection, in place of a draft whose starting point is no longer kept.
async fn start_again(visit: Visit, form: &Params) -> PageResult<Response> {
    // The editor of a statement has its `text`, which is in no draft yet.
    let typed = Draft::in_words(form.get("draft"))? + form.get("text");
    let conflict = Some(Conflict::of_unknown_base(&visit.name, typed));
    let draft = Draft::of_saved(&visit).await?;
    let page = select_page(visit, draft, view_of(form), "").await?;
    Ok(Conflict::answer(SelectPage { conflict, ..page }))
}

async fn list(visit: Visit, draft: Draft, view: Params, bulk: &str) -> PageResult<Response> {
    Ok(Page(select_page(visit, draft, view, bulk).await?).into_response())
}

async fn select_page(
    visit: Visit,
    mut draft: Draft,
    view: Params,
    bulk: &str,
) -> Result<SelectPage> {
    let Visit { namespace, person, project, name, .. } = &visit;
    let mut offered = namespace.offered_actions(person, project, name).await?;
    let ConnectorDetail { summary, mut lookups, .. } =
        namespace.connector(person, &draft.saved.connector).await?;
    lookups.retain(|lookup| offered.iter().all(|action| action.name != lookup.name));
    offered.extend(lookups);
    if summary.capabilities.discovers {
        offered = [withdrawn(&visit, &offered).await?, offered].concat();
    }

    let mut found = matching(&offered, &view);
    if bulk == "clear" {
        // A statement is work that no tick brings back.
        let written = Vec::from_iter(draft.statements().map(|entry| entry.name.clone()));
        draft.retain(|name| written.iter().any(|it| it == name));
    }
    found.retain(|action| !view.has("only") || draft.has(&action.name));
    for action in found.iter().filter(|action| action.runnable) {
        if bulk == "all" || (bulk == "reads" && action.effect == Effect::Read) {
            draft.select(&action.name);
        }
    }
    let mut problem = None;
    if draft.tokens().is_none() {
        problem = draft.preview(&visit).await.err().map(Problem::of).transpose()?;
    }
    let actions = Paged::new(found.into_iter().cloned().collect(), &view);
    let offered = offered.len();
    let takes_statements = summary.capabilities.statement_language.is_some();
    Ok(SelectPage {
        visit,
        draft,
        view,
        actions,
        offered,
        takes_statements,
        problem,
        conflict: None,
    })
}

/// The tools that a remote server no longer offers. They need rows, or nobody could untick them.
async fn withdrawn(visit: &Visit, offered: &[ActionSummary]) -> Result<Vec<ActionSummary>> {
    let Visit { namespace, person, project, name, .. } = visit;
    let mut tools = namespace.server(person, &ServerName::connection(project, name)).await?.tools();
    tools.retain(|tool| offered.iter().all(|action| action.name != tool.action));
    let row = |tool: ToolView| ActionSummary {
        name: tool.action,
        title: tool.title,
        description: tool.description,
        effect: tool.effect,
        runnable: false,
        reason: Some("the server no longer offers it".into()),
        method: String::new(),
        path: String::new(),
    };
    Ok(tools.into_iter().map(row).collect())
}

impl SelectPage {
    fn is_narrowed(&self) -> bool {
        self.actions.pager.total < self.offered
    }

    fn is_costly(&self) -> bool {
        self.draft.tokens() > Some(MANY_TOKENS)
    }
}

impl Problem {
    fn of(error: Error) -> Result<Self> {
        let Error::Invalid { field, message } = error else { return Err(error) };
        let action = field.as_deref().and_then(|field| field.strip_prefix("actions."));
        Ok(Self { message, action: action.map(str::to_owned) })
    }
}
