//! Reading what people write: errors that name the place, suggest a name and repeat no secret.
//!
//! The CLI, the REST API, the portal and `apply` all build the same documents and read them here. An
//! unknown field is refused, so a misspelt restriction never passes for none. The price is that an
//! older server cannot take a newer document.

pub(crate) mod names;
mod revision;
mod saving;

use std::fmt;

use connectory_toolkit::unknown;
use secrecy::{ExposeSecret, SecretString};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use self::revision::Revision;
pub use self::saving::Saving;
use crate::{Error, Result};

pub fn parse<T: DeserializeOwned>(document: Value) -> Result<T> {
    parse_from(document)
}

pub fn parse_from<'de, T: Deserialize<'de>>(source: impl Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(source).map_err(|error| {
        let field = Some(error.path().to_string()).filter(|path| path != ".");
        Error::Invalid { field, message: explain(&error.inner().to_string()) }
    })
}

/// Rewrites serde's message, which is the only form in which it reports the names it expected.
fn explain(complaint: &str) -> String {
    let mut quoted = complaint.split('`').skip(1).step_by(2);
    for (opening, what) in [("unknown field", "field"), ("unknown variant", "value")] {
        if complaint.starts_with(opening) {
            let typed = quoted.next().unwrap_or_default();
            let known: Vec<_> = quoted.collect();
            return format!("{} Expected: {}.", unknown(what, typed, &known), known.join(", "));
        }
    }
    if complaint.starts_with("missing field") {
        return format!("The field `{}` is missing.", quoted.next().unwrap_or_default());
    }
    // The value that serde quotes may be a secret in the wrong place.
    match complaint.rsplit_once(", expected ") {
        Some((_, expected)) if expected.starts_with("struct ") => "Expected a map.".to_owned(),
        Some((_, "usize" | "u32" | "u64")) => "Expected a whole number.".to_owned(),
        Some((_, "a sequence")) => "Expected a list, such as `[a, b]`.".to_owned(),
        Some((_, "a boolean")) => "Expected `true` or `false`.".to_owned(),
        Some((_, "a string")) => "Expected text; put it in quotes.".to_owned(),
        // How serde_json asks for an enum.
        Some((_, "string or map" | "unit")) => "Expected one of this field's words.".to_owned(),
        Some((_, expected)) => format!("Expected {expected}."),
        // How serde_json refuses a fraction or a minus sign.
        None if complaint == "invalid number" => "Expected a whole number.".to_owned(),
        None => complaint.to_owned(),
    }
}

/// Text that YAML may have read as a number or a boolean, such as a numeric client id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(scalar.to_string())),
            _ => Err(D::Error::custom("Expected text.")),
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A secret in a document. It can be read in, and has no way to be written out.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(from = "Text")]
#[schema(value_type = String, format = Password)]
pub struct Secret(SecretString);

impl Secret {
    pub(crate) fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl From<Text> for Secret {
    /// A pasted secret often brings a line ending with it.
    fn from(text: Text) -> Self {
        Self(text.0.trim_matches(['\r', '\n']).into())
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Text(text).into()
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// YAML reads a key with nothing under it as null.
pub(crate) fn or_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
