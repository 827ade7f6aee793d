//! Trying a tool from a form made from its schema. The call takes the same pipeline as an agent's.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use connectory_namespace::{CallError, Error, Namespace, Result, Server, ToolView};
use connectory_toolkit::{Content, ErrorCode, Reply, ToolError};
use serde_json::Value;

use super::arguments::{self, Argument};
use super::fields::{Field, Fields, FormPage};
use super::page::{Page, PageResult};
use super::params::Params;
use super::visit::{Posted, Visit};
use super::words;

/// Escaping can make it five times as long.
const SHOWN_BYTES: usize = 32_000;

#[derive(Template)]
#[template(path = "trial.html")]
struct TrialPage {
    visit: Visit,
    server: Arc<Server>,
    tool: ToolView,
    fields: Fields,
    outcome: Option<Outcome>,
}

enum Outcome {
    Reply(String),
    Request(String),
    Failure(ToolError),
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/projects/{project}/servers/{name}/try", get(show_form).post(run))
}

async fn show_form(visit: Visit) -> PageResult<Page<TrialPage>> {
    Ok(Page(TrialPage::load(visit).await?))
}

async fn run(Posted(visit, form): Posted) -> PageResult<Response> {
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
        let fields = arguments::of(&tool.input_schema.parse()).iter().map(field).collect();
        Ok(Self { visit, server, tool, fields, outcome: None })
    }

    async fn outcome(&self, form: &Params) -> Result<Outcome> {
        let (Visit { namespace, person, .. }, tool) = (&self.visit, &self.tool);
        let (schema, mut given) = (tool.input_schema.parse(), Vec::new());
        for argument in arguments::of(&schema) {
            let typed = form.get(&field_name(&argument));
            if !typed.is_empty() {
                let value = value(&argument, typed)?;
                given.push((argument, value));
            }
        }
        let sent = arguments::assemble(&schema, given).to_string();
        if form.is("do", "preview") {
            let request = namespace.dry_run(person, &self.server, &tool.name, Some(&sent))?;
            return Ok(Outcome::Request(words::excerpt(&request.to_string(), SHOWN_BYTES)));
        }
        match namespace.call_tool(person, &self.server, &tool.name, Some(&sent)).await {
            Ok(reply) => Ok(Outcome::Reply(words::excerpt(&shown(&reply), SHOWN_BYTES))),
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

/// Prefixed, since an argument may have the name of one of the form's own fields.
fn field_name(argument: &Argument<'_>) -> String {
    format!("arguments.{}", argument.path())
}

fn is_structured(schema: &Value) -> bool {
    matches!(schema["type"].as_str(), Some("object" | "array"))
}

fn field(argument: &Argument<'_>) -> Field {
    let (name, label, schema) = (field_name(argument), argument.path(), argument.schema);
    let choices = match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(values), _) => values.clone(),
        (_, Some("boolean")) => vec![true.into(), false.into()],
        _ => Vec::new(),
    };
    let field = if !choices.is_empty() {
        let options = choices.iter().map(|it| (arguments::write(it), arguments::write(it)));
        Field::choice(
            &name,
            &label,
            [(String::new(), "Not set".to_owned())].into_iter().chain(options),
        )
    } else if is_structured(schema) {
        Field::lines(&name, &label).placeholder(if schema["type"] == "array" {
            "[ ]"
        } else {
            "{ }"
        })
    } else if ["body", "text", "content"].contains(&argument.name) {
        Field::lines(&name, &label)
    } else {
        let default = schema.get("default").map(arguments::write);
        Field::text(&name, &label).placeholder(&default.unwrap_or_default())
    };
    field.help(&argument.description()).required(argument.is_required)
}

fn value(argument: &Argument<'_>, typed: &str) -> Result<Value> {
    let schema = argument.schema;
    if is_structured(schema) {
        let malformed = |cause| format!("Write this as JSON: {cause}.");
        serde_json::from_str(typed)
            .map_err(|it| Error::in_field(field_name(argument), malformed(it)))
    } else if schema["type"] == "string" && schema.get("enum").is_none() {
        Ok(typed.into())
    } else {
        Ok(arguments::read(typed))
    }
}

fn shown(reply: &Reply) -> String {
    let items = reply.content.iter().map(|content| match content {
        Content::Json(text) => serde_json::from_str::<Value>(text)
            .map_or_else(|_| text.clone(), |it| format!("{it:#}")),
        Content::Text(text) => text.clone(),
        Content::Binary { media_type, bytes } => {
            format!("{} of {media_type}", words::count(bytes.len(), "byte"))
        }
        Content::Other(item) => format!("{item:#}"),
    });
    let notes = (!reply.notes.is_empty()).then(|| Value::from(reply.notes.clone()).to_string());
    Vec::from_iter(items.chain(notes)).join("\n\n")
}
