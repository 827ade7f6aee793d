//! Listing and calling tools, through the same pipeline as MCP. An `agent` key may do both.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use connectory_namespace::{CallError, Caller, DryRun, Error, Namespace, Server, ToolView};
use http::{HeaderMap, header};
use utoipa_axum::routes;

use super::extract::{check_still_holds, read_keyed_body};
use super::{AnyKey, ApiKey, ApiResult, Routes};
use crate::body::{LARGEST_BODY, charge_response, read_call};
use crate::mcp;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_tools))
        .routes(routes!(call_tool))
        .routes(routes!(dry_run_tool))
}

/// Lists the tools of a connection, a toolbox, or a version of one (`NAME@VERSION`).
#[utoipa::path(
    get, path = "/projects/{project}/servers/{server}/tools",
    responses((status = 200, body = Vec<ToolView>)),
)]
async fn list_tools(
    State(namespace): State<Namespace>,
    AnyKey(caller): AnyKey,
    Path((project, server)): Path<(String, String)>,
) -> ApiResult<Json<Vec<ToolView>>> {
    Ok(Json(find(&namespace, &caller, &project, &server).await?.callable_tools()))
}

/// Calls a tool with the body as its arguments. The reply is MCP's result, also for a failure.
#[utoipa::path(
    post, path = "/projects/{project}/servers/{server}/tools/{tool}/call",
    request_body = Object,
    responses((status = 200, body = Object)),
)]
async fn call_tool(
    State(namespace): State<Namespace>,
    AnyKey(caller): AnyKey,
    Path((project, server, tool)): Path<(String, String, String)>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<impl IntoResponse> {
    // The server is found last, so that it is the one in force when the call is made.
    let body = read_call(body, namespace.share(&caller)).await?;
    check_still_holds(&namespace, &headers, &caller).await?;
    let server = find(&namespace, &caller, &project, &server).await?;
    let result = match namespace.call_tool(&caller, &server, &tool, arguments(&body)?).await {
        Ok(reply) => mcp::success(&reply).to_json(),
        Err(CallError::Failed(error)) => mcp::failure(&error).to_json(),
        Err(CallError::UnknownTool(message)) => return Err(Error::NotFound(message).into()),
    };
    let mut response = ([(header::CONTENT_TYPE, "application/json")], result).into_response();
    charge_response(&mut response, namespace.share(&caller));
    Ok(response)
}

/// Shows the request that a call would send, with its secrets masked, and whether it would wait.
#[utoipa::path(
    post, path = "/projects/{project}/servers/{server}/tools/{tool}/dry-run",
    request_body = Object,
    responses((status = 200, body = DryRun)),
)]
async fn dry_run_tool(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, server, tool)): Path<(String, String, String)>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<DryRun>> {
    let body = read_keyed_body(&namespace, &headers, body, LARGEST_BODY).await?;
    let server = find(&namespace, &person, &project, &server).await?;
    Ok(Json(namespace.dry_run(&person, &server, &tool, arguments(&body)?).await?))
}

async fn find(
    namespace: &Namespace,
    caller: &Caller,
    project: &str,
    name: &str,
) -> ApiResult<Arc<Server>> {
    Ok(namespace.server(caller, &namespace.find_server(caller, project, name).await?).await?)
}

/// No body is no arguments.
fn arguments(body: &[u8]) -> ApiResult<Option<&str>> {
    let text = str::from_utf8(body).map_err(|_| Error::invalid("The arguments are not UTF-8."))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}
