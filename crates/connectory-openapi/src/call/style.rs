//! How a value is spelt in a path, a query, a header or a form: `style`, `explode` and
//! `collectionFormat`.

use connectory_toolkit::ToolError;
use connectory_toolkit::lenient::{Lenient, plain};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::error::Obstacle;

/// Everything but RFC 3986's unreserved characters.
pub(crate) const COMPONENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Some OData services know `$filter` only as it is spelt.
const KEY: &AsciiSet = &COMPONENT.remove(b'$');
/// For `allowReserved`. What would end the value, or change it, is still encoded.
const RESERVED: &AsciiSet = &KEY
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',');
/// For text that is a path already, such as a definition's own.
pub(crate) const PATH: &AsciiSet =
    &RESERVED.add(b'?').remove(b'%').remove(b'&').remove(b'+').remove(b';').remove(b'=');

/// Of all the names that one argument spreads into.
const MAX_NAME_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Style {
    pub layout: Layout,
    pub explode: bool,
    pub allow_reserved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// `simple`, `form`, and their kin with other delimiters.
    Delimited(char),
    Label,
    Matrix,
    /// `a[b][0]=c`
    Deep,
    Json,
}

impl Style {
    pub(crate) const SIMPLE: Self = Self::new(Layout::Delimited(','), false);
    pub(crate) const FORM: Self = Self::new(Layout::Delimited(','), true);
    pub(crate) const DEEP: Self = Self::new(Layout::Deep, true);
    pub(crate) const JSON: Self = Self::new(Layout::Json, false);

    const fn new(layout: Layout, explode: bool) -> Self {
        Self { layout, explode, allow_reserved: false }
    }

    /// The style of a Swagger parameter, or of an OpenAPI parameter or encoding.
    pub(crate) fn of(declared: &Value, usual: Self) -> Result<Self, Obstacle> {
        let name = declared.text("style").or_else(|| declared.text("collectionFormat"));
        let style = match name.map(str::to_ascii_lowercase).as_deref() {
            None => usual,
            Some("form" | "multi" | "cookie") => Self::FORM,
            Some("simple" | "csv") => Self::SIMPLE,
            Some("spacedelimited" | "ssv") => Self::new(Layout::Delimited(' '), false),
            Some("pipedelimited" | "pipes") => Self::new(Layout::Delimited('|'), false),
            Some("tsv") => Self::new(Layout::Delimited('\t'), false),
            Some("label") => Self::new(Layout::Label, false),
            Some("matrix") => Self::new(Layout::Matrix, false),
            Some("deepobject") => Self::DEEP,
            Some(other) => return Err(Obstacle::new(format!("the style `{other}` is not known"))),
        };
        Ok(Self {
            explode: declared.flag("explode").unwrap_or(style.explode),
            allow_reserved: declared.is("allowReserved"),
            ..style
        })
    }

    /// Writes `value` as one piece of text, encoding what `set` names.
    pub(crate) fn write(
        self,
        name: &str,
        value: &Value,
        set: Option<&'static AsciiSet>,
        out: &mut String,
    ) {
        let push = |text: &str, out: &mut String| match set {
            Some(set) => out.extend(utf8_percent_encode(text, set)),
            None => out.push_str(text),
        };
        let spread = self.explode && value.is_object();
        let mut between = String::new();
        match self.layout {
            Layout::Json => return push(&value.to_string(), out),
            Layout::Label => {
                out.push('.');
                between.push(if self.explode { '.' } else { ',' });
            }
            Layout::Matrix => {
                between.push(';');
                if !spread {
                    push(name, &mut between);
                    between.push('=');
                }
                out.push_str(&between);
                if !self.explode {
                    between = ",".to_owned();
                }
            }
            _ if !value.is_array() && !value.is_object() => {}
            Layout::Delimited(',') | Layout::Deep => between.push(','),
            Layout::Delimited(other) => push(other.encode_utf8(&mut [0; 4]), &mut between),
        }
        let mut separator = "";
        let mut item = |key: Option<&str>, value: &Value| {
            out.push_str(std::mem::replace(&mut separator, &between));
            if let Some(key) = key {
                push(key, out);
                out.push_str(if spread { "=" } else { &between });
            }
            push(&plain(value), out);
        };
        match value {
            Value::Array(items) => {
                items.iter().filter(|v| !v.is_null()).for_each(|v| item(None, v));
            }
            Value::Object(fields) => {
                fields.iter().filter(|(_, v)| !v.is_null()).for_each(|(k, v)| item(Some(k), v));
            }
            scalar => item(None, scalar),
        }
    }

