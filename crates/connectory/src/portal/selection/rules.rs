//! One action's rules: pins, allowed values, the fields of its reply, and approval.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{ActionEntry, ConnectionDocument, Error, Result, ToolView};
use indexmap::IndexMap;

use super::draft::Draft;
use super::{list, view_of};
use crate::portal::arguments;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::{Params, filled, names};
use crate::portal::typed::{read, read_list, write, write_list};
use crate::portal::visit::Visit;

/// For arguments deeper in the body, and for an action that has no schema until it has a pin.
const SPARE_ROWS: usize = 2;

#[derive(Template)]
#[template(path = "rules.html")]
struct RulesPage {
    visit: Visit,
    draft: Draft,
    view: Params,
    entry: ActionEntry,
    /// Without any rule.
    tool: Option<ToolView>,
    rows: Vec<Row>,
    fields: Fields,
}

#[derive(Default)]
struct Row {
    argument: String,
    /// `pin`, `allow`, `deny` or nothing.
    rule: String,
    value: String,
    help: String,
    /// The connection's own pin on it.
    inherited: Option<String>,
    is_known: bool,
    is_refused: bool,
}

pub(super) async fn show(visit: Visit, draft: Draft, form: &Params) -> PageResult<Response> {
    let mut page = RulesPage::load(visit, draft, form.get("rules_for"), form).await;
    page.lay_out(rows_of(&page.entry));
    Ok(Page(page).into_response())
}

pub(super) async fn keep(visit: Visit, draft: Draft, form: &Params) -> PageResult<Response> {
    let mut page = RulesPage::load(visit, draft, form.get("action"), form).await;
    let sent = form.all("argument").zip(form.all("rule")).zip(form.all("value"));
    let sent = sent.map(|((argument, rule), value)| Row::new(argument.trim(), rule, value.into()));
    let mut rows: Vec<Row> = sent.filter(|row| !row.rule.is_empty()).collect();
    match page.checked(&rows, form).await {
        Ok(entry) => {
            page.draft.set(entry);
            list(page.visit, page.draft, page.view, "").await
        }
        Err(error) => {
            let message = error.to_string();
            for row in &mut rows {
                row.is_refused =
                    row.argument.is_empty() || message.contains(&format!("`{}`", row.argument));
            }
            page.lay_out(rows);
            page.refused(form, error)
        }
    }
}

fn rows_of(entry: &ActionEntry) -> Vec<Row> {
    let pins = entry.pin.iter().map(|(name, value)| Row::new(name, "pin", write(value)));
    let allowed = entry.allow.iter().map(|(name, all)| Row::new(name, "allow", write_list(all)));
    let denied = entry.deny.iter().map(|(name, all)| Row::new(name, "deny", write_list(all)));
    pins.chain(allowed).chain(denied).collect()
}

impl RulesPage {
    async fn load(visit: Visit, draft: Draft, action: &str, form: &Params) -> Self {
        let entry = draft.entry(action).cloned().unwrap_or_else(|| ActionEntry::named(action));
        let (actions, pin) = (vec![entry.without_rules()], IndexMap::new());
        let bare = ConnectionDocument { actions, pin, ..draft.saved.clone() };
        let server = visit.namespace.preview_connection(&visit.person, visit.place(), bare).await;
        let tool = server.ok().and_then(|server| server.tools().pop());
        let fields = [
            Field::approval(
                "require_approval",
                Some("As the connection says"),
                entry.require_approval,
            ),
            Field::text("select", "Keep only these fields of the reply")
                .value(Some(entry.select.join(", ")))
                .placeholder("number, title, user.login")
                .help("Smaller replies cost fewer tokens. Leave empty to keep everything."),
            Field::text("tool_name", "Tool name")
                .value(entry.tool_name.as_ref())
                .placeholder(tool.as_ref().map_or("", |tool| &tool.name)),
            Field::lines("description", "Description")
                .value(entry.description.as_ref())
                .help("Replaces what the connector tells the agent."),
        ];
        let (view, fields) = (view_of(form), fields.into_iter().collect());
        Self { visit, draft, view, entry, tool, rows: Vec::new(), fields }
    }

    /// A row for each argument, in the schema's order, then the other rules and the spare rows.
    fn lay_out(&mut self, mut rules: Vec<Row>) {
        let schema = self.tool.as_ref().map(|tool| tool.input_schema.parse());
        for argument in schema.iter().flat_map(arguments::of) {
            let path = argument.path();
            let mut own: Vec<Row> = rules.extract_if(.., |rule| rule.argument == path).collect();
            if own.is_empty() {
                own.push(Row::new(&path, "", String::new()));
            }
            let inherited = self.draft.pin(&path).map(write);
            let known = |row| Row {
                help: argument.description(),
                inherited: inherited.clone(),
                is_known: true,
                ..row
            };
            self.rows.extend(own.into_iter().map(known));
        }
        self.rows.extend(rules);
        self.rows.extend(std::iter::repeat_with(Row::default).take(SPARE_ROWS));
    }

    /// The entry as the form leaves it, if its action can be compiled so.
    async fn checked(&self, rows: &[Row], form: &Params) -> Result<ActionEntry> {
        let ruled = |rule: &'static str| rows.iter().filter(move |row| row.rule == rule);
        let listed = |rule| ruled(rule).map(|row| (row.argument.clone(), read_list(&row.value)));
        let mut entry = ActionEntry {
            pin: ruled("pin").map(|row| (row.argument.clone(), read(&row.value))).collect(),
            allow: listed("allow").collect(),
            deny: listed("deny").collect(),
            require_approval: form.word("require_approval")?,
            tool_name: form.text("tool_name"),
            ..self.entry.clone()
        };
        if let Some(fields) = self.fields.changed(form, "select") {
            entry.select = names(fields);
        }
        if let Some(description) = self.fields.changed(form, "description") {
            entry.description = filled(description);
        }
        if rows.iter().any(|row| row.argument.is_empty()) {
            return Err(Error::invalid("Name the argument of each rule."));
        }
        if let Some(row) = rows.iter().find(|row| row.value.trim().is_empty()) {
            return Err(Error::invalid(format!("Give a value for `{}`.", row.argument)));
        }
        let Visit { namespace, person, .. } = &self.visit;
        let alone = ConnectionDocument { actions: vec![entry.clone()], ..self.draft.document() };
        match namespace.preview_connection(person, self.visit.place(), alone).await {
            // The connection's own pins may be meant for its other actions.
            Err(Error::Invalid { field: Some(field), .. }) if field.starts_with("pin.") => {
                Ok(entry)
            }
            outcome => outcome.map(|_| entry),
        }
    }
}

impl FormPage for RulesPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

impl Row {
    fn new(argument: &str, rule: &str, value: String) -> Self {
        Self { argument: argument.to_owned(), rule: rule.to_owned(), value, ..Self::default() }
    }

    fn is(&self, rule: &str) -> bool {
        self.rule == rule
    }
}
