//! Uploading and downloading files, which stream in both directions. An `agent` key may do both, and
//! so may an end user's token.

use axum::Json;
use axum::body::Body;
use axum::extract::{FromRequestParts, Path, State};
use axum::response::Response;
use connectory_namespace::{Caller, Error, FileSummary, Namespace};
use http::request::Parts;
use http::{HeaderMap, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{ApiError, ApiResult, Query, Routes};
use crate::body::{discard, next_part_due};
use crate::download;
use crate::request::bearer;

/// What curl says of any body, unless it is told otherwise.
const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(upload_file, list_files))
        .routes(routes!(download_file, delete_file))
}

/// The holder of any key or token. The namespace says which may pass files.
struct Bearer(Caller);

impl FromRequestParts<Namespace> for Bearer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, namespace: &Namespace) -> ApiResult<Self> {
        Ok(Self(bearer(namespace, &parts.headers).await?))
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Upload {
    /// The name that the file is sent under, unless a call gives another.
    #[serde(alias = "filename")]
    name: Option<String>,
}

/// Keeps the body as a file for an hour, under its `Content-Type`. A tool takes the `handle`.
#[utoipa::path(
    post, path = "/projects/{project}/files", params(Upload),
    request_body(content_type = "application/octet-stream"),
    responses((status = 201, body = FileSummary)),
)]
async fn upload_file(
    State(namespace): State<Namespace>,
    Bearer(caller): Bearer,
    Path(project): Path<String>,
    Query(upload): Query<Upload>,
    headers: HeaderMap,
    mut body: Body,
) -> ApiResult<(StatusCode, Json<FileSummary>)> {
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let media_type = media_type.filter(|it| *it != FORM);
    let storing = async {
        if media_type.is_some_and(|it| it.to_ascii_lowercase().starts_with("multipart/form-data")) {
            return Err(Error::invalid(
                "Send the file itself as the body and not a form, as with `curl --data-binary \
                 @FILE`, and its name as `?name=`.",
            ));
        }
        let (described, size) = ((upload.name.as_deref(), media_type), body.size_hint().lower());
        let mut writer = namespace.start_upload(&caller, &project, described, size).await?;
        let (started, mut received) = (Instant::now(), 0);
        loop {
            match timeout_at(next_part_due(started, received), body.frame()).await {
                Ok(Some(Ok(frame))) => {
                    let part = frame.into_data().unwrap_or_default();
                    received += part.len() as u64;
                    writer.write(&part).await?;
                }
                Ok(None) => return namespace.finish_upload(&caller, writer).await,
                Ok(Some(Err(_))) | Err(_) => {
                    return Err(Error::invalid("The file did not arrive whole."));
                }
            }
        }
    };
    let stored = storing.await.inspect_err(|_| discard(body))?;
    Ok((StatusCode::CREATED, Json(stored)))
}

/// Lists your kept replies and uploads, newest first.
#[utoipa::path(
    get, path = "/projects/{project}/files",
    responses((status = 200, body = Vec<FileSummary>)),
)]
async fn list_files(
    State(namespace): State<Namespace>,
    Bearer(caller): Bearer,
    Path(project): Path<String>,
) -> ApiResult<Json<Vec<FileSummary>>> {
    Ok(Json(namespace.files(&caller, Some(&project)).await?))
}

/// Gives a kept reply or an upload of yours, as an attachment.
#[utoipa::path(
    get, path = "/projects/{project}/files/{handle}",
    responses((status = 200, content_type = "application/octet-stream")),
)]
async fn download_file(
    State(namespace): State<Namespace>,
    Bearer(caller): Bearer,
    Path((project, handle)): Path<(String, String)>,
) -> ApiResult<Response> {
    Ok(download::kept_file(namespace.download_file(&caller, &project, &handle).await?))
}

/// Ends a file of yours before its hour is up.
#[utoipa::path(delete, path = "/projects/{project}/files/{handle}", responses((status = 204)))]
async fn delete_file(
    State(namespace): State<Namespace>,
    Bearer(caller): Bearer,
    Path((project, handle)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    namespace.delete_file(&caller, &project, &handle).await?;
    Ok(StatusCode::NO_CONTENT)
}
