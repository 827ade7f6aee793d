//! Forms that are built from data. A refused one keeps what was typed and marks the field to blame.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Error, RequireApproval};

use super::page::{Page, PageResult};
use super::params::{Params, names};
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
    /// Looks like `Text` until it is given a second line.
    Growing,
    /// The value is the files that were sent last, one a line, since no page can fill a picker in.
    Files {
        is_list: bool,
    },
    /// Never filled in by the server.
    Secret,
    Check,
    /// Values, each with its label.
    Choice(Vec<(String, String)>),
    /// Names, of which any may be ticked. The value lists those that are.
    Ticks(Vec<String>),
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

    pub(super) fn growing(name: &str, label: &str) -> Self {
        Self { control: Control::Growing, ..Self::text(name, label) }
    }

    pub(super) fn files(name: &str, label: &str, is_list: bool) -> Self {
        Self { control: Control::Files { is_list }, ..Self::text(name, label) }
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

    /// A name that is ticked stays among the options, so that it can be unticked.
    pub(super) fn ticks(name: &str, label: &str, options: &[String], ticked: &[String]) -> Self {
        let mut options = options.to_vec();
        options.extend(Vec::from_iter(ticked.iter().filter(|it| !options.contains(it)).cloned()));
        let value = Vec::from_iter(options.iter().filter(|it| ticked.contains(it)).cloned());
        Self { control: Control::Ticks(options), ..Self::text(name, label) }
            .value(Some(value.join(", ")))
    }

    /// `inherited` labels a first option, which leaves the setting to something else.
    pub(super) fn approval(
        name: &str,
        inherited: Option<&str>,
        value: Option<RequireApproval>,
    ) -> Self {
        let own = [RequireApproval::Writes, RequireApproval::Always, RequireApproval::Never];
        let own = own.map(|setting| (words::word(&setting), setting.title()));
        let options = inherited.map(|label| (String::new(), label)).into_iter().chain(own);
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

    fn ticked(&self) -> Vec<String> {
        names(&self.value)
    }

    /// Each as it is sent again, with what to call it.
    fn kept_files(&self) -> Vec<(&str, String)> {
        let described = self.value.lines().filter_map(|sent| {
            let file: serde_json::Value = serde_json::from_str(sent).ok()?;
            let size = words::count(words::file_size(&file), "byte");
            Some((sent, format!("{} ({size})", file["filename"].as_str().unwrap_or("The file"))))
        });
        described.filter(|_| self.error.is_none()).collect()
    }

    fn sent(&self, form: &Params) -> String {
        match self.control {
            Control::Files { is_list: true } => Vec::from_iter(form.all(&self.name)).join("\n"),
            Control::Ticks(_) => Vec::from_iter(form.all(&self.name)).join(", "),
            _ => form.get(&self.name).to_owned(),
        }
    }

    fn refill(&mut self, form: &Params) {
        if self.control != Control::Secret {
            self.value = self.sent(form);
        } else if form.has(&self.name) {
            "Type it again: secrets are never sent back".clone_into(&mut self.placeholder);
        }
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

    /// Passes on an error that typing something else would not mend.
    pub(super) fn refuse(&mut self, form: &Params, error: Error) -> Result<(), Error> {
        let (place, message) = match error {
            Error::Invalid { field, message } => (field, message),
            Error::Conflict(message) => (Some("name".into()), message),
            Error::Upstream(message) | Error::NotFound(message) => (None, message),
            other => return Err(other),
        };
        self.refill(form);

        let blamed = self.culprit(place.as_deref(), &message);
        let message = self.with_labels(message);
        self.refusal = Some(match blamed.map(|position| &mut self.list[position]) {
            Some(field) => {
                field.error = Some(message);
                format!("That was not accepted. See “{}” below.", field.label)
            }
            None => message,
        });
        Ok(())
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
