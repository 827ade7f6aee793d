//! Editing a connection's rules, and trying a draft of them on its recent calls.

mod merge;

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{
    CallVerdict, ConnectionDocument, ConnectorVersion, Difference, Error, ReplayedCall, Result,
    Revision, RuleDocument, Ruling, Saving,
};
use indexmap::IndexSet;

use super::{document_as_of, saved_document};
use crate::portal::approvals::glimpse;
use crate::portal::differences::Conflict;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::{Params, filled};
use crate::portal::visit::{Done, Posted, Visit};

const PARTS: [&str; 5] = ["when", "then", "action", "limit", "reason"];

#[derive(Template)]
#[template(path = "call_rules.html")]
pub(super) struct RulesPage {
    visit: Visit,
    revision: Revision,
    rows: usize,
    fields: Fields,
    /// Present once the draft has been tried.
    replayed: Option<Vec<ReplayedCall>>,
}

/// The rules as they are typed, in the order of the page.
struct Draft {
    rows: Vec<Row>,
    audit_arguments: bool,
}

#[derive(Clone, Default, PartialEq)]
struct Row {
    when: String,
    then: String,
    /// Empty for a rule of the whole connection.
    action: String,
    limit: String,
    reason: String,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<RulesPage>> {
    Ok(Page(RulesPage::load(visit).await?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let mut draft = Draft::read(&form);
    let Some((document, seen)) = document_as_of(&visit, form.revision()).await? else {
        let conflict = Conflict::of_unknown_base(&visit.name, draft.in_words());
        let mut page = RulesPage::load(visit).await?;
        page.fields.conflict = Some(conflict);
        return Ok(Conflict::answer(page));
    };
    let (namespace, person, place) = (&visit.namespace, &visit.person, visit.place());
    let outcome = match (form.get("do"), draft.applied_to(&document)) {
        ("save", Ok(edited)) => {
            let (saving, version) = (Saving::UpdateFrom(seen), ConnectorVersion::Kept);
            match namespace.save_connection(person, place, edited, saving, version).await {
                Ok(_) => return Ok(Done::Saved.on_to(&visit.connection_path("/call-rules"))),
                Err(stale @ Error::Stale(_)) => {
                    return Ok(Conflict::answer(rebased(visit, draft, &document, &stale).await?));
                }
                Err(error) => Err(error),
            }
        }
        ("try", Ok(edited)) => namespace.replay_calls(person, place, edited).await.map(Some),
        ("save" | "try", Err(error)) => Err(error),
        _ => draft.rearrange(&form).map(|()| None),
    };
    let page = RulesPage::new(visit, seen, &document, &draft);
    match outcome {
        Ok(replayed) => Ok(Page(RulesPage { replayed, ..page }).into_response()),
        Err(error) => page.refused(&form, draft.locate(error)),
    }
}

/// The same changes, on what someone else has saved since `before`.
async fn rebased(
    visit: Visit,
    mut draft: Draft,
    before: &ConnectionDocument,
    stale: &Error,
) -> Result<RulesPage> {
    let (now, revision) = saved_document(&visit).await?;
    let (base, theirs) = (Draft::of(before), Draft::of(&now));
    draft.take_in(&base, &theirs);
    let mut page = RulesPage::new(visit, revision, &now, &draft);
    let rules = Difference::of("rules", base.in_words(), theirs.in_words());
    page.fields.conflict = Some(Conflict::new(stale, Vec::from_iter(rules)));
    Ok(page)
}

impl RulesPage {
    async fn load(visit: Visit) -> Result<Self> {
        let (document, revision) = saved_document(&visit).await?;
        let mut draft = Draft::of(&document);
        draft.rows.extend(draft.rows.is_empty().then(Row::default));
        Ok(Self::new(visit, revision, &document, &draft))
    }

    fn new(visit: Visit, revision: Revision, document: &ConnectionDocument, draft: &Draft) -> Self {
        // A rule for an action that is no longer selected must not turn into one for every action.
        let named = draft.rows.iter().map(|row| &*row.action).filter(|name| !name.is_empty());
        let selected = document.actions.iter().map(|entry| &*entry.name);
        let actions =
            IndexSet::<_>::from_iter(selected.chain(named)).into_iter().map(|it| (it, it));
        let actions = Vec::from_iter([("", "Every action")].into_iter().chain(actions));
        let rulings = [("ask", "Ask a person"), ("deny", "Deny"), ("allow", "Allow")];
        let rows = draft.rows.iter().enumerate().flat_map(|(index, row)| {
            let [when, then, action, limit, reason] = PARTS.map(|part| name(index, part));
            [
                Field::growing(&when, "When").value(Some(&row.when)),
                Field::choice(&then, "Then", rulings).value(Some(&row.then)),
                Field::choice(&action, "For", actions.clone()).value(Some(&row.action)),
                Field::text(&limit, "Limit").value(Some(&row.limit)).placeholder("None"),
                Field::text(&reason, "Reason").value(Some(&row.reason)),
            ]
        });
        let audit = Field::check(
            "audit_arguments",
            "Record the arguments of reads too",
            draft.audit_arguments,
        )
        .help("They are then in the activity, and rules can be tried on them.");
        let fields = rows.chain([audit.group("audit")]).collect();
        Self { visit, revision, rows: draft.rows.len(), fields, replayed: None }
    }

    fn row(&self, index: &usize) -> Vec<&Field> {
        PARTS.iter().filter_map(|part| self.fields.named(&name(*index, part))).collect()
    }
}

impl FormPage for RulesPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}

impl Draft {
    /// The entries' rules first, as they are tried first.
    fn of(document: &ConnectionDocument) -> Self {
        let own = document.actions.iter().map(|entry| (&*entry.name, &entry.rules));
        let lists = own.chain([("", &document.rules)]);
        let rows =
            lists.flat_map(|(action, rules)| rules.iter().map(move |rule| Row::of(action, rule)));
        Self { rows: rows.collect(), audit_arguments: document.audit_arguments }
    }

    fn read(form: &Params) -> Self {
        let sent = (0..).take_while(|index| form.has(&name(*index, "then")));
        let rows = sent.map(|index| {
            let [when, then, action, limit, reason] =
                PARTS.map(|part| form.get(&name(index, part)).to_owned());
            Row { when, then, action, limit, reason }
        });
        Self { rows: rows.collect(), audit_arguments: form.has("audit_arguments") }
    }

    /// Makes the changes that lead from `base` to `theirs`.
    fn take_in(&mut self, base: &Self, theirs: &Self) {
        self.rows = merge::merged(&base.rows, &self.rows, &theirs.rows);
        if self.audit_arguments == base.audit_arguments {
            self.audit_arguments = theirs.audit_arguments;
        }
    }

    fn in_words(&self) -> String {
        let lines = self.written().map(|(_, Row { when, then, action, limit, reason })| {
            let action = if action.is_empty() { "every action" } else { action };
            let limit = filled(limit).map(|it| format!(" up to {it}")).unwrap_or_default();
            let reason = filled(reason).map(|it| format!(" ({it})")).unwrap_or_default();
            format!("For {action}, {then}{limit} when {when}{reason}")
        });
        Vec::from_iter(lines).join("\n")
    }

    fn rearrange(&mut self, form: &Params) -> Result<()> {
        let count = self.rows.len();
        let place = |button| Ok::<_, Error>(form.number::<usize>(button)?.filter(|it| *it < count));
        match (place("remove")?, place("raise")?) {
            (Some(index), _) => drop(self.rows.remove(index)),
            (_, Some(index)) => self.rows.swap(index, index.saturating_sub(1)),
            _ => self.rows.push(Row::default()),
        }
        Ok(())
    }

    fn applied_to(&self, saved: &ConnectionDocument) -> Result<ConnectionDocument> {
        let mut document = saved.clone();
        document.audit_arguments = self.audit_arguments;
        document.rules.clear();
        document.actions.iter_mut().for_each(|entry| entry.rules.clear());
        for (index, row) in self.written() {
            let entry = document.actions.iter_mut().find(|entry| entry.name == row.action);
            let list = match entry {
                Some(entry) => &mut entry.rules,
                None if row.action.is_empty() => &mut document.rules,
                None => {
                    return Err(Error::in_field(
                        name(index, "action"),
                        "This is no longer selected.",
                    ));
                }
            };
            list.push(row.document(index)?);
        }
        Ok(document)
    }

    /// A row that was added and left empty is no rule.
    fn written(&self) -> impl Iterator<Item = (usize, &Row)> {
        let is_empty =
            |row: &Row| [&row.when, &row.limit, &row.reason].iter().all(|it| it.trim().is_empty());
        self.rows.iter().enumerate().filter(move |(_, row)| !is_empty(row))
    }

    /// Moves an error from its place in the document to its place on the page.
    fn locate(&self, error: Error) -> Error {
        match error {
            Error::Invalid { field: Some(place), message } => {
                let moved = self.written().find_map(|(index, row)| {
                    let before =
                        self.written().filter(|it| it.0 < index && it.1.action == row.action);
                    let list =
                        filled(&row.action).map(|it| format!("actions.{it}.")).unwrap_or_default();
                    Some(name(
                        index,
                        place.strip_prefix(&format!("{list}rules[{}].", before.count()))?,
                    ))
                });
                Error::in_field(moved.unwrap_or(place), message)
            }
            other => other,
        }
    }
}

impl Row {
    fn of(action: &str, rule: &RuleDocument) -> Self {
        Self {
            when: rule.when.clone(),
            then: rule.then.as_str().to_owned(),
            action: action.to_owned(),
            limit: rule.limit.map(|limit| limit.to_string()).unwrap_or_default(),
            reason: rule.reason.clone().unwrap_or_default(),
        }
    }

    fn document(&self, index: usize) -> Result<RuleDocument> {
        let then = Ruling::ALL.into_iter().find(|ruling| ruling.as_str() == self.then);
        let limit = filled(&self.limit).map(|limit| limit.parse()).transpose();
        Ok(RuleDocument {
            when: self.when.clone(),
            then: then.ok_or_else(|| Error::in_field(name(index, "then"), "Choose one."))?,
            reason: filled(&self.reason),
            limit: limit.map_err(|problem| Error::in_field(name(index, "limit"), problem))?,
        })
    }
}

fn name(index: usize, part: &str) -> String {
    format!("rule{index}.{part}")
}

/// A class for the verdict, and its name.
fn said(verdict: &CallVerdict) -> (&'static str, &'static str) {
    match verdict.then {
        Ruling::Allow => ("good", "Sent"),
        Ruling::Ask => ("waiting", "Asks"),
        Ruling::Deny => ("bad", "Denied"),
    }
}
