//! Adding connectors to the catalog, with progress for a client that wants it.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use connectory_namespace::source::Tier;
use connectory_namespace::{
    Error, Import, ImportOptions, ImportProgress, ImportReport, Namespace, OverlayChoice,
    PUBLIC_CATALOG_URL, Person,
};
use connectory_toolkit::unknown;
use http::{HeaderMap, header};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::error::Problem;
use super::extract::read_keyed_body;
use super::{ApiError, ApiKey, ApiResult, Document, Query, Routes};

pub(crate) const NDJSON: &str = "application/x-ndjson";

/// One line of the reply to a client that accepts NDJSON. The last is a report or an error.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ImportEvent {
    Progress(ImportProgress),
    Report(ImportReport),
    Error(Problem),
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Upload {
    /// The file's name, for messages.
    file: Option<String>,
    /// The connector's name, for a source that holds only one.
    name: Option<String>,
    /// In place of the tier that the source implies.
    tier: Option<Tier>,
    /// Adds it to this project alone, which its managers may do.
    project: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Download {
    /// The public catalog's archive unless given.
    url: Option<String>,
    name: Option<String>,
    tier: Option<Tier>,
    /// Adds it to this project alone, which its managers may do.
    project: Option<String>,
    /// An OpenAPI Overlay for the one connector, or `false` to drop the one that it has.
    #[schema(value_type = Option<Object>)]
    overlay: Option<serde_json::Value>,
    /// `Name: value`, for a URL that needs a credential. It is not kept.
    header: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(upload_connectors)).routes(routes!(download_connectors))
}

/// Adds the connectors in the body, which is a definition or a `.tar.gz`.
///
/// With an overlay, the body is a multipart form with the parts `file` and `overlay`.
#[utoipa::path(
    post, path = "/catalog-uploads",
    params(Upload),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 200, body = ImportReport)),
)]
async fn upload_connectors(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(Upload { file, name, tier, project }): Query<Upload>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let options = ImportOptions { name, tier, project, ..ImportOptions::default() };
    // Before the body is read, since it may be very large.
    let limit = options.admit(&person)?;
    let bytes = read_keyed_body(&namespace, &headers, body, limit).await?;
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let form = match media_type.and_then(|it| multer::parse_boundary(it).ok()) {
        Some(boundary) => Form::read(bytes, boundary).await?,
        None => Form { bytes, ..Form::default() },
    };
    let file = file.or(form.file_name).unwrap_or_else(|| "upload".into());
    let source = Import::File { name: file, bytes: form.bytes };
    import(namespace, person, source, ImportOptions { overlay: form.overlay, ..options }, &headers)
        .await
}

#[derive(Default)]
struct Form {
    file_name: Option<String>,
    bytes: Bytes,
    overlay: OverlayChoice,
}

impl Form {
    async fn read(body: Bytes, boundary: String) -> Result<Self, Error> {
        let malformed = |cause| Error::invalid(format!("The form cannot be read: {cause}."));
        let mut parts = multer::Multipart::new(Body::from(body).into_data_stream(), boundary);
        let mut form = Self::default();
        while let Some(part) = parts.next_field().await.map_err(malformed)? {
            let name = part.name().unwrap_or_default().to_owned();
            let file_name = part.file_name().map(str::to_owned);
            let bytes = part.bytes().await.map_err(malformed)?;
            match name.as_str() {
                "file" => (form.file_name, form.bytes) = (file_name, bytes),
                "overlay" => {
                    form.overlay = OverlayChoice::of_file(&file_name.unwrap_or(name), &bytes)?;
                }
                _ => return Err(Error::invalid(unknown("part", &name, ["file", "overlay"]))),
            }
        }
        Ok(form)
    }
}

/// Has the server fetch a definition or a `.tar.gz`, and adds its connectors.
#[utoipa::path(
    post, path = "/catalog-downloads",
    request_body = Download,
    responses((status = 200, body = ImportReport)),
)]
async fn download_connectors(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    headers: HeaderMap,
    Document(Download { url, name, tier, project, overlay, header }): Document<Download>,
) -> ApiResult<Response> {
    let header = header.map(Into::into);
    let source = Import::Url { url: url.unwrap_or_else(|| PUBLIC_CATALOG_URL.into()), header };
    let overlay = overlay.map(OverlayChoice::of_document).transpose()?.unwrap_or_default();
    import(namespace, person, source, ImportOptions { name, tier, project, overlay }, &headers)
        .await
}

async fn import(
    namespace: Namespace,
    person: Person,
    source: Import,
    options: ImportOptions,
    headers: &HeaderMap,
) -> ApiResult<Response> {
    if headers.get(header::ACCEPT).is_none_or(|accepted| accepted != NDJSON) {
        return Ok(Json(namespace.import(&person, source, &options, drop).await?).into_response());
    }
    let (events, mut received) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let progress = |progress| drop(events.send(ImportEvent::Progress(progress)));
        let last = match namespace.import(&person, source, &options, progress).await {
            Ok(report) => ImportEvent::Report(report),
            Err(error) => ImportEvent::Error(ApiError::from(error).problem),
        };
        let _ = events.send(last);
    });
    let events = futures_util::stream::poll_fn(move |context| received.poll_recv(context));
    let lines = futures_util::StreamExt::map(events, |event| {
        serde_json::to_string(&event).map(|it| it + "\n")
    });
    Ok(([(header::CONTENT_TYPE, NDJSON)], Body::from_stream(lines)).into_response())
}
