//! Writes the namespace down as a configuration that gives an empty one the same tools.

use std::collections::{BTreeSet, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{AuthKind, numbered};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{CatalogSource, KeptDefinition, Scope};
use crate::catalog::source::Tier;
use crate::catalog::{self, Added, ConnectorSummary, DefinitionFiles, overlay};
use crate::connection::{self, CLIENT_SECRET, OauthAppUse, Saved, Snapshot};
use crate::grant::of_connection;
use crate::{
    ConnectionDocument, Error, Namespace, OauthApp, Person, Project, Result, Role, ServerName,
    ToolboxDocument, app,
};

struct Export<'a> {
    namespace: &'a Namespace,
    person: &'a Person,
    /// Those that have been given out, so that no two secrets share one.
    variables: HashSet<String>,
    connectors: BTreeSet<String>,
    /// The connections that are made from an earlier definition, by its digest.
    outdated: IndexMap<String, Vec<String>>,
    kept: Vec<KeptDefinition>,
    warnings: Vec<String>,
}

impl Namespace {
    /// One project, or all that `person` manages. Only an admin's has the namespace's definitions
    /// and OAuth apps.
    ///
    /// Each secret is a `${NAME}` and a literal `${` is `$${`, as `connectory apply` reads them.
    pub async fn export(&self, person: &Person, project: Option<&str>) -> Result<Value> {
        self.catch_up().await?;
        let mut projects = self.projects(person).await?;
        projects.retain(|project| project.role >= Role::Manager);
        if let Some(name) = project {
            person.require(Role::Manager, name)?;
            projects = vec![self.project(person, name).await?];
        } else if projects.is_empty() {
            return Err(Error::Forbidden("Only a project's manager may export it.".into()));
        }
        let mut export = Export {
            namespace: self,
            person,
            variables: HashSet::new(),
            connectors: BTreeSet::new(),
            outdated: IndexMap::new(),
            kept: Vec::new(),
            warnings: Vec::new(),
        };
        let is_whole = person.is_admin() && project.is_none();
        let scope = if is_whole { Scope::Namespace } else { Scope::Projects };
        let mut sections = Map::new();
        for project in &projects {
            sections.insert(project.name.clone(), export.project(project).await?);
        }
        let mut parts = vec![
            ("warnings", literal(&export.warnings)),
            ("scope", json!(scope)),
            ("projects", sections.into()),
        ];
        if person.is_admin() {
            parts.push(("oauth_apps", export.oauth_apps(scope).await?));
            // Published connectors that nothing uses are left out: there may be a thousand, and
            // their publisher still has them.
            let is_wanted = |it: &ConnectorSummary| {
                let is_own = scope == Scope::Namespace && it.tier == Tier::Custom;
                it.project.is_none() && (is_own || export.connectors.contains(&it.name))
            };
            parts.push(("catalog", export.catalog(is_wanted).await?));
            parts.push(("kept", export.kept().await?));
        }
        Ok(without_empty(parts))
    }
}

