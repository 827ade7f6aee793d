//! Previewing a connector's update, fitting the connection to it, and accepting what was shown.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{
    ConnectionDocument, ConnectorUpdate, ConnectorVersion, Error, Result, Saving, ServerName,
};

use super::form::{self, Way};
use super::saved_document;
use crate::portal::differences::{Conflict, Differences};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "update.html")]
pub(super) struct UpdatePage {
    visit: Visit,
    choices: Choices,
    /// The connector's ways to authenticate, if the connection's is not among them.
    ways: Vec<Way>,
    /// The actions that could take another's place.
    candidates: Vec<String>,
    update: ConnectorUpdate,
    differences: Differences,
    /// What was asked to be accepted is no longer what would be.
    is_stale: bool,
}

/// How the connection is changed to fit its connector again.
#[derive(Default)]
struct Choices {
    /// Selected actions, each with the one that takes its place and its rules. Empty drops it.
    replacements: Vec<(String, String)>,
    /// Empty keeps the connection's own.
    way: String,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<UpdatePage>> {
    let choices = visit.query.has("chosen").then(|| Choices::read(&visit.query));
    Ok(Page(UpdatePage::load(visit, choices).await?))
}

pub(super) async fn accept(Posted(visit, form): Posted) -> PageResult<Response> {
    let (Visit { namespace, person, .. }, choices) = (&visit, Choices::read(&form));
    let (saved, _) = saved_document(&visit).await?;
    let document = choices.apply(&visit, &saved, &other_ways(&visit, &saved).await?).await?;
    let (saving, latest) = (Saving::update(form.revision()), ConnectorVersion::Latest);
    match namespace.save_connection(person, visit.place(), document, saving, latest).await {
        // What was previewed could be saved, so a misfit also means that something has changed.
        Err(Error::Stale(_) | Error::Invalid { .. }) => {
            let page = UpdatePage::load(visit, Some(choices)).await?;
            Ok(Conflict::answer(UpdatePage { is_stale: true, ..page }))
        }
        saved => Ok(saved.map(|_| Done::Saved.on_to(&visit.connection_path("")))?),
    }
}

async fn other_ways(visit: &Visit, document: &ConnectionDocument) -> Result<Vec<Way>> {
    let mut ways =
        form::ways(&visit.namespace.connector(&visit.person, &document.connector).await?);
    ways.retain(|way| way.is_declared);
    Ok(if ways.iter().any(|way| way.is_that_of(document)) { Vec::new() } else { ways })
}

impl Choices {
    fn read(params: &Params) -> Self {
        let becomes = |old: &str| params.get(&format!("becomes.{old}")).trim().to_owned();
        let replacements = params.all("action").map(|old| (old.to_owned(), becomes(old))).collect();
        Self { replacements, way: params.get("way").to_owned() }
    }

    async fn apply(
        &self,
        visit: &Visit,
        saved: &ConnectionDocument,
        ways: &[Way],
    ) -> Result<ConnectionDocument> {
        let mut document = saved.clone();
        ways.iter().filter(|way| way.key == self.way).for_each(|way| way.adopt(&mut document));
        if self.replacements.is_empty() {
            return Ok(document);
        }
        let name = ServerName::connection(&visit.project, &visit.name);
        let tools = visit.namespace.server(&visit.person, &name).await?.tools();
        for (old, new) in self.replacements.iter().filter(|(old, new)| old != new) {
            if let Some(entry) = document.actions.iter_mut().find(|entry| entry.name == *old) {
                // Agents go on calling it by the name that they know.
                entry.tool_name =
                    tools.iter().find(|it| it.action == *old).map(|it| it.name.clone());
                entry.name.clone_from(new);
            }
        }
        document.actions.retain(|entry| !entry.name.is_empty());
        Ok(document)
    }

    /// Adds what `update` leaves to decide, as it is most likely wanted. Says if there was any.
    fn extend(&mut self, update: &ConnectorUpdate) -> bool {
        let count = self.replacements.len();
        let missing = update.missing.iter().map(|it| (&*it.name, it.successor.as_deref()));
        let misfit = update.problem_field.as_ref().and_then(|it| it.strip_prefix("actions."));
        for (name, successor) in missing.chain(misfit.map(|name| (name, Some(name)))) {
            if self.replacements.iter().all(|(old, new)| old != name && new != name) {
                self.replacements.push((name.to_owned(), successor.unwrap_or_default().to_owned()));
            }
        }
        self.replacements.len() > count
    }
}

impl UpdatePage {
    async fn load(visit: Visit, chosen: Option<Choices>) -> Result<Self> {
        let Visit { namespace, person, query, .. } = &visit;
        let (saved, _) = saved_document(&visit).await?;
        let ways = other_ways(&visit, &saved).await?;
        let preview = async |choices: &Choices| {
            let document = choices.apply(&visit, &saved, &ways).await?;
            namespace.connector_update(person, visit.place(), Some(document)).await
        };
        let is_first_look = chosen.is_none();
        let mut choices = chosen.unwrap_or_default();
        let mut update = preview(&choices).await?;
        if choices.extend(&update) {
            update = preview(&choices).await?;
        }
        if let Some(way) = ways.first().filter(|_| is_first_look && update.problem.is_some()) {
            way.key.clone_into(&mut choices.way);
            update = preview(&choices).await?;
        }
        choices.extend(&update);
        let mut candidates = Vec::new();
        if !choices.replacements.is_empty() {
            let offered = namespace.latest_actions(person, visit.place()).await?;
            candidates.extend(offered.into_iter().map(|action| action.name));
        }
        let differences = Differences::new(&update.tools, query);
        Ok(Self { visit, choices, ways, candidates, update, differences, is_stale: false })
    }

    /// Without the place in the document that it begins with.
    fn problem(&self) -> Option<String> {
        let problem = self.update.problem.as_deref()?;
        let Some(field) = &self.update.problem_field else { return Some(problem.to_owned()) };
        let message = problem.strip_prefix(&format!("{field}: ")).unwrap_or(problem);
        Some(match field.split_once('.') {
            Some(("actions", name)) => format!("`{name}` does not fit. {message}"),
            Some(("pin", name)) => format!("The pin on `{name}` does not fit. {message}"),
            _ => message.to_owned(),
        })
    }

    fn is_about_a_pin(&self) -> bool {
        self.update.problem_field.as_ref().is_some_and(|field| field.starts_with("pin."))
    }
}
