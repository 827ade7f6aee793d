//! The namespace's OAuth apps, which spare managers a client of their own.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{Error, OauthApp, OauthAppDocument, Result, document};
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
    let (app, connector): (OauthAppDocument, _) =
        (document::parse(written)?, form.get("connector"));
    match visit.namespace.set_oauth_app(&visit.person, connector.trim(), &app).await {
        Err(Error::NotFound(message)) => Err(Error::in_field("connector", message)),
        Err(Error::Invalid { field: Some(field), message }) => {
            Err(Error::in_field(field.trim_start_matches("auth."), message))
        }
        outcome => outcome,
    }
}

impl AppsPage {
    async fn load(visit: Visit) -> Result<Self> {
        visit.person.require_admin()?;
        let apps = Paged::new(visit.namespace.oauth_apps(&visit.person).await?, &visit.query);
        let fields = [
            Field::text("connector", "Connector")
                .placeholder("github")
                .help("Its name in the catalog. An app that it has already is replaced.")
                .required(true),
            Field::text("client_id", "Client ID").required(true),
            Field::secret("client_secret", "Client secret")
                .help("Leave empty for a public client, or to keep the stored secret."),
            Field::text("base_url", "Base URL").group("more"),
            Field::text("authorize_url", "Authorize URL").group("more"),
            Field::text("token_url", "Token URL").group("more"),
            Field::lines("settings", "Settings").placeholder("tenant = example").group("more"),
        ];
        Ok(Self { visit, apps, fields: fields.into_iter().collect() })
    }
}

impl FormPage for AppsPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
