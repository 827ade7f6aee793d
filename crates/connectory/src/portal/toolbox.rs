//! A toolbox's pages: its versions, their differences, promotion, and the form for a new version.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use connectory_namespace::{
    Connection, Error, Namespace, Result, Saving, ServerName, ToolboxDetail, ToolboxDocument,
    ToolboxEntry, ToolboxVersion,
};

use super::agent_setup::AgentSetup;
use super::differences::Differences;
use super::fields::{Field, Fields, FormPage};
use super::page::{Page, PageResult};
use super::paging::{Paged, ROWS};
use super::params::{Params, filled, names};
use super::tools::ToolTable;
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
    differences: Differences,
}

#[derive(Template)]
#[template(path = "toolbox_form.html")]
struct EditPage {
    visit: Visit,
    /// The newest version's.
    document: ToolboxDocument,
    connections: Vec<Connection>,
    ticked: Vec<String>,
    fields: Fields,
}

pub(super) fn router() -> Router<Namespace> {
    let at = |rest: &str| format!("/projects/{{project}}/toolboxes/{{name}}{rest}");
    Router::new()
        .route("/projects/{project}/new-toolbox", get(show_form).post(save))
        .route(&at(""), get(show_toolbox))
        .route(&at("/edit"), get(show_form).post(save))
        .route(&at("/diff"), get(show_diff))
        .route(&at("/promote"), post(promote))
        .route(&at("/delete"), post(delete))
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

/// A version against the promoted one, or the promoted one against the one before it.
async fn show_diff(visit: Visit) -> PageResult<Page<DiffPage>> {
    let Visit { namespace, person, project, name, query, .. } = &visit;
    let promoted = namespace.toolbox(person, project, name, None).await?.toolbox.promoted_version;
    let to = query.number("to")?.unwrap_or(promoted);
    let from = if to == promoted { (to - 1).max(1) } else { promoted };
    let diff = namespace.diff_toolbox(person, visit.place(), Some(from), Some(to)).await?;
    let differences = Differences::new(&diff, query);
    Ok(Page(DiffPage { visit, from, to, is_promoted: to == promoted, differences }))
}

async fn promote(Posted(visit, form): Posted) -> PageResult<Response> {
    let version = form.number("version")?.ok_or_else(|| Error::invalid("Choose a version."))?;
    visit.namespace.promote_toolbox(&visit.person, visit.place(), version).await?;
    Ok(Done::Promoted.on_to(&visit.toolbox_path("")))
}

async fn delete(Posted(visit, _): Posted) -> PageResult<Response> {
    visit.namespace.delete_toolbox(&visit.person, &visit.project, &visit.name).await?;
    Ok(Done::Deleted.on_to(&visit.at("")))
}

async fn show_form(visit: Visit) -> PageResult<Page<EditPage>> {
    Ok(Page(EditPage::load(visit).await?))
}

async fn save(Posted(visit, form): Posted) -> PageResult<Response> {
    let mut page = EditPage::load(visit).await?;
    page.ticked = form.all("connections").map(str::to_owned).collect();
    match page.save(&form).await {
        Ok(ToolboxDetail { toolbox, .. }) => {
            let path = page.visit.at(&format!("/toolboxes/{}", toolbox.name));
            Ok(match toolbox.version {
                1 => Done::Added.on_to(&path),
                version => Done::Saved.on_to(&format!("{path}/diff?to={version}")),
            })
        }
        Err(error) => page.refused(&form, at_own_field(error)),
    }
}

/// The form has other names than the document for a connection's tools.
fn at_own_field(error: Error) -> Error {
    let Error::Invalid { field: Some(place), message } = &error else { return error };
    match place.strip_prefix("connections.").and_then(|rest| rest.strip_suffix(".tools")) {
        Some(connection) => Error::in_field(format!("tools/{connection}"), message),
        None => error,
    }
}

impl EditPage {
    async fn load(visit: Visit) -> Result<Self> {
        let Visit { namespace, person, project, name, .. } = &visit;
        visit.require_manager()?;
        let (mut document, mut fields) = (ToolboxDocument::default(), Fields::default());
        if name.is_empty() {
            fields.add(Field::text("name", "Name").help("Part of the MCP URL.").required(true));
        } else {
            let versions = namespace.toolbox(person, project, name, None).await?.versions;
            let newest = versions.iter().map(|it| it.version).max();
            document = namespace.toolbox(person, project, name, newest).await?.document;
        }
        let description = Field::lines("description", "Description");
        let search =
            Field::check("tool_search", "Let agents search for tools", document.tool_search);
        fields.add(
            description
                .value(document.description.as_ref())
                .help("Told to agents when they connect."),
        );
        fields.add(search.help("Lists two tools in place of them all, which saves tokens."));

        let connections = namespace.connections(person, project).await?;
        for Connection { name, .. } in &connections {
            let entry = document.connections.iter().find(|entry| entry.name == *name);
            // In a large project, a connection gets these once it is in the toolbox.
            if entry.is_some() || connections.len() <= ROWS {
                let tools = entry.and_then(|entry| entry.tools.as_ref()).map(|it| it.join(", "));
                let only = Field::text(&format!("tools/{name}"), "Only these tools").value(tools);
                let (inherited, own) =
                    ("As the connection says", entry.and_then(|it| it.require_approval));
                fields.add(only.placeholder("All of them").group("entries"));
                fields.add(
                    Field::approval(&format!("approval/{name}"), Some(inherited), own)
                        .group("entries"),
                );
            }
        }
        let ticked = document.connections.iter().map(|entry| entry.name.clone()).collect();
        Ok(Self { visit, document, connections, ticked, fields })
    }

    async fn save(&self, form: &Params) -> Result<ToolboxDetail> {
        let mut document = self.document.clone();
        document.tool_search = form.has("tool_search");
        if let Some(description) = self.fields.changed(form, "description") {
            document.description = filled(description);
        }
        document.connections.retain(|entry| self.ticked.contains(&entry.name));
        for name in &self.ticked {
            if document.connections.iter().all(|entry| entry.name != *name) {
                document
                    .connections
                    .push(ToolboxEntry { name: name.clone(), ..Default::default() });
            }
        }
        if document.connections.is_empty() {
            return Err(Error::invalid("Tick at least one connection."));
        }
        for entry in &mut document.connections {
            entry.require_approval = form.word(&format!("approval/{}", entry.name))?;
            if let Some(tools) = self.fields.changed(form, &format!("tools/{}", entry.name)) {
                entry.tools = Some(names(tools)).filter(|tools| !tools.is_empty());
            }
        }
        let Visit { namespace, person, project, name, .. } = &self.visit;
        let (name, saving) = match name.as_str() {
            "" => (form.get("name").trim(), Saving::Create),
            name => (name, Saving::Update),
        };
        namespace.save_toolbox(person, (project, name), document, saving).await
    }

    fn is_ticked(&self, connection: &str) -> bool {
        self.ticked.iter().any(|name| name == connection)
    }

    fn options(&self, connection: &str) -> Vec<&Field> {
        let names = [format!("tools/{connection}"), format!("approval/{connection}")];
        names.iter().filter_map(|name| self.fields.named(name)).collect()
    }
}

impl FormPage for EditPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
