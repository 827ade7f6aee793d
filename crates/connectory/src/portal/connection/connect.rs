//! The second step: making a connection, which has no tools yet. The same form edits it later.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use connectory_namespace::{
    ConnectionDocument, ConnectorDetail, ConnectorVersion, Namespace, Result, Saving,
};

use super::form::{self, Way};
use super::saved_document;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "connect.html")]
struct ConnectPage {
    visit: Visit,
    connector: ConnectorDetail,
    ways: Vec<Way>,
    way: Way,
    /// As it stands before the form changes it.
    document: ConnectionDocument,
    fields: Fields,
    saving: Saving,
    has_app: bool,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/connect/{name}", get(show_new).post(create))
        .route("/projects/{project}/connections/{name}/edit", get(show_saved).post(update))
}

async fn show_new(visit: Visit) -> PageResult<Page<ConnectPage>> {
    Ok(Page(ConnectPage::load(visit, Saving::Create).await?))
}

async fn show_saved(visit: Visit) -> PageResult<Page<ConnectPage>> {
    Ok(Page(ConnectPage::load(visit, Saving::Update).await?))
}

async fn create(Posted(visit, form): Posted) -> PageResult<Response> {
    let page = ConnectPage::load(visit, Saving::Create).await?;
    let name = form.get("name").trim();
    match page.save(name, &form).await {
        Ok(()) => {
            Ok(Redirect::to(&page.visit.at(&format!("/connections/{name}/check"))).into_response())
        }
        Err(error) => page.refused(&form, error),
    }
}

async fn update(Posted(visit, form): Posted) -> PageResult<Response> {
    let page = ConnectPage::load(visit, Saving::Update).await?;
    match page.save(&page.visit.name, &form).await {
        Ok(()) => Ok(Done::Saved.on_to(&page.way_back())),
        Err(error) => page.refused(&form, error),
    }
}

impl ConnectPage {
    async fn load(visit: Visit, saving: Saving) -> Result<Self> {
        let Visit { namespace, person, name, query, .. } = &visit;
        visit.require_manager()?;
        let mut document = match saving {
            Saving::Create => ConnectionDocument::of(name),
            _ => saved_document(&visit).await?,
        };
        let connector = namespace.connector(person, &document.connector).await?;
        let apps = namespace.oauth_apps(person).await?;
        let app = apps.iter().find(|app| app.connector == document.connector);
        let ways = form::ways(&connector);
        let asked = ways.iter().find(|way| way.key == query.get("way"));
        let way = asked.or(ways.iter().find(|way| way.is_that_of(&document))).unwrap_or(&ways[0]);
        let way = way.clone();
        let keeps_secrets = saving == Saving::Update && way.is_that_of(&document);
        way.adopt(&mut document);

        let mut fields = form::fields(&connector, app, &way, &document, keeps_secrets);
        if saving == Saving::Create {
            let help = "Part of the MCP URL, so it cannot be changed later.";
            let field = Field::text("name", "Connection name").value(free_name(&visit).await?);
            fields.add(field.help(help).required(true).group("name"));
        }
        let has_app = app.is_some();
        Ok(Self { visit, connector, ways, way, document, fields, saving, has_app })
    }

    async fn save(&self, name: &str, sent: &Params) -> Result<()> {
        let Visit { namespace, person, project, .. } = &self.visit;
        let mut document = self.document.clone();
        form::apply(&self.fields, sent, &self.way, &mut document)?;
        let (place, kept) = ((project.as_str(), name), ConnectorVersion::Kept);
        namespace.save_connection(person, place, document, self.saving, kept).await.map(drop)
    }

    /// A connection that has no actions yet is still in the steps.
    fn way_back(&self) -> String {
        self.visit.connection_path(if self.document.actions.is_empty() { "/check" } else { "" })
    }

    fn has_other_ways(&self) -> bool {
        self.ways.iter().any(|way| !way.is_declared)
    }

    fn is_new(&self) -> bool {
        self.saving == Saving::Create
    }
}

impl FormPage for ConnectPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

/// The connector's name, with a number if a connection has it already.
async fn free_name(visit: &Visit) -> Result<Option<String>> {
    let taken = visit.namespace.connections(&visit.person, &visit.project).await?;
    let numbered = (2..).map(|number| format!("{}-{number}", visit.name));
    let mut names = std::iter::once(visit.name.clone()).chain(numbered);
    Ok(names.find(|name| taken.iter().all(|connection| connection.name != *name)))
}
