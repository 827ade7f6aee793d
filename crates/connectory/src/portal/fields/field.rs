//! One field of a form: its control, its label and what it holds.

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_namespace::RequireApproval;

use crate::portal::params::{Params, names};
use crate::portal::words;

#[derive(Default, Template)]
#[template(path = "parts/field.html")]
pub(in crate::portal) struct Field {
    /// Its dotted place in the document, which is how errors name it.
    pub(super) name: String,
    pub(super) label: String,
    help: String,
    pub(super) value: String,
    placeholder: String,
    control: Control,
    is_required: bool,
    /// The part of the form that it stands in.
    pub(super) group: &'static str,
    pub(super) error: Option<String>,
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

impl HtmlSafe for Field {}

impl Field {
    pub(in crate::portal) fn text(name: &str, label: &str) -> Self {
        Self { name: name.to_owned(), label: label.to_owned(), ..Self::default() }
    }

    pub(in crate::portal) fn lines(name: &str, label: &str) -> Self {
        Self { control: Control::Lines, ..Self::text(name, label) }
    }

    pub(in crate::portal) fn growing(name: &str, label: &str) -> Self {
        Self { control: Control::Growing, ..Self::text(name, label) }
    }

    pub(in crate::portal) fn files(name: &str, label: &str, is_list: bool) -> Self {
        Self { control: Control::Files { is_list }, ..Self::text(name, label) }
    }

    pub(in crate::portal) fn secret(name: &str, label: &str) -> Self {
        Self { control: Control::Secret, ..Self::text(name, label) }
    }

    pub(in crate::portal) fn check(name: &str, label: &str, is_checked: bool) -> Self {
        Self { control: Control::Check, ..Self::text(name, label) }
            .value(is_checked.then_some("on"))
    }

    pub(in crate::portal) fn choice<V: Into<String>, L: Into<String>>(
        name: &str,
        label: &str,
        options: impl IntoIterator<Item = (V, L)>,
    ) -> Self {
        let options = options.into_iter().map(|(value, label)| (value.into(), label.into()));
        Self { control: Control::Choice(options.collect()), ..Self::text(name, label) }
    }

    /// A name that is ticked stays among the options, so that it can be unticked.
    pub(in crate::portal) fn ticks(
        name: &str,
        label: &str,
        options: &[String],
        ticked: &[String],
    ) -> Self {
        let mut options = options.to_vec();
        options.extend(Vec::from_iter(ticked.iter().filter(|it| !options.contains(it)).cloned()));
        let value = Vec::from_iter(options.iter().filter(|it| ticked.contains(it)).cloned());
        Self { control: Control::Ticks(options), ..Self::text(name, label) }
            .value(Some(value.join(", ")))
    }

    /// `inherited` labels a first option, which leaves the setting to something else.
    pub(in crate::portal) fn approval(
        name: &str,
        inherited: Option<&str>,
        value: Option<RequireApproval>,
    ) -> Self {
        let own = [RequireApproval::Writes, RequireApproval::Always, RequireApproval::Never];
        let own = own.map(|setting| (words::word(&setting), setting.title()));
        let options = inherited.map(|label| (String::new(), label)).into_iter().chain(own);
        Self::choice(name, "Approval", options).value(value.as_ref().map(words::word))
    }

    pub(in crate::portal) fn value(self, value: Option<impl ToString>) -> Self {
        Self { value: value.map(|value| value.to_string()).unwrap_or_default(), ..self }
    }

    pub(in crate::portal) fn help(self, help: &str) -> Self {
        Self { help: help.to_owned(), ..self }
    }

    pub(in crate::portal) fn placeholder(self, placeholder: &str) -> Self {
        Self { placeholder: placeholder.to_owned(), ..self }
    }

    pub(in crate::portal) fn required(self, is_required: bool) -> Self {
        Self { is_required, ..self }
    }

    pub(in crate::portal) fn group(self, group: &'static str) -> Self {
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

    pub(super) fn sent(&self, form: &Params) -> String {
        match self.control {
            Control::Files { is_list: true } => Vec::from_iter(form.all(&self.name)).join("\n"),
            Control::Ticks(_) => Vec::from_iter(form.all(&self.name)).join(", "),
            _ => form.get(&self.name).to_owned(),
        }
    }

    /// One of its values, as a person would say it.
    pub(super) fn in_words<'a>(&self, value: &'a str) -> &'a str {
        match self.control {
            Control::Check if value.is_empty() => "Not ticked",
            Control::Check => "Ticked",
            _ => value,
        }
    }

    pub(super) fn is_secret(&self) -> bool {
        self.control == Control::Secret
    }

    pub(super) fn refill(&mut self, form: &Params) {
        if !self.is_secret() {
            self.value = self.sent(form);
        } else if form.has(&self.name) {
            "Type it again: secrets are never sent back".clone_into(&mut self.placeholder);
        }
    }
}
