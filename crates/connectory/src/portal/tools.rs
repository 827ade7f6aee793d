//! The project's home: its connections and toolboxes. Also the table of one server's tools.

use std::sync::Arc;

use askama::Template;
use askama::filters::HtmlSafe;
use axum::Router;
use axum::routing::get;
use connectory_namespace::{
    CatalogFilter, Connection, ConnectorSummary, Namespace, Server, Status, ToolView, Toolbox,
};

use super::agent_setup::server_path;
use super::page::{Page, PageResult};
use super::paging::{Paged, ROWS};
use super::visit::Visit;

#[derive(Template)]
#[template(path = "tools.html")]
struct ToolsPage {
    visit: Visit,
    connections: Paged<Connection>,
    /// Each with how many of its connections are not connected.
    toolboxes: Paged<(Toolbox, usize)>,
    /// By name.
    connectors: Vec<Arc<ConnectorSummary>>,
    is_empty: bool,
}

#[derive(Template)]
#[template(path = "parts/tool_table.html")]
pub(super) struct ToolTable {
    tools: Paged<ToolView>,
    server_path: String,
}

impl HtmlSafe for ToolTable {}

impl ToolTable {
    pub(super) fn new(visit: &Visit, server: &Server) -> Self {
        let tools = Paged::new(server.tools(), &visit.query);
        Self { tools, server_path: server_path(server.name()) }
    }
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/", get(list_tools)).route("/projects/{project}", get(list_tools))
}

async fn list_tools(visit: Visit) -> PageResult<Page<ToolsPage>> {
    let Visit { namespace, person, project, query, .. } = &visit;
    let (mut connections, mut toolboxes) = (Vec::new(), Vec::new());
    if !project.is_empty() {
        connections = namespace.connections(person, project).await?;
        toolboxes = namespace.toolboxes(person, project).await?;
    }
    let is_empty = connections.is_empty() && toolboxes.is_empty();
    let is_connected =
        |name: &str| connections.iter().any(|it| it.name == name && it.status == Status::Connected);
    let toolboxes =
        toolboxes.into_iter().filter(|toolbox| query.finds(&toolbox.name)).map(|toolbox| {
            let unready = toolbox.connections.iter().filter(|name| !is_connected(name)).count();
            (toolbox, unready)
        });
    let toolboxes = Paged::by("toolboxes", ROWS, toolboxes.collect(), query);
    connections
        .retain(|connection| query.finds(&connection.name) || query.finds(&connection.connector));
    let connections = Paged::new(connections, query);
    let connectors = namespace.connectors(person, &CatalogFilter::default()).await?;
    Ok(Page(ToolsPage { visit, connections, toolboxes, connectors, is_empty }))
}

impl ToolsPage {
    fn connector(&self, name: &str) -> Option<&ConnectorSummary> {
        self.connectors.iter().find(|connector| connector.name == name).map(Arc::as_ref)
    }
}
