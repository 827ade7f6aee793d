//! The configuration document.

use connectory_toolkit::DiscoveredTool;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::catalog::source::Tier;
use crate::document::{is_default, or_empty};
use crate::{AppDocument, ConnectionDocument, Error, OauthAppDocument, Result, ToolboxDocument};

/// What `connectory apply` makes true.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Configuration {
    /// From `export`: the connections that cannot be applied as they are. Nothing reads this.
    #[serde(default, deserialize_with = "or_empty")]
    pub warnings: Vec<String>,
    #[serde(default)]
    pub scope: Scope,
    /// Connectors to add or update.
    #[serde(default, deserialize_with = "or_empty")]
    pub catalog: Vec<CatalogSource>,
    /// By connector.
    #[serde(default, deserialize_with = "or_empty")]
    pub oauth_apps: IndexMap<String, OauthAppDocument>,
    #[serde(default, deserialize_with = "sections")]
    pub projects: IndexMap<String, ProjectSection>,
    /// Those of the project that `--project` names, or of `default`.
    #[serde(default, deserialize_with = "written")]
    pub connections: Option<IndexMap<String, ConnectionDocument>>,
    /// Those of the project that `--project` names, or of `default`.
    #[serde(default, deserialize_with = "written")]
    pub toolboxes: Option<IndexMap<String, ToolboxDocument>>,
    /// Those of the project that `--project` names, or of `default`.
    #[serde(default, deserialize_with = "written")]
    pub apps: Option<IndexMap<String, AppDocument>>,
    /// What connections are made from, where that is not the catalog's present definition.
    #[serde(default, deserialize_with = "or_empty")]
    pub kept: Vec<KeptDefinition>,
}

/// What the file describes in full, and so what `--prune` may delete from: the `projects` that it
/// names, or the whole `namespace` with its projects and OAuth apps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Projects,
    Namespace,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSection {
    /// The tiers whose connectors the project may use. Without it they stay as they are, or with
    /// `scope: namespace` become all.
    pub tiers: Option<Vec<Tier>>,
    /// The project's own connectors to add or update.
    #[serde(deserialize_with = "or_empty")]
    pub catalog: Vec<CatalogSource>,
    #[serde(deserialize_with = "or_empty")]
    pub connections: IndexMap<String, ConnectionDocument>,
    #[serde(deserialize_with = "or_empty")]
    pub toolboxes: IndexMap<String, ToolboxDocument>,
    #[serde(deserialize_with = "or_empty")]
    pub apps: IndexMap<String, AppDocument>,
}

/// Has either a `source`, or a `name` and a `definition`.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CatalogSource {
    /// A URL, or a file, folder or `.tar.gz` relative to the configuration file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The bytes of a local `source` in base64, which the CLI fills in. The server reads no path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The connector's name, for a source that holds only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// In place of the tier that the source implies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    /// `Name: value`, sent when `source` is fetched.
    #[serde(skip_serializing)]
    #[schema(value_type = Option<String>)]
    pub header: Option<secrecy::SecretString>,
    /// An OpenAPI Overlay for the definition, or the path of one relative to the configuration file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlay: Option<Value>,
    /// An OpenAPI, Swagger or GraphQL definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Value>,
    /// The `apiProperties.json` that goes with `definition`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Value>,
    /// Whether a C# script goes with `definition`.
    #[serde(skip_serializing_if = "is_default")]
    pub scripted: bool,
    /// The PNG that goes with `definition`, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub icon: Option<String>,
}

/// Has either a `definition` or `tools`.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeptDefinition {
    /// Each as `PROJECT/NAME`.
    pub connections: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scripted: bool,
    /// A remote MCP server's tools, as they were when they were selected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<DiscoveredTool>>,
}

impl Configuration {
    /// Someone who names a project expects no other to change.
    pub(super) fn check_stays_in(&self, project: &str) -> Result<()> {
        let field = match self.projects.keys().find(|name| *name != project) {
            Some(other) => format!("projects.{other}"),
            None if self.scope == Scope::Namespace => "scope".to_owned(),
            None => return Ok(()),
        };
        let message = format!(
            "This reaches beyond the project `{project}`. To apply the whole file, name no project."
        );
        Err(Error::in_field(field, message))
    }

    /// Moves the connections, toolboxes and apps that name no project into `project`.
    pub(super) fn settle_into(&mut self, project: &str) -> Result<()> {
        if self.connections.is_none() && self.toolboxes.is_none() && self.apps.is_none() {
            return Ok(());
        }
        let section = self.projects.entry(project.to_owned()).or_default();
        let connections = self.connections.take().unwrap_or_default();
        let toolboxes = self.toolboxes.take().unwrap_or_default();
        let apps = self.apps.take().unwrap_or_default();
        if connections.is_empty() && toolboxes.is_empty() && apps.is_empty() {
            return Ok(());
        }
        if !section.connections.is_empty()
            || !section.toolboxes.is_empty()
            || !section.apps.is_empty()
        {
            return Err(Error::in_field(
                format!("projects.{project}"),
                "This project's connections, toolboxes and apps stand both here and at the top of \
                 the file. Keep them in one place.",
            ));
        }
        (section.connections, section.toolboxes, section.apps) = (connections, toolboxes, apps);
        Ok(())
    }

    /// The first part of the document that only an admin may apply.
    pub(super) fn admins_part(&self) -> Option<&'static str> {
        let parts = [
            ("scope", self.scope == Scope::Namespace),
            ("catalog", !self.catalog.is_empty()),
            ("oauth_apps", !self.oauth_apps.is_empty()),
            ("kept", !self.kept.is_empty()),
        ];
        parts.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }
}

/// A key with nothing under it says that there are none, where a missing key says nothing.
fn written<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    or_empty(deserializer).map(Some)
}

/// A project may be named with nothing under it.
fn sections<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<IndexMap<String, ProjectSection>, D::Error> {
    let written: IndexMap<String, Option<ProjectSection>> = or_empty(deserializer)?;
    Ok(written.into_iter().map(|(name, section)| (name, section.unwrap_or_default())).collect())
}
