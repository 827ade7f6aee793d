//! The editor for a manager's own statement, which the service checks before it is kept.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{ActionEntry, ConnectionDocument, Error, Result};
use connectory_toolkit::Effect;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::draft::Draft;
use super::{list, view_of};
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::visit::Visit;
use crate::portal::words;

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

#[derive(Template)]
#[template(path = "statement.html")]
struct StatementPage {
    visit: Visit,
    draft: Draft,
    view: Params,
    language: String,
    /// As it was when the editor was opened. A new one has no name.
    entry: ActionEntry,
    fields: Fields,
    verdict: Option<Verdict>,
}

enum Verdict {
    Accepted,
    /// The service could not be asked, for this reason.
    Unchecked(String),
}

pub(super) async fn show(visit: Visit, draft: Draft, form: &Params) -> PageResult<Response> {
    Ok(Page(StatementPage::load(visit, draft, form).await?).into_response())
}

/// Checks the statement and stays, or with `keep_statement` goes back to the list if it is sound.
pub(super) async fn check(visit: Visit, draft: Draft, form: &Params) -> PageResult<Response> {
    let mut page = StatementPage::load(visit, draft, form).await?;
    match page.checked(form).await {
        Ok((entry, _)) if form.is("do", "keep_statement") => {
            page.draft.retain(|name| name != page.entry.name || name == entry.name);
            page.draft.set(entry);
            list(page.visit, page.draft, page.view, "").await
        }
        Ok((_, verdict)) => {
            page.fields.refill(form);
            Ok(Page(StatementPage { verdict: Some(verdict), ..page }).into_response())
        }
        Err(error) => page.refused(form, error),
    }
}

impl StatementPage {
    async fn load(visit: Visit, draft: Draft, form: &Params) -> Result<Self> {
        let connector = visit.namespace.connector(&visit.person, &draft.saved.connector).await?;
        let language = connector.summary.capabilities.statement_language;
        let language =
            language.ok_or_else(|| Error::invalid("This connector takes no statements."))?;
        let entry = draft.statements().find(|entry| form.is("statement_for", &entry.name));
        let entry = entry.cloned().unwrap_or_default();
        let effects = [
            (Effect::Read, "It only reads"),
            (Effect::Write, "It writes"),
            (Effect::Destructive, "It deletes or overwrites"),
        ];
        let fields = [
            Field::text("name", "Name").value(Some(&entry.name)).placeholder("orders_of").required(true),
            Field::text("description", "Description")
                .value(entry.description.as_ref())
                .help("Tells the agent when to use it."),
            Field::lines("text", "Statement")
                .value(entry.statements().next().map(|(_, text)| text))
                .required(true),
            Field::lines("parameters", "Parameters")
                .value(Some(write_parameters(&entry.parameters)))
                .placeholder("customer = string\nlimit = {\"type\": \"integer\", \"default\": 20}")
                .help("One a line, with its type or its JSON Schema. One with a `default` is optional."),
            Field::choice("does", "Effect", effects.map(|(it, said)| (words::word(&it), said)))
                .value(Some(entry.effect.unwrap_or(Effect::Write)))
                .help("Only a read runs without approval, unless you set otherwise."),
        ];
        let (view, fields) = (view_of(form), fields.into_iter().collect());
        Ok(Self { visit, draft, view, language, entry, fields, verdict: None })
    }

    async fn checked(&self, form: &Params) -> Result<(ActionEntry, Verdict)> {
        let name = form.text("name").ok_or_else(|| Error::in_field("name", "Give it a name."))?;
        if name != self.entry.name && self.draft.has(&name) {
            return Err(Error::in_field("name", format!("There is an action `{name}` already.")));
        }
        let entry = ActionEntry {
            name,
            description: form.text("description"),
            effect: form.word("does")?,
            parameters: read_parameters(form)?,
            ..self.entry.clone()
        }
        .with_statement(&self.language, form.get("text").trim())?;
        let Visit { namespace, person, .. } = &self.visit;
        let (actions, pin) = (vec![entry.clone()], IndexMap::new());
        let alone = ConnectionDocument { actions, pin, ..self.draft.document() };
        let checking = async {
            let server = namespace.preview_connection(person, self.visit.place(), alone).await?;
            namespace.check_actions(person, &server).await
        };
        match checking.await {
            Ok(_) => Ok((entry, Verdict::Accepted)),
            Err(Error::Upstream(reason)) => Ok((entry, Verdict::Unchecked(reason))),
            Err(Error::Invalid { message, .. }) => Err(Error::in_field("text", message)),
            Err(other) => Err(other),
        }
    }
}

impl FormPage for StatementPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

fn write_parameters(parameters: &IndexMap<String, Value>) -> String {
    let line = |(name, schema): (&String, &Value)| match TYPES
        .iter()
        .find(|kind| *schema == json!({ "type": kind }))
    {
        Some(kind) => format!("{name} = {kind}"),
        None => format!("{name} = {schema}"),
    };
    Vec::from_iter(parameters.iter().map(line)).join("\n")
}

fn read_parameters(form: &Params) -> Result<IndexMap<String, Value>> {
    let parameter = |(name, schema): (&str, &str)| {
        let plain = TYPES.contains(&schema).then(|| json!({ "type": schema }));
        let schema = plain.or_else(|| serde_json::from_str(schema).ok()).ok_or_else(|| {
            let message = format!("Give `{name}` a JSON Schema, or one of {}.", TYPES.join(", "));
            Error::in_field("parameters", message)
        })?;
        Ok((name.to_owned(), schema))
    };
    form.assignments("parameters")?.into_iter().map(parameter).collect()
}
