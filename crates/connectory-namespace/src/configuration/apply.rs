//! Makes the namespace match a configuration, in one transaction. A dry run is the same work,
//! rolled back.
//!
//! Whatever waits for the network happens first, since nothing else can write while the
//! transaction is open.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::project::ProjectWork;
use super::sources::{KeptByConnection, read_kept, read_source};
use super::{Configuration, Kind, Plan, PlannedChange, ProjectSection, Scope, Verb, affected, at};
use crate::catalog::Prepared;
use crate::connection::dependency_states;
use crate::store::edit::Edit;
use crate::{
    ConnectorVersion, DEFAULT_PROJECT, Error, Namespace, OauthAppDocument, Person, Result,
};

type OauthApps = IndexMap<String, OauthAppDocument>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApplyOptions {
    /// Only say what would change.
    pub dry_run: bool,
    /// Delete what the document's scope has and the document lacks.
    pub prune: bool,
    /// Move the document's connections to their connectors as they are now.
    pub accept_update: bool,
    /// The only project that the document may name. Connections and toolboxes that name none go
    /// there, or else to `default`.
    pub project: Option<String>,
}

impl ApplyOptions {
    pub(super) fn version(&self) -> ConnectorVersion {
        if self.accept_update { ConnectorVersion::Latest } else { ConnectorVersion::Kept }
    }

    /// What becomes of something that the document lacks.
    pub(super) fn fate_of_unlisted(&self) -> Verb {
        if self.prune { Verb::Delete } else { Verb::Keep }
    }
}

impl Namespace {
    /// Each part takes the role that changing it alone would.
    pub async fn apply(
        &self,
        person: &Person,
        mut configuration: Configuration,
        options: &ApplyOptions,
    ) -> Result<Plan> {
        if let Some(project) = &options.project {
            configuration.check_stays_in(project)?;
        }
        configuration.settle_into(options.project.as_deref().unwrap_or(DEFAULT_PROJECT))?;
        let admins_part = configuration.admins_part();
        if let Some(part) = admins_part {
            person.require_admin().map_err(at(part))?;
        }
        let Configuration { scope, catalog, oauth_apps, projects, kept, .. } = configuration;
        let kept = read_kept(&self.kinds, kept, &projects).await?;
        let mut projects = self.compare_projects(person, scope, projects).await?;
        let present_apps = self.oauth_apps(person).await?;
        let present_apps = Vec::from_iter(present_apps.into_iter().map(|app| app.connector));
        let mut sources = Vec::new();
        for (index, entry) in catalog.into_iter().enumerate() {
            sources.push(
                read_source(self, entry, None).await.map_err(at(&format!("catalog[{index}]")))?,
            );
        }
        for project in &mut projects {
            project.draft_discovering(self, person, &oauth_apps, &kept, options).await?;
        }

        let mut plan = Plan { dry_run: options.dry_run, ..Plan::default() };
        let mut edit = self.edit(person).await?;
        let mut before = None;
        if admins_part.is_some() || projects.iter().any(ProjectWork::sets_tiers) {
            before = Some(dependency_states(edit.db(), None).await?);
        }
        edit.apply_sources(sources, &mut plan).await?;
        edit.apply_oauth_apps(&oauth_apps, &present_apps, &mut plan).await?;
        edit.apply_projects(projects, &kept, options, &mut plan).await?;
        if scope == Scope::Namespace {
            for connector in present_apps.iter().filter(|it| !oauth_apps.contains_key(*it)) {
                if options.prune {
                    edit.remove_oauth_app(connector).await?;
                }
                plan.add(PlannedChange::new(options.fate_of_unlisted(), Kind::OauthApp, connector));
            }
        }
        if let Some(before) = before.filter(|_| !plan.changes.is_empty()) {
            plan.affected = affected::since(edit.db(), &before).await?;
        }
        if !options.dry_run && !plan.changes.is_empty() {
            edit.commit().await?;
        }
        Ok(plan)
    }

    async fn compare_projects(
        &self,
        person: &Person,
        scope: Scope,
        sections: IndexMap<String, ProjectSection>,
    ) -> Result<Vec<ProjectWork>> {
        self.catch_up().await?;
        let mut present: IndexMap<_, _> =
            self.projects(person).await?.into_iter().map(|it| (it.name.clone(), it)).collect();
        let mut work = Vec::new();
        for (name, mut section) in sections {
            let present = present.shift_remove(&name);
            if scope == Scope::Projects && section.tiers.is_none() {
                section.tiers = present.as_ref().and_then(|project| project.tiers.clone());
            }
            work.push(ProjectWork::new(self, person, name, present, Some(section)).await?);
        }
        if scope == Scope::Namespace {
            for (name, project) in present {
                work.push(ProjectWork::new(self, person, name, Some(project), None).await?);
            }
        }
        Ok(work)
    }
}

impl Edit<'_> {
    pub(super) async fn apply_sources(
        &mut self,
        sources: Vec<Prepared>,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        for (index, source) in sources.into_iter().enumerate() {
            let report = self.store_import(source).await?;
            let added = report.added.into_iter().map(|it| (it.name, Some(Verb::Create)));
            let updated = report.updated.into_iter().map(|it| (it.name, Some(Verb::Update)));
            let unchanged = report.unchanged.into_iter().map(|name| (name, None));
            for (name, verb) in added.chain(updated).chain(unchanged) {
                if !seen.insert(name.clone()) {
                    let message = format!("An earlier source also holds a connector `{name}`.");
                    return Err(Error::in_field(format!("catalog[{index}]"), message));
                }
                plan.changes
                    .extend(verb.map(|verb| PlannedChange::new(verb, Kind::Connector, &name)));
            }
            plan.skipped.extend(report.failed);
        }
        Ok(())
    }

    async fn apply_oauth_apps(
        &mut self,
        apps: &OauthApps,
        present: &[String],
        plan: &mut Plan,
    ) -> Result<()> {
        for (connector, app) in apps {
            let put = self.put_oauth_app(connector, app).await;
            let (_, is_changed) = put.map_err(at(&format!("oauth_apps.{connector}")))?;
            if is_changed {
                let verb = Verb::saving(present.contains(connector));
                plan.add(PlannedChange::new(verb, Kind::OauthApp, connector));
            }
        }
        Ok(())
    }

    async fn apply_projects(
        &mut self,
        projects: Vec<ProjectWork>,
        kept: &KeptByConnection,
        options: &ApplyOptions,
        plan: &mut Plan,
    ) -> Result<()> {
        for mut project in projects {
            project.apply(self, kept, options).await?;
            project.changes.into_iter().for_each(|change| plan.add(change));
        }
        Ok(())
    }
}
