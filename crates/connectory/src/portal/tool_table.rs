//! The table of one server's tools.

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_namespace::{Server, ToolView};

use super::agent_setup::server_path;
use super::paging::Paged;
use super::visit::Visit;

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