impl Export<'_> {
    async fn project(&mut self, project: &Project) -> Result<Value> {
        let (namespace, name) = (self.namespace, project.name.as_str());
        let saved = connection::saved(&mut *namespace.store.reader().await?, name).await?;
        let mut connections = Map::new();
        for connection in saved {
            connections.insert(connection.name.clone(), self.connection(name, connection).await?);
        }
        self.warn_of_refusals(name).await?;
        let apps = app::documents_in(&mut *namespace.store.reader().await?, name).await?;
        let mut toolboxes = Map::new();
        for toolbox in namespace.toolboxes(self.person, name).await? {
            let document = self.toolbox(name, &toolbox.name).await?;
            toolboxes.insert(toolbox.name, literal(&document));
        }
        let own = self.catalog(|it| it.project.as_deref() == Some(name)).await?;
        let mut section = without_empty([
            ("catalog", own),
            ("connections", connections.into()),
            ("toolboxes", toolboxes.into()),
            ("apps", literal(&apps)),
        ]);
        if let Some(tiers) = &project.tiers {
            section["tiers"] = json!(tiers);
        }
        Ok(section)
    }

    /// A connection outlasts the tiers and the OAuth app that it was saved under, but could not be
    /// saved again without them.
    async fn warn_of_refusals(&mut self, project: &str) -> Result<()> {
        let mut db = self.namespace.store.reader().await?;
        for state in connection::dependency_states(&mut db, Some(project)).await?.into_values() {
            let unserved = "The OAuth app for its connector serves other hosts. Give it a client \
                            of its own.";
            let unserved = (state.app == OauthAppUse::Unserved).then(|| unserved.to_owned());
            let name = state.name;
            self.warnings.extend(state.tier_refusal.into_iter().chain(unserved).map(|reason| {
                format!("The connection `{project}/{name}` cannot be applied as it is. {reason}")
            }));
        }
        Ok(())
    }

    async fn connection(&mut self, project: &str, saved: Saved) -> Result<Value> {
        let Saved { name, document, earlier_digest, discovered_tools } = saved;
        let mut written = literal(&document);
        written["connector"] = catalog::short_name(&document.connector).into();
        let snapshot = self.namespace.snapshot(project, &name).await?;
        let (has_client_secret, secrets) = self.secrets_of(&snapshot, &document).await?;
        if has_client_secret {
            written["auth"][CLIENT_SECRET] = self.variable(&[project, &name, CLIENT_SECRET]);
        }
        for secret in secrets.into_iter().chain(document.header_secrets().map(str::to_owned)) {
            written["secrets"][&secret] = self.variable(&[project, &name, &secret]);
        }

        let path = format!("{project}/{name}");
        if let Some(digest) = earlier_digest {
            self.outdated.entry(digest).or_default().push(path);
        } else if !discovered_tools.is_empty() {
            let (connections, tools) = (vec![path], Some(discovered_tools));
            self.kept.push(KeptDefinition { connections, tools, ..KeptDefinition::default() });
        }
        self.connectors.insert(document.connector);
        Ok(written)
    }

    /// Whether the document was given a client secret, and the names of its other secrets.
    async fn secrets_of(
        &self,
        snapshot: &Snapshot,
        document: &ConnectionDocument,
    ) -> Result<(bool, Vec<String>)> {
        let shared = of_connection::shared(self.namespace, snapshot).await?;
        let kind = document.auth_kind();
        if !kind.is_oauth() {
            let held = shared.map(|grant| grant.credential()).unwrap_or_default();
            let typed = snapshot.grant_fields.iter().filter(|field| {
                let default = field.default.as_deref().unwrap_or_default();
                held.expose(&field.name).is_some_and(|secret| secret != default)
            });
            return Ok((false, typed.map(|field| field.name.clone()).collect()));
        }
        let client = match kind {
            AuthKind::ClientCredentials => shared.and_then(|grant| grant.client),
            _ => snapshot.client.clone(),
        };
        let own_id = document.auth.client_id.as_ref().map(|id| &id.0);
        let has_secret = client.is_some_and(|it| it.secret.is_some() && Some(&it.id) == own_id);
        let others = snapshot.secrets.iter().filter(|(_, secret)| !secret.is_empty());
        Ok((has_secret, others.map(|(name, _)| name.clone()).collect()))
    }

    /// The promoted version's document, cut down to what that version serves today.
    async fn toolbox(&self, project: &str, name: &str) -> Result<ToolboxDocument> {
        let (namespace, person) = (self.namespace, self.person);
        let mut document = namespace.toolbox(person, project, name, None).await?.document;
        let server = namespace.server(person, &ServerName::toolbox(project, name, None)).await?;
        let mut served: IndexMap<&str, Vec<String>> = IndexMap::new();
        for tool in server.tools.values() {
            let names = served.entry(&*tool.snapshot.identity.name).or_default();
            names.push(tool.selected.name.to_string());
        }
        document.connections.retain_mut(|entry| {
            let found = server.connections().iter().find(|it| *it.identity.name == *entry.name);
            let Some(snapshot) = found else { return false };
            let served = served.swap_remove(entry.name.as_str()).unwrap_or_default();
            let all = snapshot.tools.values().map(|selected| &*selected.name);
            if entry.tools.is_some() || !all.eq(served.iter().map(String::as_str)) {
                entry.tools = Some(served);
            }
            true
        });
        Ok(document)
    }

    async fn oauth_apps(&mut self, scope: Scope) -> Result<Value> {
        let mut apps = Map::new();
        for app in self.namespace.oauth_apps(self.person).await? {
            let OauthApp { connector, client_id, base_url, authorize_url, token_url, .. } = app;
            if scope == Scope::Projects && !self.connectors.contains(&connector) {
                continue;
            }
            let secret = ["oauth_app", &connector, CLIENT_SECRET];
            let written = without_empty([
                ("client_id", literal(&client_id)),
                (CLIENT_SECRET, json!(app.has_secret.then(|| self.variable(&secret)))),
                ("base_url", literal(&base_url)),
                ("authorize_url", literal(&authorize_url)),
                ("token_url", literal(&token_url)),
                ("settings", literal(&app.settings)),
            ]);
            self.connectors.insert(connector.clone());
            apps.insert(connector, written);
        }
        Ok(apps.into())
    }

    async fn catalog(&self, is_wanted: impl Fn(&ConnectorSummary) -> bool) -> Result<Value> {
        let added = catalog::added(&mut *self.namespace.store.reader().await?).await?;
        let mut sources = Vec::new();
        for Added { summary, digest } in added {
            if !is_wanted(&summary) {
                continue;
            }
            let Some(DefinitionFiles { definition, properties, scripted }) =
                self.source(&digest).await?
            else {
                continue;
            };
            let overlaid =
                overlay::with_original(&mut *self.namespace.store.reader().await?, &summary.name)
                    .await?;
            let (overlay, original) = overlaid.unzip();
            let mut icon = None;
            if summary.has_icon {
                let png = self.namespace.connector_icon(self.person, &summary.name).await?;
                icon = Some(STANDARD.encode(png));
            }
            sources.push(literal(&CatalogSource {
                name: Some(summary.short_name().to_owned()),
                tier: Some(summary.tier),
                overlay,
                definition: original.or(Some(definition)),
                properties,
                scripted,
                icon,
                ..CatalogSource::default()
            }));
        }
        Ok(sources.into())
    }

    async fn kept(&mut self) -> Result<Value> {
        for (digest, connections) in std::mem::take(&mut self.outdated) {
            if let Some(DefinitionFiles { definition, properties, scripted }) =
                self.source(&digest).await?
            {
                let (definition, tools) = (Some(definition), None);
                let kept = KeptDefinition { connections, definition, properties, scripted, tools };
                self.kept.push(kept);
            }
        }
        Ok(literal(&self.kept))
    }

    async fn source(&self, digest: &str) -> Result<Option<DefinitionFiles>> {
        catalog::source_of(&mut *self.namespace.store.reader().await?, digest).await
    }

    /// A reference to a variable that any shell can set.
    fn variable(&mut self, words: &[&str]) -> Value {
        let mut name =
            words.join("_").replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        let name = numbered(&name, &mut 1, |name| self.variables.contains(name));
        let reference = format!("${{{name}}}");
        self.variables.insert(name);
        reference.into()
    }
}

/// The value, written so that nothing in it is taken for a variable.
fn literal(value: &impl Serialize) -> Value {
    let mut written = json!(value);
    let mut waiting = vec![&mut written];
    while let Some(value) = waiting.pop() {
        match value {
            Value::String(text) if text.contains("${") => *text = text.replace("${", "$${"),
            Value::Array(items) => waiting.extend(items),
            Value::Object(members) => waiting.extend(members.values_mut()),
            _ => {}
        }
    }
    written
}

fn without_empty(members: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!({}) || *value == json!([]);
    members.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}
