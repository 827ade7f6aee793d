//! The REST API. Its OpenAPI description is generated from these handlers.
//!
//! A handler only takes a request apart and calls the namespace. The same description decides which
//! parameters a route takes, so it cannot drift from the code, and an unknown one is refused.

mod approvals;
mod apps;
mod audit;
mod backend;
mod catalog;
mod clients;
mod configuration;
mod connections;
mod error;
mod extract;
mod files;
mod import;
mod keys;
mod maintenance;
mod oauth_apps;
mod origins;
mod projects;
mod revision;
mod sso;
mod toolboxes;
mod tools;
mod unknown;
mod users;

use std::sync::LazyLock;

use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Json, Router};
use connectory_namespace::Namespace;
use http::{HeaderValue, Method, StatusCode, header};
use serde::{Deserialize, Serialize};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{Modify, OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;

use self::error::Failure;
pub(crate) use self::error::{ApiError, ApiResult};
pub(crate) use self::extract::{AnyKey, ApiKey, Document, Query};
pub(crate) use self::import::{ImportEvent, NDJSON};

pub(crate) const PREFIX: &str = "/api/v1";

type Routes = OpenApiRouter<Namespace>;

/// A document with the name to create it under.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Named<T> {
    name: String,
    document: T,
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Connectory", description = "Manages a namespace. Requests take an `api` key, and under `/app` an app's."),
    servers((url = "/api/v1")),
    security(("key" = [])),
    components(schemas(
        Failure,
        connectory_namespace::AuditKind,
        connectory_namespace::source::Tier,
        connectory_toolkit::AuthKind,
    )),
)]
struct Description;

/// What all operations have in common.
struct KeysAndFailures;

impl Modify for KeysAndFailures {
    fn modify(&self, description: &mut utoipa::openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        description.components.get_or_insert_default().add_security_scheme("key", bearer);
        let failure = ResponseBuilder::new()
            .description("A failure, with a sentence that says what to do")
            .content("application/json", Content::new(Some(Ref::from_schema_name("Failure"))))
            .build();
        for path in description.paths.paths.values_mut() {
            let operations =
                [&mut path.get, &mut path.put, &mut path.post, &mut path.patch, &mut path.delete];
            for operation in operations.into_iter().flatten() {
                operation.responses.responses.insert("default".into(), failure.clone().into());
            }
        }
    }
}

fn routes() -> Routes {
    Routes::with_openapi(Description::openapi())
        .merge(approvals::routes())
        .merge(apps::routes())
        .merge(backend::routes())
        .merge(maintenance::routes())
        .merge(configuration::routes())
        .merge(origins::routes())
        .merge(sso::routes())
        .merge(clients::routes())
        .merge(audit::routes())
        .merge(catalog::routes())
        .merge(connections::routes())
        .merge(files::routes())
        .merge(import::routes())
        .merge(keys::routes())
        .merge(oauth_apps::routes())
        .merge(projects::routes())
        .merge(toolboxes::routes())
        .merge(tools::routes())
        .merge(users::routes())
}

static DESCRIPTION: LazyLock<utoipa::openapi::OpenApi> = LazyLock::new(|| {
    let mut description = routes().into_openapi();
    KeysAndFailures.modify(&mut description);
    description
});

pub(crate) fn router(namespace: &Namespace) -> Router<Namespace> {
    let api = Router::from(routes())
        .route_layer(from_fn_with_state(namespace.clone(), unknown::refuse_unknown_input))
        .route("/openapi.json", get(describe))
        .fallback(no_such_route)
        .method_not_allowed_fallback(no_such_method)
        .layer(axum::middleware::map_response(never_cached));
    Router::new().nest(PREFIX, api)
}

async fn describe(_: AnyKey) -> Json<&'static utoipa::openapi::OpenApi> {
    Json(&DESCRIPTION)
}

async fn no_such_route(_: ApiKey) -> ApiError {
    let message = format!("There is no such route. {PREFIX}/openapi.json describes them all.");
    ApiError::new(StatusCode::NOT_FOUND, message)
}

async fn no_such_method(_: ApiKey, method: Method) -> ApiError {
    let message = format!("This route takes no {method}. The Allow header lists what it takes.");
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, message)
}

async fn never_cached(mut response: axum::response::Response) -> axum::response::Response {
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
