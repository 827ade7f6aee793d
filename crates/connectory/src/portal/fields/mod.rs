//! Forms that are built from data. A refused one keeps what was typed and marks the field to blame.

mod field;

use std::collections::BTreeMap;

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Difference, Error, Revision};

pub(super) use self::field::Field;
use super::differences::Conflict;
use super::page::{Page, PageResult};
use super::params::Params;
use crate::request::status_of;

#[derive(Default)]
pub(super) struct Fields {
    list: Vec<Field>,
    pub(super) refusal: Option<String>,
    pub(super) base: Option<Base>,
    pub(super) conflict: Option<Conflict>,
}

/// What a form was made from. It travels with the form, for things of which no history is kept.
pub(super) struct Base {
    pub(super) revision: String,
    /// Each field's value by its name, as JSON.
    pub(super) values: String,
}

impl Fields {
    pub(super) fn add(&mut self, field: Field) {
        self.list.push(field);
    }

    /// Makes a stale form show what has changed, and keep both people's changes.
    pub(super) fn based_on(self, revision: Revision) -> Self {
        let values = BTreeMap::from_iter(self.list.iter().map(|it| (&it.name, &it.value)));
        let values = serde_json::json!(values).to_string();
        Self { base: Some(Base { revision: revision.to_string(), values }), ..self }
    }

    pub(super) fn of(&self, group: &str) -> Vec<&Field> {
        self.list.iter().filter(|field| field.group == group).collect()
    }

    pub(super) fn named(&self, name: &str) -> Option<&Field> {
        self.list.iter().find(|field| field.name == name)
    }

    pub(super) fn has_error_in(&self, group: &str) -> bool {
        self.of(group).iter().any(|field| field.error.is_some())
    }

    /// What was sent for a field, if the form has it and the person changed it. A document takes
    /// nothing else from a form, so it loses nothing that the form cannot show.
    pub(super) fn changed<'a>(&self, form: &'a Params, name: &str) -> Option<&'a str> {
        let field = self.named(name)?;
        (field.sent(form) != field.value).then(|| form.get(name))
    }

    pub(super) fn refill(&mut self, form: &Params) {
        self.list.iter_mut().for_each(|field| field.refill(form));
    }

    /// Takes over what the person changed in an `earlier` form. The rest stays as it is now.
    pub(super) fn carry_over(&mut self, earlier: &Self, form: &Params) {
        for field in &mut self.list {
            if earlier.changed(form, &field.name).is_some() {
                field.refill(form);
            }
        }
    }

    /// Where `form` differs from these fields, as text. It holds no secret.
    pub(super) fn unlike(&self, form: &Params) -> String {
        let lines = self.list.iter().filter(|field| !field.is_secret()).filter_map(|field| {
            let sent = self.changed(form, &field.name).map(|_| field.sent(form))?;
            Some(format!("{}: {}", field.label, field.in_words(&sent)))
        });
        Vec::from_iter(lines).join("\n")
    }

    /// Passes on an error that typing something else would not mend.
    pub(super) fn refuse(&mut self, form: &Params, error: Error) -> Result<(), Error> {
        let is_ours = !matches!(error, Error::Upstream(_));
        let (place, message) = match error {
            Error::Invalid { field, message } => (field, message),
            Error::Conflict(message) => (Some("name".into()), message),
            stale @ Error::Stale(_) if self.base.is_some() => {
                self.rebase(form, &stale);
                return Ok(());
            }
            Error::Upstream(message) | Error::NotFound(message) | Error::Stale(message) => {
                (None, message)
            }
            other => return Err(other),
        };
        self.refill(form);
        // A refusal for another reason must not pass for having seen what has changed.
        if let Some(base) = &mut self.base {
            *base =
                Base { revision: form.get("revision").into(), values: form.get("shown").into() };
        }

        let blamed = self.culprit(place.as_deref(), &message);
        let message = if is_ours { self.with_labels(message) } else { message };
        self.refusal = Some(match blamed.map(|position| &mut self.list[position]) {
            Some(field) => {
                field.error = Some(message);
                format!("That was not accepted. See “{}” below.", field.label)
            }
            None => message,
        });
        Ok(())
    }

    /// Lays what the person changed over these fields, which hold what is saved now.
    fn rebase(&mut self, form: &Params, stale: &Error) {
        let shown: BTreeMap<String, String> =
            serde_json::from_str(form.get("shown")).unwrap_or_default();
        let mut differences = Vec::new();
        for field in &mut self.list {
            let before = shown.get(&field.name).map_or("", String::as_str);
            let (then, now) = (field.in_words(before), field.in_words(&field.value));
            differences.extend(Difference::of(&field.label, then, now));
            if field.sent(form) != before {
                field.refill(form);
            }
        }
        self.conflict = Some(Conflict::new(stale, differences));
    }

    /// A message is written for a document, whose names for these fields nobody here has seen.
    fn with_labels(&self, mut message: String) -> String {
        for Field { name, label, .. } in &self.list {
            if name.contains(['_', '.']) && !name.ends_with(label) {
                message = message.replace(&format!("`{name}`"), &format!("“{label}”"));
            }
        }
        message
    }

    /// The field at the error's place, or else one that its message quotes.
    fn culprit(&self, place: Option<&str>, message: &str) -> Option<usize> {
        let names = || self.list.iter().map(|field| field.name.as_str());
        let is_within = |name: &str, outer: &str| {
            let rest = name.strip_prefix(outer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let placed = place.and_then(|place| {
            let exact = names().position(|name| is_within(place, name));
            exact.or_else(|| names().position(|name| is_within(name, place)))
        });
        // A message leaves out the part of the form, such as `auth.`, that a name begins with.
        let quoted = |quote| {
            let own =
                |name: &'_ str| is_within(quote, name.split_once('.').map_or(name, |it| it.1));
            names().position(own)
        };
        placed.or_else(|| message.split('`').skip(1).step_by(2).find_map(quoted))
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self { list: fields.into_iter().collect(), ..Self::default() }
    }
}

/// A page with one form that can be refused.
pub(super) trait FormPage: Template + Sized {
    fn fields(&mut self) -> &mut Fields;

    fn refused(mut self, form: &Params, error: Error) -> PageResult<Response> {
        let status = status_of(&error);
        self.fields().refuse(form, error)?;
        Ok((status, Page(self)).into_response())
    }
}
