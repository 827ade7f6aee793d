//! A connection's own pages: its status, consent, test, update and end.

mod connect;
mod form;

use askama::Template;
use axum::Router;
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use connectory_namespace::{
    Connection, ConnectionDetail, ConnectionDocument, ConnectionTest, ConnectorSummary,
    ConnectorUpdate, ConnectorVersion, Deleting, Namespace, Result, Saving, ServerName, Status,
};
use connectory_toolkit::AuthKind;

use super::agent_setup::AgentSetup;
use super::differences::Differences;
use super::page::{Page, PageResult};
use super::tools::ToolTable;
use super::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "connection.html")]
struct ConnectionPage {
    visit: Visit,
    state: State,
    setup: AgentSetup,
    tools: ToolTable,
    /// The toolboxes whose promoted version has this connection.
    users: Vec<String>,
}

/// The end of the second step: consent, and a test.
#[derive(Template)]
#[template(path = "check.html")]
struct CheckPage {
    visit: Visit,
    state: State,
}

#[derive(Template)]
#[template(path = "update.html")]
struct UpdatePage {
    visit: Visit,
    update: ConnectorUpdate,
    differences: Differences,
}

struct State {
    detail: ConnectionDetail,
    connector: ConnectorSummary,
    test: Option<ConnectionTest>,
}

pub(super) fn router() -> Router<Namespace> {
    let at = |rest: &str| format!("/projects/{{project}}/connections/{{name}}{rest}");
    Router::new()
        .route(&at(""), get(show_connection).post(test_connection))
        .route(&at("/check"), get(show_check).post(run_check))
        .route(&at("/consent"), post(start_consent))
        .route(&at("/update"), get(show_update).post(accept_update))
        .route(&at("/delete"), post(delete_connection))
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

async fn show_update(visit: Visit) -> PageResult<Page<UpdatePage>> {
    let Visit { namespace, person, project, name, query, .. } = &visit;
    let update = namespace.connector_update(person, project, name).await?;
    Ok(Page(UpdatePage { differences: Differences::new(&update.tools, query), update, visit }))
}

async fn accept_update(Posted(visit, _): Posted) -> PageResult<Response> {
    let Visit { namespace, person, .. } = &visit;
    let (document, latest) = (saved_document(&visit).await?, ConnectorVersion::Latest);
    namespace.save_connection(person, visit.place(), document, Saving::Update, latest).await?;
    Ok(Done::Saved.on_to(&visit.connection_path("")))
}

async fn delete_connection(Posted(visit, _): Posted) -> PageResult<Response> {
    let Visit { namespace, person, project, name, .. } = &visit;
    // The question that led here has said what happens to toolboxes.
    namespace.delete_connection(person, project, name, Deleting::Force).await?;
    Ok(Done::Deleted.on_to(&visit.at("")))
}

async fn test(visit: &Visit) -> Result<ConnectionTest> {
    visit.namespace.test_connection(&visit.person, &visit.project, &visit.name).await
}

pub(super) async fn saved_document(visit: &Visit) -> Result<ConnectionDocument> {
    visit.require_manager()?;
    let detail = visit.namespace.connection(&visit.person, &visit.project, &visit.name).await?;
    Ok(detail.document.unwrap_or_default())
}

/// A class for the status, and its name.
pub(super) fn status(connection: &Connection) -> (&'static str, &'static str) {
    match connection.status {
        Status::Connected => ("good", "Connected"),
        Status::Error => ("bad", "Error"),
        Status::Unauthenticated => ("waiting", "Unauthenticated"),
    }
}

impl ConnectionPage {
    async fn load(visit: Visit, test: Option<ConnectionTest>) -> PageResult<Page<Self>> {
        let Visit { namespace, person, project, name, .. } = &visit;
        let state = State::load(&visit, test).await?;
        let server = namespace.server(person, &ServerName::connection(project, name)).await?;
        let toolboxes = namespace.toolboxes(person, project).await?.into_iter();
        let users =
            toolboxes.filter(|it| it.connections.contains(name)).map(|it| it.name).collect();
        let setup = AgentSetup::new(&visit, server.name(), None);
        Ok(Page(Self { tools: ToolTable::new(&visit, &server), state, setup, users, visit }))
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

    fn is_disabled(&self) -> bool {
        self.detail.document.as_ref().is_some_and(|document| document.disabled)
    }
}
