//! Toolboxes and their versions, under a Foundry project's endpoint.

use axum::response::IntoResponse;
use connectory_namespace::document::Text;
use connectory_namespace::{
    Error, RequireApproval, Result, Saving, ServerName, Toolbox, ToolboxDetail, ToolboxDocument,
    ToolboxEntry, document,
};
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Reply, reply, within};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewVersion {
    description: Option<String>,
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    #[serde(rename = "type")]
    kind: ToolKind,
    server_label: Option<String>,
    server_url: Option<String>,
    project_connection_id: Option<String>,
    require_approval: Option<Value>,
    allowed_tools: Option<Vec<String>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToolKind {
    Mcp,
    #[serde(alias = "toolbox_search", alias = "toolbox_search_preview")]
    ToolSearch,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Promotion {
    default_version: Text,
}

pub(super) async fn answer(call: &Call<'_>, project: &str, rest: &[&str]) -> Reply {
    let Call { namespace, person, .. } = call;
    call.query([])?;
    let shown = match (call.method.as_str(), rest) {
        ("GET", []) => list(namespace.toolboxes(person, project).await?.iter().map(toolbox)),
        ("GET", &[name]) => toolbox(&namespace.toolbox(person, project, name, None).await?.toolbox),
        ("PATCH", &[name]) => {
            let Promotion { default_version } = call.body()?;
            let number = number(&default_version.0).map_err(within("default_version"))?;
            toolbox(
                &namespace.promote_toolbox(person, (project, name), number, None).await?.toolbox,
            )
        }
        ("DELETE", &[name]) => {
            namespace.delete_toolbox(person, (project, name), None).await?;
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        ("POST", &[name, "versions"]) => {
            let document = document(call, project)?;
            let saving = Saving::CreateOrUpdate;
            version(call, &namespace.save_toolbox(person, (project, name), document, saving).await?)
        }
        ("GET", &[name, "versions"]) => {
            let mut versions = Vec::new();
            for listed in namespace.toolbox(person, project, name, None).await?.versions {
                let detail = namespace.toolbox(person, project, name, Some(listed.version)).await?;
                versions.push(version(call, &detail));
            }
            list(versions)
        }
        ("GET", &[name, "versions", asked]) => {
            version(call, &namespace.toolbox(person, project, name, Some(number(asked)?)).await?)
        }
        _ => return Err(call.unsupported()),
    };
    Ok(reply(&shown))
}

fn document(call: &Call<'_>, project: &str) -> Result<ToolboxDocument> {
    let NewVersion { description, tools } = call.body()?;
    let mut document = ToolboxDocument { description, ..ToolboxDocument::default() };
    for (index, tool) in tools.into_iter().enumerate() {
        let place = format!("tools[{index}]");
        if tool.kind == ToolKind::ToolSearch {
            tool.check_is_bare().map_err(within(&place))?;
            document.tool_search = true;
        } else {
            document.connections.push(tool.entry(call, project).map_err(within(&place))?);
        }
    }
    Ok(document)
}

impl Tool {
    fn check_is_bare(&self) -> Result<()> {
        let fields = [
            ("server_label", self.server_label.is_some()),
            ("server_url", self.server_url.is_some()),
            ("project_connection_id", self.project_connection_id.is_some()),
            ("require_approval", self.require_approval.is_some()),
            ("allowed_tools", self.allowed_tools.is_some()),
        ];
        match fields.into_iter().find(|(_, is_given)| *is_given) {
            Some((field, _)) => {
                Err(Error::in_field(field, "Only a tool of the type `mcp` has this."))
            }
            None => Ok(()),
        }
    }

    fn entry(self, call: &Call<'_>, project: &str) -> Result<ToolboxEntry> {
        let missing = || Error::in_field("project_connection_id", "Name a connection.");
        let id = self.project_connection_id.ok_or_else(missing)?;
        let name = match Vec::from_iter(id.rsplit('/'))[..] {
            [name] => name,
            [name, _, owner, ..] if owner == project => name,
            _ => {
                let message = format!("Name a connection of the project `{project}`.");
                return Err(Error::in_field("project_connection_id", message));
            }
        };
        if self.server_label.is_some_and(|label| label != name) {
            let message =
                format!("Tools are named after their connection, so this must be `{name}`.");
            return Err(Error::in_field("server_label", message));
        }
        let url = call.namespace.server_url(&ServerName::connection(project, name));
        if self.server_url.is_some_and(|given| given != url) {
            return Err(Error::in_field("server_url", format!("The URL of `{name}` is {url}.")));
        }
        let require_approval = self.require_approval.map(approval).transpose();
        let require_approval = require_approval.map_err(within("require_approval"))?;
        Ok(ToolboxEntry { name: name.to_owned(), tools: self.allowed_tools, require_approval })
    }
}

fn approval(written: Value) -> Result<RequireApproval> {
    if written.is_object() {
        return Err(Error::invalid(
            "A setting per tool is not implemented here. Use `always`, `writes` or `never`, or set \
             it on the connection's actions.",
        ));
    }
    document::parse(written)
}

fn number(version: &str) -> Result<i64> {
    version.parse().map_err(|_| Error::invalid(format!("`{version}` is not a version's number.")))
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({ "object": "list", "data": Vec::from_iter(items), "has_more": false })
}

fn toolbox(toolbox: &Toolbox) -> Value {
    json!({
        "id": toolbox.name,
        "name": toolbox.name,
        "default_version": toolbox.promoted_version.to_string(),
        "url": toolbox.url,
    })
}

fn version(call: &Call<'_>, detail: &ToolboxDetail) -> Value {
    let Toolbox { project, name, version, .. } = &detail.toolbox;
    let connections = detail.document.connections.iter().map(|entry| {
        json!({
            "type": "mcp",
            "server_label": entry.name,
            "server_url": call.namespace.server_url(&ServerName::connection(project, &entry.name)),
            "project_connection_id": entry.name,
            "require_approval": entry.require_approval,
            "allowed_tools": entry.tools,
        })
    });
    let search = detail.document.tool_search.then(|| json!({ "type": "tool_search" }));
    let made = detail.versions.iter().find(|listed| listed.version == *version);
    json!({
        "id": format!("{name}:{version}"),
        "name": name,
        "version": version.to_string(),
        "description": detail.document.description,
        "created_at": made.map(|made| made.created_at.as_second()),
        "tools": Vec::from_iter(connections.chain(search)),
        "url": detail.toolbox.version_url,
    })
}
