//! Configuration as code.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use connectory_document::{MAX_BYTES, read_request};
use connectory_namespace::configuration::{ApplyOptions, Configuration, Plan};
use connectory_namespace::{Error, Namespace, document};
use http::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::read_keyed_body;
use super::{ApiKey, ApiResult, Query, Routes};
use crate::body::{LARGEST_BODY, check_values, count_values};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Exported {
    /// All that you manage, unless given.
    project: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(export_configuration, apply_configuration))
}

/// Describes the namespace as `connectory apply` reads it, with `${NAME}` for each secret.
#[utoipa::path(
    get, path = "/configuration",
    params(Exported),
    responses((status = 200, body = Configuration)),
)]
async fn export_configuration(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(Exported { project }): Query<Exported>,
) -> ApiResult<Json<Value>> {
    Ok(Json(namespace.export(&person, project.as_deref()).await?))
}

/// Applies a configuration, all or nothing. `${NAME}` is not expanded.
#[utoipa::path(
    post, path = "/configuration",
    params(ApplyOptions),
    request_body = Configuration,
    responses((status = 200, body = Plan)),
)]
async fn apply_configuration(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(options): Query<ApplyOptions>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<Plan>> {
    // Only an admin's may carry definitions.
    let limit = if person.is_admin() { MAX_BYTES } else { LARGEST_BODY };
    let body = read_keyed_body(&namespace, &headers, body, limit).await?;
    if !person.is_admin() {
        check_values(count_values(&body))?;
    }
    let written = read_request(&body).map_err(|it| Error::invalid(it.to_string()))?;
    Ok(Json(namespace.apply(&person, document::parse(written)?, &options).await?))
}
