//! A connection's own pages: its status, consent, test, update and end.

mod call_rules;
mod connect;
mod form;
mod headers;
mod update;

use askama::Template;
use axum::Router;
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use connectory_namespace::{
    Connection, ConnectionDetail, ConnectionDocument, ConnectionTest, ConnectorSummary, Deleting,
    Namespace, Result, Revision, ServerName, Status,
};
use connectory_toolkit::AuthKind;

use super::agent_setup::AgentSetup;
use super::explanation::{self, Explanation};
use super::page::{Page, PageResult};
use super::tool_table::ToolTable;
use super::typed::write;
use super::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "connection.html")]
struct ConnectionPage {
    visit: Visit,
    state: State,
    setup: AgentSetup,
    tools: ToolTable,
    /// The toolboxes whose promoted version has this connection.
    toolboxes: Vec<String>,
}

/// The end of the second step: consent, and a test.
#[derive(Template)]
#[template(path = "check.html")]
struct CheckPage {
    visit: Visit,
    state: State,
}

struct State {
    detail: ConnectionDetail,
    connector: ConnectorSummary,
    test: Option<ConnectionTest>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/connections/{name}", get(show_connection).post(test_connection))
        .route("/projects/{project}/connections/{name}/check", get(show_check).post(run_check))
        .route("/projects/{project}/connections/{name}/consent", post(start_consent))
        .route(
            "/projects/{project}/connections/{name}/update",
            get(update::show).post(update::accept),
        )
        .route(
            "/projects/{project}/connections/{name}/call-rules",
            get(call_rules::show).post(call_rules::change),
        )
        .route("/projects/{project}/connections/{name}/delete", post(delete_connection))
        .merge(connect::router())
}

async fn show_connection(visit: Visit) -> PageResult<Page<ConnectionPage>> {
    ConnectionPage::load(visit, None).await
}

async fn test_connection(Posted(visit, _): Posted) -> PageResult<Page<ConnectionPage>> {
    let test = test(&visit).await?;
    ConnectionPage::load(visit, Some(test)).await
}

async fn show_check(visit: Visit) -> PageResult<Page<CheckPage>> {
    visit.require_manager()?;
    Ok(Page(CheckPage { state: State::load(&visit, None).await?, visit }))
}

async fn run_check(Posted(visit, _): Posted) -> PageResult<Page<CheckPage>> {
    let test = test(&visit).await?;
    Ok(Page(CheckPage { state: State::load(&visit, Some(test)).await?, visit }))
}

async fn start_consent(Posted(visit, form): Posted) -> PageResult<Redirect> {
    let Visit { namespace, person, .. } = &visit;
    let back = visit.connection_path(if form.has("in_steps") { "/check" } else { "" });
    let back = format!("{}{back}", namespace.public_url());
    Ok(Redirect::to(&namespace.consent_link(person, visit.place(), None, Some(&back)).await?.url))
}

async fn delete_connection(Posted(visit, _): Posted) -> PageResult<Response> {
    // The question that led here has said what happens to toolboxes.
    visit.namespace.delete_connection(&visit.person, visit.place(), Deleting::Force, None).await?;
    Ok(Done::Deleted.on_to(&visit.at("")))
}

async fn test(visit: &Visit) -> Result<ConnectionTest> {
    visit.namespace.test_connection(&visit.person, &visit.project, &visit.name).await
}

pub(super) async fn saved_document(visit: &Visit) -> Result<(ConnectionDocument, Revision)> {
    let Visit { namespace, person, project, name, .. } = visit;
    visit.require_manager()?;
    let detail = namespace.connection(person, project, name).await?;
    Ok((detail.document.unwrap_or_default(), detail.revision))
}

