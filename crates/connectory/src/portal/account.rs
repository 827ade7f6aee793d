//! What acts in a person's name: their grants, keys and authorised clients.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use connectory_namespace::oauth_server::AuthorizedClient;
use connectory_namespace::{FileSummary, GrantSummary, Key, Namespace, NewKey, Result};

use super::fields::{Field, Fields, FormPage};
use super::page::{Page, PageResult};
use super::paging::Paged;
use super::params::Params;
use super::visit::{Done, Posted, Visit};
use crate::download;

const ROWS: usize = 20;

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage {
    visit: Visit,
    grants: Paged<GrantSummary>,
    keys: Paged<Key>,
    clients: Paged<AuthorizedClient>,
    files: Paged<FileSummary>,
    fields: Fields,
    /// Only in the reply to the form that made it.
    new_key: Option<String>,
    /// The same.
    sign_in_link: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/account", get(show_account).post(change))
        .route("/account/files", get(download_file))
}

async fn show_account(visit: Visit) -> PageResult<Page<AccountPage>> {
    Ok(Page(AccountPage::load(visit).await?))
}

async fn download_file(visit: Visit) -> PageResult<Response> {
    let Visit { namespace, person, query, .. } = &visit;
    Ok(download::kept_file(
        namespace.download_file(person, query.get("project"), query.get("handle")).await?,
    ))
}

async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let (Visit { namespace, person, .. }, id) = (&visit, form.get("id"));
    match form.get("do") {
        "revoke_key" => namespace.revoke_key(person, id).await?,
        "revoke_client" => namespace.revoke_authorized_client(person, id).await?,
        "delete_file" => {
            let (project, handle) = id.split_once('/').unwrap_or_default();
            namespace.delete_file(person, project, handle).await?;
            return Ok(Done::Deleted.on_to("/account"));
        }
        "revoke_grant" => {
            let place = id.split_once('/').unwrap_or_default();
            namespace.revoke_grant(person, place, None).await?;
        }
        "link" => {
            let link = namespace.create_sign_in_link(person, person.user()).await?;
            let page = AccountPage::load(visit).await?;
            return Ok(Page(AccountPage { sign_in_link: Some(link.url), ..page }).into_response());
        }
        _ => {
            let created = create_key(&visit, &form).await;
            let page = AccountPage::load(visit).await?;
            return match created {
                Ok(key) => Ok(Page(AccountPage { new_key: Some(key), ..page }).into_response()),
                Err(error) => page.refused(&form, error),
            };
        }
    }
    Ok(Done::Revoked.on_to("/account"))
}

async fn create_key(visit: &Visit, form: &Params) -> Result<String> {
    let kind = form.word("kind")?.unwrap_or_default();
    let new = NewKey::new(visit.person.user(), kind, form.get("label").trim());
    let new = NewKey { expires_in: form.number("expires_in")?, ..new };
    Ok(visit.namespace.create_key(&visit.person, &new).await?.key)
}

impl AccountPage {
    async fn load(visit: Visit) -> Result<Self> {
        let Visit { namespace, person, query, .. } = &visit;
        let grants = Paged::by("grants", ROWS, namespace.grants(person, None).await?, query);
        let mut keys = namespace.keys(person, Some(person.user())).await?;
        keys.reverse();
        let keys = Paged::by("keys", ROWS, keys, query);
        let clients =
            Paged::by("clients", ROWS, namespace.authorized_clients(person).await?, query);
        let files = Paged::by("files", ROWS, namespace.files(person, None).await?, query);
        let kinds = [("agent", "Agent: calls tools"), ("api", "API: manages, as you")];
        let lives = [
            ("", "Never"),
            ("86400", "In a day"),
            ("2592000", "In 30 days"),
            ("31536000", "In a year"),
        ];
        let fields = [
            Field::text("label", "Label").placeholder("My laptop"),
            Field::choice("kind", "Kind", kinds),
            Field::choice("expires_in", "Expires", lives),
        ];
        Ok(Self {
            visit,
            grants,
            keys,
            clients,
            files,
            fields: fields.into_iter().collect(),
            new_key: None,
            sign_in_link: None,
        })
    }
}

impl FormPage for AccountPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
