//! What an agent needs: a server's URL, its client's configuration, and perhaps a key.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::Router;
use axum::routing::post;
use connectory_namespace::{KeyKind, Namespace, NewKey, ServerKind, ServerName};

use super::page::{Page, PageResult};
use super::visit::{Posted, Visit};
use crate::mcp::client_config::{self, ClientConfig};

#[derive(Template)]
#[template(path = "parts/agent_setup.html")]
pub(super) struct AgentSetup {
    url: String,
    configs: Vec<ClientConfig>,
    key: Option<String>,
    server_path: String,
    form_token: String,
}

#[derive(Template)]
#[template(path = "agent_key.html")]
struct KeyPage {
    visit: Visit,
    server: ServerName,
    setup: AgentSetup,
}

impl HtmlSafe for AgentSetup {}

impl AgentSetup {
    pub(super) fn new(visit: &Visit, server: &ServerName, key: Option<String>) -> Self {
        let url = visit.namespace.server_url(server);
        let configs = client_config::all(&server.name, &url, key.as_deref());
        let (server_path, form_token) = (server_path(server), visit.form_token.clone());
        Self { url, configs, key, server_path, form_token }
    }
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/projects/{project}/servers/{name}/key", post(create_key))
}

async fn create_key(Posted(visit, _): Posted) -> PageResult<Page<KeyPage>> {
    let Visit { namespace, person, project, name, .. } = &visit;
    let server = namespace.find_server(person, project, name).await?;
    let new = NewKey::new(person.user(), KeyKind::Agent, &server.name);
    let new = NewKey { server: Some(name.clone()), project: project.clone(), ..new };
    let key = namespace.create_key(person, &new).await?.key;
    Ok(Page(KeyPage { setup: AgentSetup::new(&visit, &server, Some(key)), server, visit }))
}

/// Its title, without the remark on where the text goes.
fn client_name(config: &ClientConfig) -> &str {
    config.title.split(" (").next().unwrap_or_default()
}

/// The start of the paths that connections and toolboxes have in common.
pub(super) fn server_path(ServerName { project, name, kind }: &ServerName) -> String {
    let server = match kind {
        ServerKind::Connection => format!("connection:{name}"),
        ServerKind::Toolbox { version: None } => format!("toolbox:{name}"),
        ServerKind::Toolbox { version: Some(version) } => format!("{name}@{version}"),
    };
    format!("/projects/{project}/servers/{server}")
}

/// The server's own page.
pub(super) fn page_path(ServerName { project, name, kind }: &ServerName) -> String {
    match kind {
        ServerKind::Connection => format!("/projects/{project}/connections/{name}"),
        ServerKind::Toolbox { version } => {
            let query = version.map(|version| format!("?version={version}")).unwrap_or_default();
            format!("/projects/{project}/toolboxes/{name}{query}")
        }
    }
}
