//! The fields of a query or a form.

use std::collections::HashSet;

use connectory_namespace::{Error, Result, Revision, document};
use serde::de::DeserializeOwned;

use crate::body::{check_values, count_values};

#[derive(Default)]
pub(crate) struct Params(Vec<(String, String)>);

impl Params {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        form_urlencoded::parse(encoded).collect()
    }

    /// The fields of a form that may be large.
    pub(super) fn within_limit<T: AsRef<str>>(
        fields: impl IntoIterator<Item = (T, T)>,
    ) -> Result<Self> {
        let mut values = 0;
        let counted = fields.into_iter().map(|field| {
            values += 1 + count_values(field.1.as_ref().as_bytes());
            check_values(values).map(|()| field)
        });
        counted.collect()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Empty if the field is missing.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.iter().filter(move |(field, _)| *field == name).map(|(_, value)| value)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    pub(super) fn is(&self, name: &str, value: &str) -> bool {
        self.all(name).any(|sent| sent == value)
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        filled(self.get(name))
    }

    /// One of an enum's names, or nothing.
    pub(super) fn word<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let word = self.text(name).map(|word| document::parse(word.into()));
        word.transpose().map_err(|error| Error::in_field(name, error))
    }

    pub(super) fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        let number = self.text(name).map(|number| number.parse());
        number.transpose().map_err(|_| Error::in_field(name, "Expected a whole number."))
    }

    /// What the form's page was made from.
    pub(super) fn revision(&self) -> Option<Revision> {
        self.text("revision").map(Revision::from)
    }

    /// Lines of `name = value`.
    pub(super) fn assignments(&self, name: &str) -> Result<Vec<(&str, &str)>> {
        let lines = self.get(name).lines().filter(|line| !line.trim().is_empty());
        let pairs = lines.map(|line| line.split_once('=').map(|(a, b)| (a.trim(), b.trim())));
        let pairs: Option<Vec<_>> = pairs.collect();
        let pairs = pairs.filter(|all| all.iter().all(|it| !it.0.is_empty() && !it.1.is_empty()));
        let malformed = "Write each line as `name = value`. Empty text is written `\"\"`.";
        let pairs = pairs.ok_or_else(|| Error::in_field(name, malformed))?;
        let mut seen = HashSet::new();
        match pairs.iter().find(|(own, _)| !seen.insert(*own)) {
            Some((twin, _)) => Err(Error::in_field(name, format!("`{twin}` is given twice."))),
            None => Ok(pairs),
        }
    }

    /// Whether a name has what was typed into the search box.
    pub(super) fn finds(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.get("q").trim().to_lowercase())
    }

    /// A link to the same view, which ends where a new value for `name` goes.
    pub(super) fn link_for(&self, name: &str) -> String {
        link(self.view().filter(|(own, _)| *own != name).chain([(name, "")]))
    }

    /// The query of the same view, for a link that leads away and back.
    pub(super) fn link(&self) -> String {
        link(self.view())
    }

    fn view(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter(|(name, value)| *name != "done" && !value.is_empty())
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Params {
    /// Browsers send every line break as CRLF.
    fn from_iter<I: IntoIterator<Item = (N, V)>>(fields: I) -> Self {
        let owned = |(name, value): (N, V)| {
            (name.as_ref().to_owned(), value.as_ref().replace("\r\n", "\n"))
        };
        Self(fields.into_iter().map(owned).collect())
    }
}

fn link<'a>(fields: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    if query.is_empty() { query } else { format!("?{query}") }
}

pub(super) fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Names that are set apart by commas or white space.
pub(super) fn names(text: &str) -> Vec<String> {
    text.split(',').flat_map(str::split_whitespace).map(str::to_owned).collect()
}
