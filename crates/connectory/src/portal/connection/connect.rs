//! The second step: making a connection, which has no tools yet. The same form edits it later.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use connectory_namespace::{
    ConnectionDocument, ConnectorDetail, ConnectorVersion, Error, Namespace, Result, Revision,
    Saving, ServerName,
};

use super::form::{self, Way};
use super::{document_as_of, saved_document};
use crate::portal::differences::Conflict;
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
    /// What the form is made from, unless the connection is new.
    base: Option<(ConnectionDocument, Revision)>,
    has_app: bool,
    conflict: Option<Conflict>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/connect/{name}", get(show_new).post(create))
        .route("/projects/{project}/connections/{name}/edit", get(show_saved).post(update))
}

async fn show_new(visit: Visit) -> PageResult<Page<ConnectPage>> {
    Ok(Page(ConnectPage::load(visit, None).await?))
}

async fn show_saved(visit: Visit) -> PageResult<Page<ConnectPage>> {
    let base = saved_document(&visit).await?;
    Ok(Page(ConnectPage::load(visit, Some(base)).await?))
}

async fn create(Posted(visit, form): Posted) -> PageResult<Response> {
    let page = ConnectPage::load(visit, None).await?;
    let name = form.get("name").trim();
    match page.save(name, &form).await {
        Ok(()) => {
            Ok(Redirect::to(&page.visit.at(&format!("/connections/{name}/check"))).into_response())
        }
        Err(error) => page.refused(&form, error),
    }
}

async fn update(Posted(visit, form): Posted) -> PageResult<Response> {
    let Some(base) = document_as_of(&visit, form.revision()).await? else {
        return Ok(Conflict::answer(ConnectPage::afresh(visit, &form).await?));
    };
    let page = ConnectPage::load(visit, Some(base)).await?;
    match page.save(&page.visit.name, &form).await {
        Ok(()) => Ok(Done::Saved.on_to(&page.way_back())),
        Err(stale @ Error::Stale(_)) => Ok(Conflict::answer(page.rebased(&form, &stale).await?)),
        Err(error) => page.refused(&form, error),
    }
}

impl ConnectPage {
    async fn load(visit: Visit, base: Option<(ConnectionDocument, Revision)>) -> Result<Self> {
        let Visit { namespace, person, name, query, .. } = &visit;
        visit.require_manager()?;
        let new = || ConnectionDocument { keep_replies: true, ..ConnectionDocument::of(name) };
        let mut document = base.as_ref().map_or_else(new, |(saved, _)| saved.clone());
        let connector = namespace.connector(person, &document.connector).await?;
        let apps = namespace.oauth_apps(person).await?;
        let app = apps.iter().find(|app| app.connector == document.connector);
        let ways = form::ways(&connector);
        let asked = ways.iter().find(|way| way.key == query.get("way"));
        let way = asked.or(ways.iter().find(|way| way.is_that_of(&document))).unwrap_or(&ways[0]);
        let way = way.clone();
        let keeps_secrets = base.is_some() && way.is_that_of(&document);
        way.adopt(&mut document);

        let mut fields = form::fields(&connector, app, &way, &document, keeps_secrets);
        if connector.summary.capabilities.discovers {
            fields.add(trust_hints(&visit, base.as_ref().map(|(saved, _)| saved)).await);
        }
        if base.is_none() {
            let help = "Part of the MCP URL, so it cannot be changed later.";
            let field = Field::text("name", "Connection name")
                .value(free_name(&visit, connector.summary.short_name()).await?);
            fields.add(field.help(help).required(true).group("name"));
        }
        let has_app = app.is_some();
        Ok(Self { visit, connector, ways, way, document, fields, base, has_app, conflict: None })
    }

    async fn save(&self, name: &str, sent: &Params) -> Result<()> {
        let Visit { namespace, person, project, .. } = &self.visit;
        let mut document = self.document.clone();
        form::apply(&self.fields, sent, &self.way, &mut document)?;
        self.check_secret_is_not_lost(&document).await?;
        let (place, kept) = ((project.as_str(), name), ConnectorVersion::Kept);
        let saving =
            self.base.as_ref().map_or(Saving::Create, |(_, seen)| Saving::UpdateFrom(*seen));
        namespace.save_connection(person, place, document, saving, kept).await.map(drop)
    }

