//! A project's apps, and each one's settings, keys and end users.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{
    AppDocument, Application, EndUserPage, EndUsers, Error, GrantState, KeyRotation, Result, Saving,
};
use serde_json::Value;

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::{Params, names};
use crate::portal::upload::Upload;
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "apps.html")]
pub(super) struct AppsPage {
    visit: Visit,
    apps: Vec<Application>,
    fields: Fields,
}

#[derive(Template)]
#[template(path = "app.html")]
pub(super) struct AppPage {
    visit: Visit,
    app: Application,
    end_users: EndUsers,
    fields: Fields,
}

#[derive(Template)]
#[template(path = "app_key.html")]
struct KeyPage {
    visit: Visit,
    name: String,
    key: String,
}

pub(super) async fn list(visit: Visit) -> PageResult<Page<AppsPage>> {
    Ok(Page(AppsPage::load(visit).await?))
}

pub(super) async fn create(Posted(visit, form): Posted) -> PageResult<Response> {
    let document = AppDocument { return_urls: urls(&form), ..AppDocument::default() };
    let place = (&*visit.project, form.get("name").trim());
    match visit.namespace.save_application(&visit.person, place, document, Saving::Create).await {
        Ok(Application { name, key, .. }) => {
            Ok(Page(KeyPage { visit, name, key: key.unwrap_or_default() }).into_response())
        }
        Err(error) => AppsPage::load(visit).await?.refused(&form, error),
    }
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<AppPage>> {
    Ok(Page(AppPage::load(visit).await?))
}

pub(super) async fn change(upload: Upload) -> PageResult<Response> {
    let Posted(visit, form) = upload.with_files_as_fields();
    let Visit { namespace, person, .. } = &visit;
    let here = path(&visit);
    match form.get("do") {
        "delete" => {
            namespace.delete_application(person, visit.place(), None).await?;
            Ok(Done::Deleted.on_to(&visit.at("/apps")))
        }
        "rotate" => {
            let rotation = KeyRotation { overlap: form.number("overlap")? };
            let key = namespace.rotate_app_key(person, visit.place(), &rotation).await?.key;
            Ok(Page(KeyPage { name: visit.name.clone(), visit, key }).into_response())
        }
        "remove" => {
            let access = namespace.app_access(person, visit.place()).await?;
            namespace.remove_end_user(&access, form.get("id")).await?;
            Ok(Done::Deleted.on_to(&here))
        }
        _ => match save(&visit, &form).await {
            Ok(()) => Ok(Done::Saved.on_to(&here)),
            Err(error) => AppPage::load(visit).await?.refused(&form, error),
        },
    }
}

async fn save(visit: &Visit, form: &Params) -> Result<()> {
    let Visit { namespace, person, .. } = visit;
    let saved = namespace.application(person, visit.place()).await?.document;
    let chosen: Value = form.get("logo").parse().unwrap_or_default();
    let document = AppDocument {
        title: form.text("title"),
        logo: chosen["base64"]
            .as_str()
            .map(String::from)
            .or(saved.logo.filter(|_| form.has("keep_logo"))),
        return_urls: urls(form),
        servers: form.has("lists_servers").then(|| names(form.get("servers"))),
        calls_per_second: form.number("calls_per_second")?,
    };
    if document.servers.is_none() && form.text("servers").is_some() {
        return Err(Error::in_field(
            "servers",
            "Tick the box above to use this list, or empty it.",
        ));
    }
    let saving = Saving::update(form.revision());
    namespace.save_application(person, visit.place(), document, saving).await.map(drop)
}

fn path(visit: &Visit) -> String {
    visit.at(&format!("/apps/{}", visit.name))
}

fn urls(form: &Params) -> Vec<String> {
    form.get("return_urls").split_whitespace().map(String::from).collect()
}

impl AppsPage {
    async fn load(visit: Visit) -> Result<Self> {
        let apps = visit.namespace.applications(&visit.person, &visit.project).await?;
        let fields = [
            Field::text("name", "Name").required(true),
            Field::text("return_urls", "Return URL")
                .placeholder("https://shop.example.com/connected"),
        ];
        Ok(Self { visit, apps, fields: fields.into_iter().collect() })
    }
}

impl AppPage {
    async fn load(visit: Visit) -> Result<Self> {
        let app = visit.namespace.application(&visit.person, visit.place()).await?;
        let (end_users, fields) = (find_end_users(&visit).await?, settings(&app.document));
        Ok(Self { visit, app, end_users, fields })
    }
}

async fn find_end_users(visit: &Visit) -> Result<EndUsers> {
    let Visit { namespace, person, query, .. } = visit;
    let access = namespace.app_access(person, visit.place()).await?;
    if query.get("q").is_empty() {
        let page = EndUserPage { after: Some(query.get("after").into()), limit: Some(25) };
        return namespace.end_users(&access, &page).await;
    }
    match namespace.end_user(&access, query.get("q")).await {
        Err(Error::NotFound(_) | Error::Invalid { .. }) => Ok(EndUsers::default()),
        found => Ok(EndUsers { users: vec![found?], next: None }),
    }
}

fn settings(saved: &AppDocument) -> Fields {
    let identity = [
        Field::text("title", "Title")
            .value(saved.title.as_ref())
            .help("What end users know it as."),
        Field::files("logo", "Logo", false).help("A PNG of at most 100 KiB."),
    ];
    let keep_logo = saved.logo.as_ref().map(|_| Field::check("keep_logo", "Keep the logo", true));
    let reach = [
        Field::lines("return_urls", "Return URLs").value(Some(saved.return_urls.join("\n"))).help(
            "One on each line. Without any, the end user is shown a code to give to the app.",
        ),
        Field::check("lists_servers", "Reach only the servers below", saved.servers.is_some())
            .help("Otherwise it reaches the project's per-user connections."),
        Field::text("servers", "Servers")
            .value(saved.servers.as_ref().map(|servers| servers.join(", ")))
            .help("Connections and toolboxes. Every end user can use a shared credential in them."),
        Field::text("calls_per_second", "Calls per second")
            .value(saved.calls_per_second)
            .placeholder("2000"),
    ];
    identity
        .into_iter()
        .chain(keep_logo)
        .chain(reach)
        .collect::<Fields>()
        .based_on(saved.revision())
}

impl FormPage for AppsPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

impl FormPage for AppPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
