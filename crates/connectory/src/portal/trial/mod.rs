//! Trying a tool from a form made from its schema. The call takes the same pipeline as an agent's.

mod form;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_namespace::{
    CallError, CallVerdict, DryRun, Error, Namespace, Result, Ruling, Server, ToolView,
};
use connectory_toolkit::{Content, ErrorCode, Reply, ToolError};
use serde_json::Value;

use super::fields::{Fields, FormPage};
use super::page::{Page, PageResult};
use super::params::Params;
use super::upload::Upload;
use super::visit::{Posted, Visit};
use super::words;
use crate::body::LARGEST_BODY;

/// Escaping can make it five times as long.
const SHOWN_BYTES: usize = 32_000;
/// Those that every browser draws, and that can hold no script.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

#[derive(Template)]
#[template(path = "trial.html")]
struct TrialPage {
    visit: Visit,
    server: Arc<Server>,
    tool: ToolView,
    fields: Fields,
    takes_files: bool,
    outcome: Option<Outcome>,
}

enum Outcome {
    Reply {
        text: String,
        /// As `data:` URLs.
        images: Vec<String>,
    },
    Request(String, CallVerdict),
    Failure(ToolError),
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/servers/{name}/try", get(show_form).post(run))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
}

async fn show_form(visit: Visit) -> PageResult<Page<TrialPage>> {
    Ok(Page(TrialPage::load(visit).await?))
}

async fn run(upload: Upload) -> PageResult<Response> {
    let Posted(visit, form) = upload.with_files_as_fields();
    let mut page = TrialPage::load(visit).await?;
    match page.outcome(&form).await {
        Ok(outcome) => {
            page.fields.refill(&form);
            Ok(Page(TrialPage { outcome: Some(outcome), ..page }).into_response())
        }
        Err(error) => page.refused(&form, error),
    }
}

impl TrialPage {
    async fn load(visit: Visit) -> Result<Self> {
        let Visit { namespace, person, project, name, query, .. } = &visit;
        let server = namespace.find_server(person, project, name).await?;
        let server = namespace.server(person, &server).await?;
        let tool = server.tool(query.get("tool"))?;
        let schema = tool.input_schema.parse();
        let (fields, takes_files) = (form::fields(&schema), form::takes_files(&schema));
        Ok(Self { visit, server, tool, fields, takes_files, outcome: None })
    }

    async fn outcome(&self, form: &Params) -> Result<Outcome> {
        let (Visit { namespace, person, .. }, tool) = (&self.visit, &self.tool);
        let sent = form::arguments(&tool.input_schema.parse(), form)?.to_string();
        if form.is("do", "preview") {
            let DryRun { request, verdict } =
                namespace.dry_run(person, &self.server, &tool.name, Some(&sent)).await?;
            return Ok(Outcome::Request(
                words::excerpt(&request.to_string(), SHOWN_BYTES),
                verdict,
            ));
        }
        match namespace.call_tool(person, &self.server, &tool.name, Some(&sent)).await {
            Ok(reply) => Ok(Outcome::Reply {
                text: words::excerpt(&shown(&reply), SHOWN_BYTES),
                images: reply.content.iter().filter_map(image).collect(),
            }),
            Err(CallError::UnknownTool(message)) => Err(Error::NotFound(message)),
            Err(CallError::Failed(error)) if error.code == ErrorCode::InvalidArguments => {
                Err(Error::invalid(error.message))
            }
            Err(CallError::Failed(error)) => Ok(Outcome::Failure(error)),
        }
    }

    /// Where a person consents or approves. Only a page of our own becomes a link.
    fn own_page<'a>(&self, error: &'a ToolError) -> Option<&'a str> {
        let rest = |url: &'a str| url.strip_prefix(self.visit.namespace.public_url());
        error.url.as_deref().filter(|url| rest(url).is_some_and(|path| path.starts_with('/')))
    }
}

impl FormPage for TrialPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

fn image(content: &Content) -> Option<String> {
    let (media_type, bytes) = match content {
        Content::Binary { media_type, bytes } => (media_type.as_str(), STANDARD.encode(bytes)),
        Content::Other(item) => (item["mimeType"].as_str()?, item["data"].as_str()?.to_owned()),
        _ => return None,
    };
    IMAGE_TYPES.contains(&media_type).then(|| format!("data:{media_type};base64,{bytes}"))
}

fn shown(reply: &Reply) -> String {
    let items = reply.content.iter().map(|content| match content {
        Content::Json(text) => serde_json::from_str::<Value>(text)
            .map_or_else(|_| text.clone(), |it| format!("{it:#}")),
        Content::Text(text) => text.clone(),
        Content::Binary { media_type, bytes } => {
            format!("{} of {media_type}", words::count(bytes.len(), "byte"))
        }
        Content::Other(item) if item["type"] == "image" => {
            format!("An image, {}", item["mimeType"])
        }
        Content::Other(item) => format!("{item:#}"),
    });
    let notes = (!reply.notes.is_empty()).then(|| Value::from(reply.notes.clone()).to_string());
    Vec::from_iter(items.chain(notes)).join("\n\n")
}
