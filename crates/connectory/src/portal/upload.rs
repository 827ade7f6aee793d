//! A form that may carry files. Each becomes a field that holds the file as an agent would give it.

use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, FromRequestParts, Multipart, Request};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_namespace::Namespace;
use http::header::CONTENT_TYPE;
use serde_json::json;

use crate::portal::page::PageError;
use crate::portal::params::Params;
use crate::portal::visit::{Posted, Visit};

pub(super) struct PostedWithFiles(pub(super) Visit, pub(super) Params);

impl FromRequest<Namespace> for PostedWithFiles {
    type Rejection = Response;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, Response> {
        let media_type = request.headers().get(CONTENT_TYPE);
        if !media_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
            let Posted(visit, form) = Posted::from_request(request, namespace).await?;
            return Ok(Self(visit, form));
        }
        let (mut head, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut head, namespace).await?;
        let form = read(Request::from_parts(head, body), &visit).await;
        Ok(Self(visit, form.map_err(IntoResponse::into_response)?))
    }
}

async fn read(request: Request, visit: &Visit) -> Result<Params, PageError> {
    let parts = Multipart::from_request(request, &()).await;
    let mut parts = parts.map_err(|refusal| (refusal.status(), refusal.body_text()))?;
    let malformed = |error: MultipartError| (error.status(), error.body_text());
    let mut fields = Vec::new();
    while let Some(part) = parts.next_field().await.map_err(malformed)? {
        let name = part.name().unwrap_or_default().to_owned();
        fields.extend(value(part).await.map_err(malformed)?.map(|value| (name, value)));
    }
    let form = Params::from_iter(fields);
    visit.person.check_form_token(form.get("form_token"))?;
    Ok(form)
}

/// A picker that was left empty sends a file without a name.
async fn value(part: Field<'_>) -> Result<Option<String>, MultipartError> {
    let mut file = match part.file_name() {
        None => return part.text().await.map(Some),
        Some("") => return Ok(None),
        Some(name) => json!({ "filename": name }),
    };
    if let Some(media_type) = part.content_type() {
        file["content_type"] = media_type.into();
    }
    file["base64"] = STANDARD.encode(part.bytes().await?).into();
    Ok(Some(file.to_string()))
}
