//! `x-reply`: the fields of a reply that matter, and how each is made readable.
//!
//! It is written as `total, issues(key, fields(status.name, description:adf))`.

use connectory_toolkit::{Content, unknown};
use serde_json::Value;

use super::{adf, email, html, text};
use crate::error::Obstacle;
use crate::plan::media;

/// Stands for every field that is not named.
const OTHERS: &str = "*";
const MAX_DEPTH: usize = 16;
const CONVERSIONS: [(&str, Conversion); 6] = [
    ("adf", Conversion::Adf),
    ("base64", Conversion::Base64),
    ("email", Conversion::Email),
    ("html", Conversion::Html),
    ("omit", Conversion::Omit),
    ("untagged", Conversion::Untagged),
];
/// Base64 in JSON comes with no media type, and a client shows only what it knows to be an image.
const SIGNATURES: [(&[u8], &str); 4] = [
    (b"%PDF-", "application/pdf"),
    (b"\x89PNG", "image/png"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"GIF8", "image/gif"),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    /// Empty where the whole value is kept.
    inner: Vec<(String, Fields)>,
    conversion: Option<Conversion>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Conversion {
    Adf,
    Base64,
    Email,
    Html,
    Omit,
    Untagged,
}

/// What becomes of the fields that `x-reply` does not name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unnamed {
    Dropped,
    Kept,
}

impl Fields {
    pub(crate) fn parse(written: &str) -> Result<Self, Obstacle> {
        let compact: String = written.split_whitespace().collect();
        let (mut fields, mut rest) = (Self::default(), compact.as_str());
        let outcome = fields.read_list(&mut rest, 0).and_then(|()| match rest {
            "" => Ok(fields),
            _ => Err(format!("`{rest}` is left over")),
        });
        outcome
            .map_err(|problem| Obstacle::new(format!("its `x-reply` is not understood: {problem}")))
    }

    fn read_list(&mut self, rest: &mut &str, depth: usize) -> Result<(), String> {
        self.read_field(rest, depth)?;
        while skip(rest, ',') {
            self.read_field(rest, depth)?;
        }
        Ok(())
    }

    fn read_field(&mut self, rest: &mut &str, depth: usize) -> Result<(), String> {
        let name = word(rest);
        if name.is_empty() {
            return Err("a field has no name".to_owned());
        }
        if depth == MAX_DEPTH {
            return Err(format!("it is nested past the limit of {MAX_DEPTH}"));
        }
        let index = self.inner.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.inner.push((name.to_owned(), Self::default()));
            self.inner.len() - 1
        });
        let field = &mut self.inner[index].1;
        if skip(rest, '.') {
            field.read_field(rest, depth + 1)?;
        } else if skip(rest, '(') {
            field.read_list(rest, depth + 1)?;
            if !skip(rest, ')') {
                return Err(format!("the bracket after `{name}` is not closed"));
            }
        } else if skip(rest, ':') {
            let name = word(rest);
            let found = CONVERSIONS.iter().find(|(known, _)| *known == name);
            let mistake = || unknown("conversion", name, CONVERSIONS.map(|(known, _)| known));
            field.conversion = Some(found.ok_or_else(mistake)?.1);
        }
        Ok(())
    }

    /// The dotted name of each field that is kept, for search.
    pub(crate) fn names(&self) -> Vec<String> {
        let kept = self.inner.iter().filter(|(name, field)| name != OTHERS && !field.is_omitted());
        kept.flat_map(|(name, field)| {
            let inner = field.names().into_iter().map(move |inner| format!("{name}.{inner}"));
            std::iter::once(name.clone()).chain(inner)
        })
        .collect()
    }

    /// Bytes that are not text move to `files`.
    pub(super) fn apply(&self, value: &mut Value, unnamed: Unnamed, files: &mut Vec<Content>) {
        match (self.conversion, value) {
            (Some(conversion), value) => {
                if let Some(converted) = conversion.apply(value, files) {
                    *value = converted;
                }
            }
            _ if self.inner.is_empty() => {}
            (None, Value::Array(items)) => {
                items.iter_mut().for_each(|item| self.apply(item, unnamed, files));
            }
            (None, Value::Object(object)) => object.retain(|name, value| {
                let others = || self.field(OTHERS).filter(|_| !value.is_null());
                let field = self.field(name).or_else(others);
                field.inspect(|field| field.apply(value, unnamed, files));
                unnamed == Unnamed::Kept || field.is_some_and(|field| !field.is_omitted())
            }),
            _ => {}
        }
    }

    fn field(&self, name: &str) -> Option<&Self> {
        self.inner.iter().find(|(known, _)| known == name).map(|(_, field)| field)
    }

    fn is_omitted(&self) -> bool {
        self.conversion == Some(Conversion::Omit)
    }
}

impl Conversion {
    /// `None` leaves a value that is not of the expected form as it came.
    fn apply(self, value: &Value, files: &mut Vec<Content>) -> Option<Value> {
        match self {
            Self::Adf => adf::to_markdown(value).map(Value::from),
            Self::Base64 => Some(text_or_file(text::from_base64(value.as_str()?)?, files).into()),
            Self::Email => value.is_object().then(|| email::read(value)),
            Self::Html => Some(html::to_text(value.as_str()?).into()),
            Self::Omit => None,
            Self::Untagged => Some(text::untagged(value)),
        }
    }
}

fn text_or_file(bytes: Vec<u8>, files: &mut Vec<Content>) -> String {
    let known = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start));
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if known.is_none() && !text.contains('\0') => return text,
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let media_type = known.map_or(media::BYTES, |(_, media_type)| media_type).to_owned();
    files.push(Content::Binary { media_type, bytes: bytes.into() });
    "(not text: it follows as a file)".to_owned()
}

fn skip(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after).is_some()
}

/// An annotation such as `@odata.count` has dots in its name.
fn word<'a>(rest: &mut &'a str) -> &'a str {
    let is_end = |c| ",():".contains(c) || (c == '.' && !rest.starts_with('@'));
    let (word, after) = rest.split_at(rest.find(is_end).unwrap_or(rest.len()));
    *rest = after;
    word
}
