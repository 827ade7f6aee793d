//! Fetching and parsing the definitions that a configuration names, before any transaction.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{DiscoveredTool, unknown};
use indexmap::IndexMap;

use super::{CatalogSource, KeptDefinition, ProjectSection, at};
use crate::catalog::source::Tier;
use crate::catalog::{
    ConnectorKinds, DefinitionFiles, OverlayChoice, Prepared, Unlisted, native_names,
};
use crate::{Error, Import, ImportOptions, Namespace, Result};

/// What a connection is to be made from, in place of the catalog's definition.
#[derive(Clone)]
pub(super) enum Kept {
    Definition(Arc<Unlisted>),
    Tools(Vec<DiscoveredTool>),
}

/// By `PROJECT/NAME`.
pub(super) type KeptByConnection = HashMap<String, Kept>;

/// `project` is the one whose own it is to be, if any.
pub(super) async fn read_source(
    namespace: &Namespace,
    entry: CatalogSource,
    project: Option<&str>,
) -> Result<Prepared> {
    let CatalogSource {
        source,
        content,
        name,
        tier,
        definition,
        properties,
        scripted,
        icon,
        overlay,
        header,
    } = entry;
    // An entry that names its connector says all there is to say about it.
    let unsaid = if name.is_some() { OverlayChoice::Remove } else { OverlayChoice::Keep };
    let overlay = overlay.map_or(Ok(unsaid), OverlayChoice::of_document)?;
    let is_inline = properties.is_some() || scripted || icon.is_some();
    let import = match (source, content, definition) {
        (None, None, Some(definition)) => {
            let name = name.ok_or_else(|| Error::in_field("name", "Name the connector."))?;
            let icon = icon.map(|icon| decoded("icon", &icon)).transpose()?;
            let source = DefinitionFiles { definition, properties, scripted };
            let prepared =
                Prepared::inline(name, source, tier.unwrap_or(Tier::Custom), icon, overlay).await?;
            return match project {
                Some(project) => prepared.owned_by(project),
                None => Ok(prepared),
            };
        }
        (Some(name), Some(content), None) if !is_inline => {
            Import::File { name, bytes: decoded("content", &content)?.into() }
        }
        (Some(url), None, None) if !is_inline && url.contains("://") => Import::Url { url, header },
        (Some(_), None, None) if !is_inline => {
            let message = "The server reads no path. Give a URL, or use `connectory apply`, which \
                           sends the file along.";
            return Err(Error::in_field("source", message));
        }
        _ => return Err(Error::invalid("Give either a `source`, or a `name` and a `definition`.")),
    };
    let options = ImportOptions { name, tier, overlay, project: project.map(str::to_owned) };
    namespace.prepare_import(import, &options, drop).await
}

pub(super) async fn read_kept(
    kinds: &ConnectorKinds,
    entries: Vec<KeptDefinition>,
    projects: &IndexMap<String, ProjectSection>,
) -> Result<KeptByConnection> {
    let mut connectors = HashMap::new();
    for (project, section) in projects {
        for (name, document) in &section.connections {
            connectors.insert(format!("{project}/{name}"), document.connector.as_str());
        }
    }
    let mut all = KeptByConnection::new();
    for (index, entry) in entries.into_iter().enumerate() {
        let place = format!("kept[{index}]");
        let KeptDefinition { connections, definition, properties, scripted, tools } = entry;
        let kept = match (definition, tools) {
            (Some(definition), None) => {
                let unlisted =
                    Unlisted::new(DefinitionFiles { definition, properties, scripted }).await;
                Kept::Definition(unlisted.map_err(at(&place))?.into())
            }
            (None, Some(tools)) => Kept::Tools(tools),
            _ => return Err(Error::in_field(place, "Give either a `definition` or `tools`.")),
        };
        for connection in connections {
            let problem = match (connectors.get(&connection).copied(), &kept) {
                (None, _) => unknown("connection", &connection, connectors.keys()),
                _ if all.contains_key(&connection) => format!("`{connection}` is listed twice."),
                (Some(connector), Kept::Definition(_))
                    if native_names().any(|it| it == connector) =>
                {
                    format!("`{connection}` is not made from a definition.")
                }
                (Some(connector), Kept::Tools(_)) if !kinds.discovers(connector) => {
                    format!("`{connection}` does not lead to a remote MCP server.")
                }
                _ => {
                    all.insert(connection, kept.clone());
                    continue;
                }
            };
            return Err(Error::in_field(format!("{place}.connections"), problem));
        }
    }
    Ok(all)
}

fn decoded(field: &str, text: &str) -> Result<Vec<u8>> {
    STANDARD.decode(text).map_err(|_| Error::in_field(field, "Expected base64."))
}
