//! The form for a new toolbox, or a new version of one.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{
    Connection, Difference, Error, RequireApproval, Result, Saving, ToolboxDetail, ToolboxDocument,
    ToolboxEntry,
};

use crate::portal::differences::Conflict;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::ROWS;
use crate::portal::params::{Params, filled, names};
use crate::portal::visit::{Done, Posted, Visit};

/// The tools of a connection that has more are typed, so that the page stays small.
const MOST_TICKS: usize = 400;

#[derive(Template)]
#[template(path = "toolbox_form.html")]
pub(super) struct EditPage {
    visit: Visit,
    /// The version that the form starts from.
    base: Option<ToolboxDetail>,
    connections: Vec<Connection>,
    ticked: Vec<String>,
    fields: Fields,
    conflict: Option<Conflict>,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<EditPage>> {
    let version = visit.query.number("version")?;
    Ok(Page(EditPage::load(visit, version).await?))
}

pub(super) async fn save(Posted(visit, form): Posted) -> PageResult<Response> {
    let Visit { namespace, person, project, name, .. } = &visit;
    let mut base = form.number("base")?;
    // A toolbox that was made again may have no version of that number.
    if let Some(number) = base {
        let versions = namespace.toolbox(person, project, name, None).await?.versions;
        base.take_if(|_| versions.iter().all(|made| made.version != number));
    }
    let mut page = EditPage::load(visit, base).await?;
    if form.get("made") != page.made() {
        return Ok(Conflict::answer(EditPage::afresh(page.visit, &form).await?));
    }
    page.ticked = form.all("connections").map(str::to_owned).collect();
    match page.save(&form).await {
        Ok(ToolboxDetail { toolbox, .. }) => {
            let path = page.visit.at(&format!("/toolboxes/{}", toolbox.name));
            Ok(match toolbox.version {
                1 => Done::Added.on_to(&path),
                version => Done::Saved.on_to(&format!("{path}/diff?to={version}")),
            })
        }
        Err(stale @ Error::Stale(_)) => Ok(Conflict::answer(page.rebased(&form, &stale).await?)),
        Err(error) => {
            // A refusal for another reason must not pass for having seen what has changed.
            if let Some((base, seen)) = page.base.as_mut().zip(form.revision()) {
                base.revision = seen;
            }
            page.refused(&form, at_own_field(error))
        }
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
    /// Starts from the promoted version unless another is given.
    async fn load(visit: Visit, version: Option<i64>) -> Result<Self> {
        let Visit { namespace, person, project, name, .. } = &visit;
        visit.require_manager()?;
        let (mut base, mut fields) = (None, Fields::default());
        if name.is_empty() {
            fields.add(Field::text("name", "Name").help("Part of the MCP URL.").required(true));
        } else {
            base = Some(namespace.toolbox(person, project, name, version).await?);
        }
        let document = document_of(base.as_ref());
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
        for connection in &connections {
            let entry = document.connections.iter().find(|entry| entry.name == connection.name);
            // In a large project, a connection gets these once it is in the toolbox.
            if entry.is_some() || connections.len() <= ROWS {
                let approval = Field::approval(
                    &format!("approval/{}", connection.name),
                    Some("As the connection says"),
                    entry.and_then(|entry| entry.require_approval),
                );
                fields.add(tools_field(connection, entry).group("entries"));
                fields.add(approval.group("entries"));
            }
        }
        let ticked = document.connections.into_iter().map(|entry| entry.name).collect();
        Ok(Self { visit, base, connections, ticked, fields, conflict: None })
    }

    async fn save(&self, form: &Params) -> Result<ToolboxDetail> {
        let mut document = document_of(self.base.as_ref());
        document.tool_search = form.has("tool_search");
        if let Some(description) = self.fields.changed(form, "description") {
            document.description = filled(description);
        }
        document.connections.retain(|entry| self.ticked.contains(&entry.name));
        for name in &self.ticked {
            if document.connections.iter().all(|entry| entry.name != *name) {
                let entry = ToolboxEntry { name: name.clone(), ..Default::default() };
                document.connections.push(entry);
            }
        }
        if document.connections.is_empty() {
            return Err(Error::invalid("Tick at least one connection."));
        }
        for entry in &mut document.connections {
            entry.require_approval = form.word(&format!("approval/{}", entry.name))?;
            let field = format!("tools/{}", entry.name);
            if self.fields.changed(form, &field).is_some() {
                let tools = Vec::from_iter(form.all(&field).flat_map(names));
                entry.tools = Some(tools).filter(|tools| !tools.is_empty());
            }
        }
        let Visit { namespace, person, project, name, .. } = &self.visit;
        let (name, saving) = match name.as_str() {
            "" => (form.get("name").trim(), Saving::Create),
            name => (name, Saving::update(form.revision())),
        };
        namespace.save_toolbox(person, (project, name), document, saving).await
    }

    /// The same changes, on the version that someone else has made or promoted since.
    async fn rebased(self, form: &Params, stale: &Error) -> Result<Self> {
        let newest = Some(self.newest()).filter(|it| Some(*it) != form.get("newest").parse().ok());
        let before = document_of(self.base.as_ref());
        let mut page = Self::load(self.visit, newest).await?;
        page.fields.carry_over(&self.fields, form);
        let had = |name: &String| before.connections.iter().any(|entry| entry.name == *name);
        page.ticked.retain(|name| !had(name) || self.ticked.contains(name));
        page.ticked.extend(self.ticked.iter().filter(|name| !had(name)).cloned());
        let differences = differences(&before, &document_of(page.base.as_ref()));
        Ok(Self { conflict: Some(Conflict::new(stale, differences)), ..page })
    }

    /// For a form of an earlier toolbox of this name, whose versions these are not.
    async fn afresh(visit: Visit, form: &Params) -> Result<Self> {
        let page = Self::load(visit, None).await?;
        let ticked = Vec::from_iter(form.all("connections")).join(", ");
        let typed = format!("Connections: {ticked}\n{}", page.fields.unlike(form));
        Ok(Self { conflict: Some(Conflict::of_unknown_base(&page.visit.name, typed)), ..page })
    }

    /// When the version that the form starts from was made. Empty for a new toolbox.
    fn made(&self) -> String {
        let made = self.base.as_ref().and_then(|ToolboxDetail { versions, toolbox, .. }| {
            versions.iter().find(|made| made.version == toolbox.version)
        });
        made.map(|made| made.created_at.to_string()).unwrap_or_default()
    }

    fn newest(&self) -> i64 {
        let versions = self.base.iter().flat_map(|base| &base.versions);
        versions.map(|made| made.version).max().unwrap_or_default()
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

fn document_of(base: Option<&ToolboxDetail>) -> ToolboxDocument {
    base.map(|base| base.document.clone()).unwrap_or_default()
}

fn tools_field(connection: &Connection, entry: Option<&ToolboxEntry>) -> Field {
    let (name, label) = (format!("tools/{}", connection.name), "Only these tools");
    let chosen = entry.and_then(|entry| entry.tools.as_deref()).unwrap_or_default();
    if connection.tools.len() > MOST_TICKS {
        return Field::text(&name, label).value(Some(chosen.join(", "))).placeholder("All of them");
    }
    Field::ticks(&name, label, &connection.tools, chosen).placeholder("All, unless some are ticked")
}

/// In the form's own terms.
fn differences(before: &ToolboxDocument, after: &ToolboxDocument) -> Vec<Difference> {
    let search = |document: &ToolboxDocument| if document.tool_search { "on" } else { "off" };
    let connections = |document: &ToolboxDocument| {
        let lines = document.connections.iter().map(|entry| {
            let tools = entry.tools.as_ref().map_or("all tools".to_owned(), |it| it.join(", "));
            let approval = entry.require_approval.map(RequireApproval::title);
            format!("{}: {tools}. {}.", entry.name, approval.unwrap_or("As the connection says"))
        });
        Vec::from_iter(lines).join("\n")
    };
    let differences = [
        Difference::of("description", &before.description, &after.description),
        Difference::of("tool search", search(before), search(after)),
        Difference::of("connections", connections(before), connections(after)),
    ];
    differences.into_iter().flatten().collect()
}