/// The document that a form was made from, if it is still kept. Without it, nothing tells what the
/// person changed from what they left alone, so none of the form may be carried over.
pub(super) async fn document_as_of(
    visit: &Visit,
    seen: Option<Revision>,
) -> Result<Option<(ConnectionDocument, Revision)>> {
    visit.require_manager()?;
    let Some(seen) = seen else { return saved_document(visit).await.map(Some) };
    let document = visit.namespace.connection_as_of(&visit.person, visit.place(), seen).await?;
    Ok(document.map(|document| (document, seen)))
}

/// A class for the status, and its name.
pub(super) fn status(connection: &Connection) -> (&'static str, &'static str) {
    match connection.status {
        _ if connection.disabled => ("idle", "Disabled"),
        Status::Connected => ("good", "Connected"),
        Status::Error => ("bad", "Error"),
        Status::Unauthenticated if connection.has_credential => ("waiting", "No actions yet"),
        Status::Unauthenticated if connection.per_user => ("waiting", "Needs your consent"),
        Status::Unauthenticated => ("waiting", "Unauthenticated"),
    }
}

impl ConnectionPage {
    async fn load(visit: Visit, test: Option<ConnectionTest>) -> PageResult<Page<Self>> {
        let Visit { namespace, person, project, name, .. } = &visit;
        let state = State::load(&visit, test).await?;
        let server = namespace.server(person, &ServerName::connection(project, name)).await?;
        let toolboxes = namespace.toolboxes(person, project).await?.into_iter();
        let toolboxes =
            toolboxes.filter(|it| it.connections.contains(name)).map(|it| it.name).collect();
        let setup = AgentSetup::new(&visit, server.name(), None);
        Ok(Page(Self { tools: ToolTable::new(&visit, &server), state, setup, toolboxes, visit }))
    }

    fn is_just_added(&self) -> bool {
        self.visit.done() == Some(Done::Added)
    }
}

impl State {
    async fn load(visit: &Visit, test: Option<ConnectionTest>) -> Result<Self> {
        let Visit { namespace, person, project, name, .. } = visit;
        let detail = namespace.connection(person, project, name).await?;
        let connector = namespace.connector(person, &detail.connection.connector).await?.summary;
        Ok(Self { detail, connector, test })
    }

    fn needs_credential(&self) -> bool {
        self.detail.connection.auth != AuthKind::None
    }

    /// Whether a credential that is stored may be to blame, and this person could give another.
    fn may_replace_credential(&self, visit: &Visit) -> bool {
        let Connection { status, has_credential, per_user, .. } = self.detail.connection;
        status == Status::Error
            && self.needs_credential()
            && has_credential
            && (per_user || visit.manages())
    }

    /// A class for the last test's result. Only a call that worked is green.
    fn test_tone(&self) -> Option<&'static str> {
        self.test.as_ref().map(|test| match (test.ok, test.tested) {
            (true, true) => "good",
            (true, false) => "idle",
            (false, true) => "bad",
            (false, false) => "waiting",
        })
    }

    /// A stored error is the test's message without its link, which is a button here.
    fn test_message(&self) -> Explanation {
        match (&self.test, &self.detail.connection.error) {
            (Some(test), stored) if test.tested && !test.ok => {
                explanation::relayed(stored.as_ref().unwrap_or(&test.message))
            }
            (test, _) => explanation::of(test.as_ref().map_or("", |it| &it.message)),
        }
    }

    /// Each as `name = value`, with the action that it is for unless it is for all.
    fn pins(&self) -> Vec<(Option<&str>, String)> {
        let Some(document) = &self.detail.document else { return Vec::new() };
        let own = document.actions.iter().map(|entry| (Some(entry.name.as_str()), &entry.pin));
        let pins = [(None, &document.pin)].into_iter().chain(own).flat_map(|(action, pins)| {
            pins.iter().map(move |(name, value)| (action, format!("{name} = {}", write(value))))
        });
        pins.collect()
    }

    fn rule_count(&self) -> usize {
        self.detail.document.as_ref().map_or(0, |document| {
            document.rules.len() + document.actions.iter().map(|it| it.rules.len()).sum::<usize>()
        })
    }
}
