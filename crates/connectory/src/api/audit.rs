//! Reading the audit.

use axum::Json;
use axum::extract::State;
use connectory_namespace::{AuditEntry, AuditFilter, Namespace};
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Query, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_audit))
}

/// Lists one page of the audit, newest first.
#[utoipa::path(
    get, path = "/audit",
    params(AuditFilter),
    responses((status = 200, body = Vec<AuditEntry>)),
)]
async fn list_audit(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(filter): Query<AuditFilter>,
) -> ApiResult<Json<Vec<AuditEntry>>> {
    Ok(Json(namespace.audit(&person, &filter).await?))
}
