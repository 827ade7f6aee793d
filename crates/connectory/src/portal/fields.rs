//! Forms that are built from data. A refused one keeps what was typed and marks the field to blame.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Error, RequireApproval};

use super::page::{Page, PageResult};
use super::params::Params;
use super::words;
use crate::request::status_of;

#[derive(Default, Template)]
#[template(path = "parts/field.html")]
pub(super) struct Field {
    /// Its dotted place in the document, which is how errors name it.
    name: String,
    label: String,
    help: String,
    value: String,
    placeholder: String,
    control: Control,
    is_required: bool,
    /// The part of the form that it stands in.
    group: &'static str,
    error: Option<String>,
}

#[derive(Default, PartialEq)]
enum Control {
    #[default]
    Text,
    Lines,
    /// Never filled in by the server.
    Secret,
    Check,
    /// Values, each with its label.
    Choice(Vec<(String, String)>),
}

#[derive(Default)]
pub(super) struct Fields {
    list: Vec<Field>,
    pub(super) refusal: Option<String>,
}

impl HtmlSafe for Field {}

impl Field {
    pub(super) fn text(name: &str, label: &str) -> Self {
        Self { name: name.to_owned(), label: label.to_owned(), ..Self::default() }
    }

    pub(super) fn lines(name: &str, label: &str) -> Self {
        Self { control: Control::Lines, ..Self::text(name, label) }
    }

    pub(super) fn secret(name: &str, label: &str) -> Self {
        Self { control: Control::Secret, ..Self::text(name, label) }
    }

    pub(super) fn check(name: &str, label: &str, is_checked: bool) -> Self {
        Self { control: Control::Check, ..Self::text(name, label) }
            .value(is_checked.then_some("on"))
    }

    pub(super) fn choice<V: Into<String>, L: Into<String>>(
        name: &str,
        label: &str,
        options: impl IntoIterator<Item = (V, L)>,
    ) -> Self {
        let options = options.into_iter().map(|(value, label)| (value.into(), label.into()));
        Self { control: Control::Choice(options.collect()), ..Self::text(name, label) }
    }

    /// `inherited` labels a first option, which leaves the setting to something else.
    pub(super) fn approval(
        name: &str,
        inherited: Option<&str>,
        value: Option<RequireApproval>,
    ) -> Self {
        let own = [
            ("writes", "Writes wait for a person"),
            ("always", "Every call waits for a person"),
            ("never", "No call waits"),
        ];
        let options = inherited.map(|label| ("", label)).into_iter().chain(own);
        Self::choice(name, "Approval", options).value(value.as_ref().map(words::word))
    }

    pub(super) fn value(self, value: Option<impl ToString>) -> Self {
        Self { value: value.map(|value| value.to_string()).unwrap_or_default(), ..self }
    }

    pub(super) fn help(self, help: &str) -> Self {
        Self { help: help.to_owned(), ..self }
    }

    pub(super) fn placeholder(self, placeholder: &str) -> Self {
        Self { placeholder: placeholder.to_owned(), ..self }
    }

    pub(super) fn required(self, is_required: bool) -> Self {
        Self { is_required, ..self }
    }

    pub(super) fn group(self, group: &'static str) -> Self {
        Self { group, ..self }
    }

    /// Names come from definitions, and an id may hold no space.
    fn id(&self) -> String {
        form_urlencoded::byte_serialize(self.name.as_bytes()).collect()
    }

    fn holds(&self, value: &str) -> bool {
        self.value == value
    }
}

impl Fields {
    pub(super) fn add(&mut self, field: Field) {
        self.list.push(field);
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
        Some(form.get(name)).filter(|sent| *sent != field.value)
    }

    pub(super) fn refill(&mut self, form: &Params) {
        for field in self.list.iter_mut().filter(|field| field.control != Control::Secret) {
            form.get(&field.name).clone_into(&mut field.value);
        }
    }

    /// Passes on an error that typing something else would not mend.
    pub(super) fn refuse(&mut self, form: &Params, error: Error) -> Result<(), Error> {
        let (place, message) = match error {
            Error::Invalid { field, message } => (field, message),
            Error::Conflict(message) => (Some("name".into()), message),
            Error::Upstream(message) | Error::NotFound(message) => (None, message),
            other => return Err(other),
        };
        self.refill(form);
        for field in &mut self.list {
            if field.control == Control::Secret && form.has(&field.name) {
                "Type it again: secrets are never sent back".clone_into(&mut field.placeholder);
            }
        }
        let blamed = self.culprit(place.as_deref(), &message);
        self.refusal = Some(match blamed.map(|position| &mut self.list[position]) {
            Some(field) => {
                field.error = Some(message);
                format!("That was not accepted. See “{}” below.", field.label)
            }
            None => message,
        });
        Ok(())
    }

    /// The field at the error's place, or else one that its message quotes.
    fn culprit(&self, place: Option<&str>, message: &str) -> Option<usize> {
        let names = || self.list.iter().map(|field| field.name.as_str());
        let is_quoted = |name: &str| message.contains(&format!("`{name}`"));
        let is_within = |name: &str, outer: &str| {
            name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let placed = place.and_then(|place| {
            let exact = names().position(|name| is_within(place, name));
            exact.or_else(|| names().position(|name| is_within(name, place)))
        });
        placed.or_else(|| names().position(|name| name.rsplit('.').next().is_some_and(is_quoted)))
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self { list: fields.into_iter().collect(), refusal: None }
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
