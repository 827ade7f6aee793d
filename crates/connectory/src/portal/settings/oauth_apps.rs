//! The namespace's OAuth apps, which spare managers a client of their own.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{Error, OauthApp, OauthAppDocument, Result, document};
use connectory_toolkit::Origin;
use serde_json::{Map, Value, json};

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::Paged;
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

const PATH: &str = "/settings/oauth-apps";

#[derive(Template)]
#[template(path = "oauth_apps.html")]
pub(super) struct AppsPage {
    visit: Visit,
    apps: Paged<OauthApp>,
    /// The app that the form shows.
    edited: Option<OauthApp>,
    fields: Fields,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<AppsPage>> {
    Ok(Page(AppsPage::load(visit).await?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    if form.is("do", "remove") {
        visit.namespace.remove_oauth_app(&visit.person, form.get("id")).await?;
        return Ok(Done::Deleted.on_to(PATH));
    }
    match set_app(&visit, &form).await {
        Ok(_) => Ok(Done::Saved.on_to(PATH)),
        Err(error) => AppsPage::load(visit).await?.refused(&form, error),
    }
}

async fn set_app(visit: &Visit, form: &Params) -> Result<OauthApp> {
    let settings = form.assignments("settings")?.into_iter();
    let settings: Map<String, Value> =
        settings.map(|(name, value)| (name.into(), value.into())).collect();
    let mut written = json!({ "settings": settings });
    for name in ["client_id", "client_secret", "base_url", "authorize_url", "token_url"] {
        if let Some(text) = form.text(name) {
            written[name] = text.into();
        }
    }
    let mut app: OauthAppDocument = document::parse(written)?;
    let connector = form.get("connector").trim();
    let stored = find(visit, connector).await?;
    if let Some(stored) = &stored {
        // Only the form that showed a value can take it away.
        if form.revision().is_none() {
            keep_unmentioned(&mut app, stored);
        }
        // A stale form is told so first.
        if form.revision().is_none_or(|seen| seen == stored.revision()) {
            check_secret_is_kept(&app, stored)?;
        }
    } else if visit.query.is("edit", connector) && form.revision().is_some() {
        let message = "Someone has removed this app, so nothing was done. Save to set it anew.";
        return Err(Error::Stale(message.into()));
    }
    let Visit { namespace, person, .. } = visit;
    match namespace.set_oauth_app(person, connector, &app, form.revision()).await {
        Err(Error::NotFound(message)) => Err(Error::in_field("connector", message)),
        Err(Error::Invalid { field: Some(field), message }) => {
            Err(Error::in_field(field.trim_start_matches("auth."), message))
        }
        outcome => outcome,
    }
}

async fn find(visit: &Visit, connector: &str) -> Result<Option<OauthApp>> {
    let apps = visit.namespace.oauth_apps(&visit.person).await?;
    Ok(apps.into_iter().find(|app| app.connector == connector))
}

fn keep_unmentioned(app: &mut OauthAppDocument, stored: &OauthApp) {
    let stored = stored.clone();
    app.base_url = app.base_url.take().or(stored.base_url);
    app.authorize_url = app.authorize_url.take().or(stored.authorize_url);
    app.token_url = app.token_url.take().or(stored.token_url);
    if app.settings.is_empty() {
        app.settings = stored.settings;
    }
}

/// A stored secret does not follow its app to another client or host.
fn check_secret_is_kept(app: &OauthAppDocument, stored: &OauthApp) -> Result<()> {
    let origins = |urls: [&Option<String>; 3]| urls.map(|url| url.as_deref().and_then(Origin::of));
    let has_moved = app.client_id.0 != stored.client_id
        || app.settings != stored.settings
        || origins([&app.base_url, &app.authorize_url, &app.token_url])
            != origins([&stored.base_url, &stored.authorize_url, &stored.token_url]);
    if has_moved && stored.has_secret && app.client_secret.is_none() {
        let message = "The client or its host has changed, so type the secret again.";
        return Err(Error::in_field("client_secret", message));
    }
    Ok(())
}

impl AppsPage {
    async fn load(visit: Visit) -> Result<Self> {
        visit.person.require_admin()?;
        let apps = Paged::new(visit.namespace.oauth_apps(&visit.person).await?, &visit.query);
        let edited = find(&visit, visit.query.get("edit")).await?;
        Ok(Self { fields: fields(edited.as_ref()), visit, apps, edited })
    }
}

fn fields(app: Option<&OauthApp>) -> Fields {
    let url = |name, label, value: fn(&OauthApp) -> &Option<String>| {
        Field::text(name, label).value(app.and_then(|app| value(app).as_ref())).group("more")
    };
    let settings = app.iter().flat_map(|app| &app.settings);
    let settings = settings.map(|(name, value)| format!("{name} = {}\n", value.0));
    let fields = [
        Field::text("connector", "Connector")
            .value(app.map(|app| &app.connector))
            .placeholder("github")
            .help("Its name in the catalog.")
            .required(true),
        Field::text("client_id", "Client ID").value(app.map(|app| &app.client_id)).required(true),
        Field::secret("client_secret", "Client secret")
            .help("Leave empty for a public client, or to keep the stored secret."),
        url("base_url", "Base URL", |app| &app.base_url),
        url("authorize_url", "Authorize URL", |app| &app.authorize_url),
        url("token_url", "Token URL", |app| &app.token_url),
        Field::lines("settings", "Settings")
            .value(Some(String::from_iter(settings)))
            .placeholder("tenant = example")
            .group("more"),
    ];
    let fields = Fields::from_iter(fields);
    match app {
        Some(app) => fields.based_on(app.revision()),
        None => fields,
    }
}

impl FormPage for AppsPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
