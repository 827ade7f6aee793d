//! Backups and key rotation.

use std::io;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use connectory_namespace::{DataKey, Rekeyed, Rotated};
use connectory_namespace::{Error, Namespace};
use futures_util::stream;
use http::header;
use tokio::io::AsyncReadExt;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Routes};

const CHUNK: usize = 256 << 10;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_data_keys))
        .routes(routes!(rotate_data_key))
        .routes(routes!(replace_master_key))
        .routes(routes!(create_backup))
}

/// Lists the data keys, oldest first. There is more than one only during a rotation.
#[utoipa::path(get, path = "/vault/keys", responses((status = 200, body = Vec<DataKey>)))]
async fn list_data_keys(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<DataKey>>> {
    Ok(Json(namespace.data_keys(&person).await?))
}

/// Seals every secret under a new data key. If interrupted, it finishes by itself.
#[utoipa::path(post, path = "/vault/rotate", responses((status = 200, body = Rotated)))]
async fn rotate_data_key(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Rotated>> {
    Ok(Json(namespace.rotate_data_key(&person).await?))
}

/// Changes the master key, which stays in its file on the server.
#[utoipa::path(post, path = "/vault/rekey", responses((status = 200, body = Rekeyed)))]
async fn replace_master_key(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Rekeyed>> {
    Ok(Json(namespace.replace_master_key(&person).await?))
}

/// Gives a consistent copy of an SQLite store. It is of no use without the master key.
#[utoipa::path(
    post, path = "/backup",
    responses((status = 200, content_type = "application/vnd.sqlite3")),
)]
async fn create_backup(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<impl IntoResponse> {
    let copy = namespace.back_up(&person).await?;
    let length = copy.metadata().map_err(|cause| Error::Corrupt(cause.to_string()))?.len();
    let chunks = stream::try_unfold(tokio::fs::File::from_std(copy), |mut copy| async {
        let mut chunk = Vec::with_capacity(CHUNK);
        io::Result::Ok((copy.read_buf(&mut chunk).await? > 0).then_some((chunk, copy)))
    });
    let headers = [
        (header::CONTENT_TYPE, "application/vnd.sqlite3".to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((headers, Body::from_stream(chunks)))
}