    /// The bytes of all the names that [`Self::pairs`] would spell, for one of `name` bytes.
    pub(crate) fn name_bytes(self, name: usize, value: &Value) -> usize {
        let repeated = |name: usize, value: &Value| name * value.as_array().map_or(1, Vec::len);
        match (self.layout, value) {
            (Layout::Json, _) => name,
            (Layout::Deep, Value::Array(items)) => {
                name + items.iter().map(|item| self.name_bytes(name, item)).sum::<usize>()
            }
            (Layout::Deep, Value::Object(fields)) => {
                let below = fields.iter().map(|(key, it)| self.name_bytes(name + key.len(), it));
                name + below.sum::<usize>()
            }
            (_, Value::Object(fields)) if self.explode => {
                fields.iter().map(|(key, field)| repeated(key.len(), field)).sum()
            }
            _ if self.explode => repeated(name, value),
            _ => name,
        }
    }

    /// Gives `emit` each `name=value` pair that `value` makes, with the style to write it in.
    pub(crate) fn pairs<E>(
        self,
        name: &str,
        value: &Value,
        emit: &mut impl FnMut(&str, &Value, Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let whole = Self { explode: false, ..self };
        let single = Self { layout: Style::SIMPLE.layout, ..whole };
        let mut one = |name: &str, value: &Value| match value {
            Value::Null => Ok(()),
            Value::Array(_) | Value::Object(_) => emit(name, value, Self::JSON),
            _ => emit(name, value, single),
        };
        match (self.layout, value) {
            (_, Value::Null) => Ok(()),
            (Layout::Json, _) => emit(name, value, self),
            (Layout::Deep, Value::Array(items)) => (items.iter().enumerate())
                .try_for_each(|(index, item)| self.pairs(&format!("{name}[{index}]"), item, emit)),
            (Layout::Deep, Value::Object(fields)) => (fields.iter())
                .try_for_each(|(key, field)| self.pairs(&format!("{name}[{key}]"), field, emit)),
            (_, Value::Array(items)) if self.explode || items.is_empty() => {
                items.iter().try_for_each(|item| one(name, item))
            }
            (_, Value::Object(fields)) if self.explode || fields.is_empty() => {
                fields.iter().try_for_each(|(key, field)| match field {
                    Value::Array(items) => items.iter().try_for_each(|item| one(key, item)),
                    _ => one(key, field),
                })
            }
            _ => emit(name, value, whole),
        }
    }
}

/// As pairs, a name is spelt again for each value below it, so a small argument could fill the memory.
pub(crate) fn check_spread(argument: &str, name_bytes: usize) -> Result<(), ToolError> {
    if name_bytes > MAX_NAME_BYTES {
        return Err(ToolError::invalid_arguments(format!(
            "The argument `{argument}` is sent as pairs, whose names would pass the limit of {} MiB.",
            MAX_NAME_BYTES >> 20
        )));
    }
    Ok(())
}

/// A query string or a form, written onto the end of a text.
pub(crate) struct Pairs<'a> {
    out: &'a mut String,
    separator: &'static str,
}

impl<'a> Pairs<'a> {
    /// `opening` goes before the first pair.
    pub(crate) fn new(out: &'a mut String, opening: &'static str) -> Self {
        Self { out, separator: opening }
    }

    pub(crate) fn text(&mut self, name: &str, value: &str) {
        self.open(name);
        self.out.extend(utf8_percent_encode(value, COMPONENT));
    }

    pub(crate) fn value(&mut self, name: &str, value: &Value, style: Style) {
        self.open(name);
        let set = if style.allow_reserved { RESERVED } else { COMPONENT };
        style.write(name, value, Some(set), self.out);
    }

    fn open(&mut self, name: &str) {
        self.out.push_str(std::mem::replace(&mut self.separator, "&"));
        self.out.extend(utf8_percent_encode(name, KEY));
        self.out.push('=');
    }
}
