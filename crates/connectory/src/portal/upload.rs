//! A form that may carry files.

use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, FromRequestParts, Multipart, Request};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use connectory_namespace::Namespace;
use http::header::CONTENT_TYPE;
use serde_json::json;

use super::page::PageError;
use super::params::Params;
use super::visit::{Posted, Visit};
use super::visitor::FORM_TOKEN;

/// `once` has checked where it comes from, and waited for its body.
pub(super) struct Upload {
    pub(super) visit: Visit,
    pub(super) form: Params,
    pub(super) files: Vec<File>,
}

pub(super) struct File {
    pub(super) field: String,
    pub(super) name: String,
    media_type: Option<String>,
    pub(super) bytes: Bytes,
}

impl Upload {
    /// Makes each file a field that holds it as an agent would give it, before any of the same name.
    pub(super) fn with_files_as_fields(self) -> Posted {
        let files = Params::from_iter(self.files.iter().map(|file| (&file.field, file.as_json())));
        Posted(self.visit, files.iter().chain(self.form.iter()).collect())
    }

    async fn read(request: Request, visit: Visit) -> Result<Self, PageError> {
        let parts = Multipart::from_request(request, &()).await;
        let mut parts = parts.map_err(|refusal| (refusal.status(), refusal.body_text()))?;
        let malformed = |error: MultipartError| (error.status(), error.body_text());
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        while let Some(part) = parts.next_field().await.map_err(malformed)? {
            let field = part.name().unwrap_or_default().to_owned();
            let media_type = part.content_type().map(str::to_owned);
            match part.file_name().map(str::to_owned) {
                None => texts.push((field, part.text().await.map_err(malformed)?)),
                // A picker that was left empty.
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    let bytes = part.bytes().await.map_err(malformed)?;
                    files.push(File { field, name, media_type, bytes });
                }
            }
        }
        let form = Params::within_limit(texts)?;
        visit.person.check_form_token(form.get(FORM_TOKEN))?;
        Ok(Self { visit, form, files })
    }
}

impl File {
    fn as_json(&self) -> String {
        let mut file = json!({ "filename": self.name });
        if let Some(media_type) = &self.media_type {
            file["content_type"] = media_type.as_str().into();
        }
        file["base64"] = STANDARD.encode(&self.bytes).into();
        file.to_string()
    }
}

impl FromRequest<Namespace> for Upload {
    type Rejection = Response;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, Response> {
        let media_type = request.headers().get(CONTENT_TYPE);
        if !media_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
            let Posted(visit, form) = Posted::from_request(request, namespace).await?;
            return Ok(Self { visit, form, files: Vec::new() });
        }
        let (mut head, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut head, namespace).await?;
        Self::read(Request::from_parts(head, body), visit)
            .await
            .map_err(IntoResponse::into_response)
    }
}
