//! The project's home: its connections and toolboxes.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::routing::get;
use connectory_namespace::{
    CatalogFilter, Connection, ConnectorSummary, Namespace, Status, Toolbox,
};

use super::page::{Page, PageResult};
use super::paging::{Paged, ROWS};
use super::visit::Visit;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    visit: Visit,
    connections: Paged<Connection>,
    /// Each with how many of its connections are not connected.
    toolboxes: Paged<(Toolbox, usize)>,
    /// By name.
    connectors: Vec<Arc<ConnectorSummary>>,
    is_empty: bool,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/", get(show_home)).route("/projects/{project}", get(show_home))
}

async fn show_home(visit: Visit) -> PageResult<Page<HomePage>> {
    let Visit { namespace, person, project, query, .. } = &visit;
    let (mut connections, mut toolboxes) = (Vec::new(), Vec::new());
    if !project.is_empty() {
        connections = namespace.connections(person, project).await?;
        toolboxes = namespace.toolboxes(person, project).await?;
    }
    let is_empty = connections.is_empty() && toolboxes.is_empty();
    let is_connected = |name: &str| {
        connections
            .iter()
            .any(|it| it.name == name && it.status == Status::Connected && !it.disabled)
    };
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
    Ok(Page(HomePage { visit, connections, toolboxes, connectors, is_empty }))
}

impl HomePage {
    fn connector(&self, name: &str) -> Option<&ConnectorSummary> {
        self.connectors.iter().find(|connector| connector.name == name).map(Arc::as_ref)
    }
}