    /// A stored secret never follows a connection to another host, and its field was left empty.
    async fn check_secret_is_not_lost(&self, document: &ConnectionDocument) -> Result<()> {
        let Visit { namespace, person, project, name, .. } = &self.visit;
        let (Some((saved, seen)), Some(secret)) = (&self.base, self.way.scheme.secrets.first())
        else {
            return Ok(());
        };
        let is_moved =
            (&saved.base_url, &saved.settings) != (&document.base_url, &document.settings);
        let is_shared = !saved.is_per_user() && !document.is_per_user();
        if !(is_moved && is_shared && document.secrets.is_empty() && self.way.is_that_of(saved)) {
            return Ok(());
        }
        let shown = namespace.connection(person, project, name).await?;
        if !shown.connection.has_credential || shown.revision != *seen {
            return Ok(());
        }
        let before = namespace.server(person, &ServerName::connection(project, name)).await?;
        let after = namespace.preview_connection(person, self.visit.place(), document.clone());
        if after.await?.keeps_secrets_of(&before) {
            return Ok(());
        }
        let message =
            "What is stored is never sent to another host. Type the one for the new host.";
        Err(Error::in_field(format!("secrets.{}", secret.name), message))
    }

    /// The same changes, on what someone else has saved since.
    async fn rebased(mut self, form: &Params, stale: &Error) -> Result<Self> {
        let before = self.base.map(|(saved, _)| saved).unwrap_or_default();
        if self.way.is_that_of(&before) {
            // The way that the form's address names was not this person's choice.
            self.visit.query = Params::default();
        }
        let now = saved_document(&self.visit).await?;
        let conflict = Some(Conflict::new(stale, before.differences(&now.0)));
        let mut page = Self::load(self.visit, Some(now)).await?;
        page.fields.carry_over(&self.fields, form);
        Ok(Self { conflict, ..page })
    }

    /// The connection as it is now, with nothing of `form`, not even the way that its address names.
    async fn afresh(mut visit: Visit, form: &Params) -> Result<Self> {
        visit.query = Params::default();
        let now = saved_document(&visit).await?;
        let page = Self::load(visit, Some(now)).await?;
        let conflict = Conflict::of_unknown_base(&page.visit.name, page.fields.unlike(form));
        Ok(Self { conflict: Some(conflict), ..page })
    }

    /// A connection that has no actions yet is still in the steps.
    fn way_back(&self) -> String {
        self.visit.connection_path(if self.document.actions.is_empty() { "/check" } else { "" })
    }

    /// All that any selection of actions would ask for.
    fn scopes_to_allow(&self) -> Option<String> {
        let scopes = &self.way.scheme.oauth.as_ref()?.scopes;
        (!scopes.is_empty()).then(|| scopes.join(" "))
    }

    fn has_other_ways(&self) -> bool {
        self.ways.iter().any(|way| !way.is_declared)
    }

    fn is_new(&self) -> bool {
        self.base.is_none()
    }
}

/// A link shows where it leads, since anyone may have written the definition.
fn host(url: &str) -> String {
    url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
}

impl FormPage for ConnectPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

/// Names the tools that would then stop waiting for approval.
async fn trust_hints(visit: &Visit, saved: Option<&ConnectionDocument>) -> Field {
    let mut help = "A tool that the server marks as read-only counts as a read.".to_owned();
    if let Some(saved) = saved.filter(|saved| !saved.actions.is_empty()) {
        let ungated = async |trust_hints| {
            let document = ConnectionDocument { trust_hints, ..saved.clone() };
            let server = visit.namespace.preview_connection(&visit.person, visit.place(), document);
            let tools = server.await.map(|server| server.tools()).unwrap_or_default();
            Vec::from_iter(tools.into_iter().filter(|it| !it.needs_approval).map(|it| it.name))
        };
        let (mut with, without) = (ungated(true).await, ungated(false).await);
        with.retain(|name| !without.contains(name));
        let names = if with.is_empty() { "none".to_owned() } else { with.join(", ") };
        help += &format!(" With this, these tools do not wait for approval: {names}.");
    }
    let is_set = saved.is_some_and(|saved| saved.trust_hints);
    Field::check("trust_hints", "Trust the server's hints", is_set).help(&help).group("credential")
}

/// The connector's name, with a number if a connection has it already.
async fn free_name(visit: &Visit, connector: &str) -> Result<Option<String>> {
    let taken = visit.namespace.connections(&visit.person, &visit.project).await?;
    let numbered = (2..).map(|number| format!("{connector}-{number}"));
    let mut names = std::iter::once(connector.to_owned()).chain(numbered);
    Ok(names.find(|name| taken.iter().all(|connection| connection.name != *name)))
}
