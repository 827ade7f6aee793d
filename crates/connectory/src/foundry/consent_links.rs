//! `listConsentLinks`, for users with an `api` key and for end users with their app's.

use connectory_namespace::{Backend, Error, GrantState, Namespace, NewConsentLink, Result, Status};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::gallery::TOKEN;
use super::{Call, Reply, check_among, parse_body, reply};

pub(super) const CONSENT_LINKS: &str = "listConsentLinks";
const MOST_LINKS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConsentRequest {
    parameters: Option<Vec<Consenter>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Consenter {
    object_id: Option<String>,
    parameter_name: Option<String>,
    redirect_url: Option<String>,
    /// A namespace is its only tenant.
    #[serde(rename = "tenantId")]
    _tenant: Option<IgnoredAny>,
}

pub(super) async fn for_users(call: &Call<'_>, project: &str, name: &str) -> Reply {
    let Call { namespace, person, .. } = call;
    let consenters = consenters(&call.body)?;
    namespace.connection(person, project, name).await?;
    let mut links = Vec::new();
    for Consenter { object_id, mut redirect_url, .. } in consenters {
        let user = match object_id {
            Some(id) => namespace.user_by_name_or_subject(person, &id).await?,
            None => person.user().to_owned(),
        };
        if let Some(url) = &redirect_url
            && !namespace.lists_origin(url).await?
        {
            redirect_url = None;
        }
        let link =
            namespace.consent_link(person, (project, name), Some(&user), redirect_url.as_deref());
        let link = link.await?.url;
        let status = namespace.connection_status(person, (project, name), &user).await?;
        links.push(entry(&link, &user, status));
    }
    Ok(reply(&json!({ "value": links })))
}

pub(super) async fn for_end_users(
    namespace: &Namespace,
    backend: &Backend,
    connection: &str,
    body: &[u8],
) -> Reply {
    let mut links = Vec::new();
    for Consenter { object_id, redirect_url: return_url, .. } in consenters(body)? {
        let user = object_id.ok_or_else(|| Error::in_field("objectId", "Name the end user."))?;
        let new = NewConsentLink { user, connection: connection.to_owned(), return_url };
        let link = namespace.end_user_consent_link(backend, &new).await?.url;
        let grants = namespace.end_user(backend, &new.user).await?.grants;
        let state = grants.iter().find(|grant| grant.connection == connection).map(|it| it.state);
        let is_connected = state == Some(GrantState::Connected);
        let status = if is_connected { Status::Connected } else { Status::Unauthenticated };
        links.push(entry(&link, &new.user, status));
    }
    Ok(reply(&json!({ "value": links })))
}

fn consenters(body: &[u8]) -> Result<Vec<Consenter>> {
    let ConsentRequest { parameters } = parse_body(body)?;
    let consenters = parameters.unwrap_or_else(|| vec![Consenter::default()]);
    if consenters.len() > MOST_LINKS {
        return Err(Error::in_field("parameters", format!("The limit is {MOST_LINKS}.")));
    }
    for consenter in &consenters {
        check_among("parameterName", consenter.parameter_name.as_deref(), &[TOKEN])?;
    }
    Ok(consenters)
}

fn entry(link: &str, user: &str, status: Status) -> Value {
    json!({ "link": link, "displayName": user, "status": status })
}
