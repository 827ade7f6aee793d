//! Foundry's REST flow, translated onto the namespace. Nothing here has state of its own.
//!
//! Scripts written for Foundry should run with only a new address and key. Whatever they ask for that
//! has no counterpart here is refused by name, since ignoring it could drop a restriction.

mod connections;
mod consent_links;
mod credentials;
mod exposure;
mod gallery;
mod metadata;
mod operations;
mod registration;
mod toolboxes;

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use bytes::Bytes;
use connectory_namespace::{Backend, Error, Namespace, Person, Result, document};
use http::{HeaderValue, Method, StatusCode, header};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::metadata::Metadata;
use crate::body::{LARGEST_BODY, check_values, count_values, read_body};
use crate::request::{admit_backend, bearer, status_of};

const ACCOUNT: &str =
    "subscriptions/*/resourceGroups/*/providers/Microsoft.CognitiveServices/accounts/*/projects";
const MANAGED_APIS: &str = "subscriptions/*/providers/Microsoft.Web/locations/*/managedApis";

/// An authenticated request, read whole.
struct Call<'a> {
    namespace: &'a Namespace,
    person: Person,
    method: &'a Method,
    query: Vec<(String, String)>,
    body: Bytes,
}

/// A failure in ARM's shape.
struct Refusal(StatusCode, String);

type Reply = Result<Response, Refusal>;

pub(crate) fn router() -> Router<Namespace> {
    let roots =
        ["asset-gallery", "api/projects", "subscriptions", "Subscriptions", "SUBSCRIPTIONS"];
    let route = |router: Router<_>, root| router.route(&format!("/{root}/{{*rest}}"), any(answer));
    roots.into_iter().fold(Router::new(), route)
}

async fn answer(State(namespace): State<Namespace>, request: Request) -> Response {
    let mut response = dispatch(&namespace, request).await.into_response();
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Matched by hand, since ARM takes its fixed segments in any letter case and a router does not.
async fn dispatch(namespace: &Namespace, request: Request) -> Reply {
    let (head, body) = request.into_parts();
    let sender = bearer(namespace, &head.headers).await?;
    if Backend::of(sender.clone()).is_err() {
        sender.clone().into_person()?;
    }
    let body = read_body(body, LARGEST_BODY, namespace.share(&sender)).await?;
    // An admin's may carry a definition, which has limits of its own.
    if !sender.is_admin() {
        check_values(count_values(&body))?;
    }
    // Again, since a body can take minutes, in which the key or its roles may have gone.
    let sender = bearer(namespace, &head.headers).await?;
    let path = head.uri.path().trim_matches('/').split('/');
    let decoded = Vec::from_iter(path.map(|it| percent_decode_str(it).decode_utf8_lossy()));
    let path = Vec::from_iter(decoded.iter().map(|segment| &**segment));
    if let Ok(backend) = Backend::of(sender.clone())
        && let Some([project, below @ ..]) = after(ACCOUNT, &path)
        && let Some([connection, action]) = after("connections", below)
        && action.eq_ignore_ascii_case(consent_links::CONSENT_LINKS)
        && (&head.method, *project) == (&Method::POST, backend.project())
    {
        admit_backend(&backend)?;
        return consent_links::for_end_users(namespace, &backend, connection, &body).await;
    }

    let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let (person, query) = (sender.into_person()?, query.into_owned().collect());
    let call = Call { namespace, person, method: &head.method, query, body };
    if let Some([]) = after("asset-gallery/v1.0/tools", &path) {
        return gallery::answer(&call).await;
    }
    if let Some([project, below @ ..]) = after(ACCOUNT, &path)
        && let Some(rest) = after("connections", below)
    {
        let collection = format!("/{}", path[..path.len() - rest.len()].join("/"));
        return connections::answer(&call, &collection, project, rest).await;
    }
    if let Some([connector, below @ ..]) = after(MANAGED_APIS, &path)
        && let Some(rest) = after("apiOperations", below)
    {
        return operations::answer(&call, connector, rest).await;
    }
    if let Some([project, below @ ..]) = after("api/projects", &path)
        && let Some(rest) = after("toolboxes", below)
    {
        return toolboxes::answer(&call, project, rest).await;
    }
    Err(call.unsupported())
}

/// What follows `pattern` in `path`. A `*` stands for any segment.
fn after<'a>(pattern: &str, path: &'a [&'a str]) -> Option<&'a [&'a str]> {
    pattern.split('/').try_fold(path, |rest, expected| {
        let (segment, rest) = rest.split_first()?;
        (expected == "*" || expected.eq_ignore_ascii_case(segment)).then_some(rest)
    })
}

impl Call<'_> {
    /// The values of these query parameters. Any other but `api-version` is refused.
    fn query<const N: usize>(&self, known: [&str; N]) -> Result<[Option<&str>; N]> {
        let mut values = [None; N];
        for (name, value) in self.query.iter().filter(|(name, _)| name != "api-version") {
            let position = known.iter().position(|known| known.eq_ignore_ascii_case(name));
            let refusal = || Error::invalid(connectory_toolkit::unknown("parameter", name, known));
            values[position.ok_or_else(refusal)?] = Some(value.as_str());
        }
        Ok(values)
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T> {
        parse_body(&self.body)
    }

    fn unsupported(&self) -> Refusal {
        let message = format!("Connectory does not implement {} at this path.", self.method);
        Refusal(StatusCode::NOT_FOUND, message)
    }
}

fn parse_body<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    document::parse(if body.is_empty() { json!({}) } else { read_json(body)? })
}

fn read_json(bytes: &[u8]) -> Result<Value> {
    connectory_document::read_strictly(".json", bytes).map_err(|error| {
        let place =
            error.position.map(|(line, column)| format!(" at line {line}, column {column}"));
        Error::invalid(format!(
            "The JSON is broken{}: {}",
            place.unwrap_or_default(),
            error.problem
        ))
    })
}

/// Says which part of a request an error is about.
fn within(place: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid { field, message } => Error::in_field(
            field.map_or_else(|| place.to_owned(), |field| format!("{place}.{field}")),
            message,
        ),
        other => other,
    }
}

/// Refuses a setting that is given as anything but one of `implemented`.
fn check_among(field: &str, given: Option<&str>, implemented: &[&str]) -> Result<()> {
    match given.filter(|given| !implemented.iter().any(|it| it.eq_ignore_ascii_case(given))) {
        Some(other) => Err(Error::in_field(
            field,
            format!("`{other}` is not implemented. Use `{}`.", implemented.join("` or `")),
        )),
        None => Ok(()),
    }
}

fn reply(body: &impl Serialize) -> Response {
    Json(body).into_response()
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(status_of(&error), error.to_string())
    }
}

impl From<(StatusCode, String)> for Refusal {
    fn from((status, message): (StatusCode, String)) -> Self {
        Self(status, message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        let code = status.canonical_reason().unwrap_or_default().replace(' ', "");
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let body = json!({ "error": { "code": code, "message": message } });
        (status, challenge, Json(body)).into_response()
    }
}
