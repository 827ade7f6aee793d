//! Writes the argument `body` as JSON, a form, multipart, text or bytes.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use connectory_toolkit::lenient::{Lenient, one_or_many, plain};
use connectory_toolkit::{Arguments, ToolError};
use http::HeaderValue;
use serde_json::{Map, Value};

use crate::call::charset::Charset;
use crate::call::expression;
use crate::call::multipart::{self, Part};
use crate::call::request::Entry;
use crate::call::style::{Layout, Pairs, Style, check_spread};
use crate::definition::names::is_among;
use crate::error::Obstacle;
use crate::plan::body::{Body, Files};
use crate::plan::media::{self, Media};
use crate::plan::parameter::BODY;
use crate::power_platform::hidden::Hidden;
use crate::translate::BodyTemplate;

/// Each is compared with the others. Servers commonly stop at 1,000.
const MAX_FORM_FIELDS: usize = 2_000;
pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Debug)]
pub(crate) struct Payload {
    written_as: Media,
    content_type: HeaderValue,
    charset: Charset,
    json_twin: Option<HeaderValue>,
    /// What is sent when the agent gives no body.
    fallback: Option<Value>,
    required: bool,
    hidden: Hidden,
    template: Option<BodyTemplate>,
    /// A form's fields, in the order in which they are sent.
    fields: Vec<Field>,
    other_files: Files,
    withheld: Vec<String>,
    /// Many servers read a form and a query as one, so an undeclared field may not take these names.
    query_names: Vec<String>,
}

#[derive(Clone, Debug)]
struct Field {
    name: String,
    style: Option<Style>,
    content_type: Option<String>,
    files: Files,
}

/// A field's name, its value, and its declaration if it has one.
type Given<'a> = (&'a str, &'a Value, Option<&'a Field>);

impl Payload {
    /// Without the hidden defaults, which take a search of the whole schema.
    pub(crate) fn outline(body: &Body<'_>) -> Result<Self, Obstacle> {
        let fields = if body.has_fields() { body.fields() } else { Vec::new() };
        let field = |(name, shape): (&str, _)| {
            let encoding = body.encoding(name);
            let is_styled =
                ["style", "explode", "allowReserved"].iter().any(|k| encoding.present(k).is_some());
            let usual = if body.is_swagger_form() {
                Some(Style::SIMPLE)
            } else {
                is_styled.then_some(Style::FORM)
            };
            let content_type = encoding.text("contentType").and_then(|list| list.split(',').next());
            Ok(Field {
                name: name.to_owned(),
                style: usual.map(|usual| Style::of(encoding, usual)).transpose()?,
                content_type: content_type.filter(|name| !name.contains('*')).map(str::to_owned),
                files: body.files(name, &shape),
            })
        };
        let unsendable = |_| Obstacle::new(format!("`{}` is not a media type", body.media_type));
        Ok(Self {
            written_as: body.written_as,
            content_type: HeaderValue::from_str(&body.media_type).map_err(unsendable)?,
            charset: Charset::of(&body.media_type),
            json_twin: body.json_twin.and_then(|name| name.parse().ok()),
            other_files: body.other_files(),
            fallback: body.fixed(),
            required: body.required,
            hidden: Hidden::default(),
            template: body.template.map(BodyTemplate::of).transpose()?,
            fields: fields.into_iter().map(field).collect::<Result<_, _>>()?,
            withheld: Vec::new(),
            query_names: Vec::new(),
        })
    }

    pub(crate) fn new(
        body: &Body<'_>,
        withheld: &[String],
        query: &[Entry],
    ) -> Result<Self, Obstacle> {
        let query_names = query.iter().map(|entry| entry.name.clone()).collect();
        let mut payload = Self { withheld: withheld.to_vec(), query_names, ..Self::outline(body)? };
        if body.written_as < Media::Text {
            payload.hidden = Hidden::of(&body.shape());
        }
        if payload.hidden.stands_alone() || !withheld.is_empty() {
            payload.fallback.get_or_insert_with(|| Map::new().into());
        }
        Ok(payload)
    }

    /// Whether a request can be made without the argument.
    pub(crate) fn has_fallback(&self) -> bool {
        self.fallback.is_some()
    }

    pub(crate) fn explain(&self, arguments: &Arguments) -> Vec<String> {
        let given = self.template.as_ref().zip(arguments.get(BODY));
        given.map(|(template, body)| template.explain(body)).unwrap_or_default()
    }

    pub(crate) fn write(
        &self,
        arguments: &Arguments,
    ) -> Result<Option<(HeaderValue, Bytes)>, ToolError> {
        let given = arguments
            .get(BODY)
            .filter(|body| !body.is_null() || (self.required && self.written_as == Media::Json));
        let mut value = match given.or(self.fallback.as_ref()) {
            Some(value) => Cow::Borrowed(value),
            None if self.required => return Err(expression::missing(BODY)),
            None => return Ok(None),
        };
        if !self.hidden.is_empty() {
            self.hidden.apply(value.to_mut());
        }
        if let Some(template) = &self.template {
            value = Cow::Owned(template.fill(&value)?);
        }
        let bytes = match self.written_as {
            Media::Json => self.charset.text(value.to_string())?,
            Media::Form => self.charset.form(self.form(&value)?)?.into_bytes(),
            Media::Multipart => return self.multipart(&value).map(Some),
            Media::Text => self.charset.text(plain(&value).into_owned())?,
            Media::Binary => {
                let file = file(BODY, &value)?;
                let content_type = file.content_type.map(multipart::media_type).transpose()?;
                let content_type = content_type.unwrap_or_else(|| self.content_type.clone());
                return Ok(Some((content_type, file.bytes.into_owned().into())));
            }
        };
        Ok(Some((self.content_type.clone(), bytes.into())))
    }

    /// A form's fields, the declared ones first and in their order.
    fn pairs<'a>(&'a self, body: &'a Value) -> Result<Vec<Given<'a>>, ToolError> {
        let object =
            body.as_object().ok_or_else(|| invalid(BODY, "must be an object of form fields"))?;
        if object.len() > MAX_FORM_FIELDS {
            return Err(invalid(BODY, &format!("is past the limit of {MAX_FORM_FIELDS} fields")));
        }
        let mut pairs = Vec::with_capacity(object.len());
        for (name, value) in object {
            let position = self.fields.iter().position(|field| field.name == *name);
            let root = name.split('[').next().unwrap_or(name).trim();
            if is_among(&self.withheld, root)
                || (position.is_none() && is_among(&self.query_names, root))
            {
                return Err(invalid(&format!("{BODY}.{name}"), "cannot be set in the body"));
            }
            // Such a name would reach into another field, which a manager may have pinned.
            let is_another = |other: &String| other != name && other.eq_ignore_ascii_case(root);
            if position.is_none() && root != name && object.keys().any(is_another) {
                return Err(bracketed(name));
            }
            pairs.push((position.unwrap_or(usize::MAX), name.as_str(), value));
        }
        pairs.sort_by_key(|(position, ..)| *position);
        Ok(pairs
            .into_iter()
            .map(|(position, name, value)| (name, value, self.fields.get(position)))
            .collect())
    }

    /// Spreads one field, unless that would give it the name of another. `name_bytes` counts the
    /// names of the whole form.
    fn spread(
        &self,
        (name, value, style): (&str, &Value, Style),
        body: &Value,
        name_bytes: &mut usize,
        mut emit: impl FnMut(&str, &Value, Style),
    ) -> Result<(), ToolError> {
        if style.layout == Layout::Deep && has_brackets(value) {
            return Err(bracketed(name));
        }
        *name_bytes += style.name_bytes(name.len(), value);
        check_spread(BODY, *name_bytes)?;
        style.pairs(name, value, &mut |key, value, style| {
            let is_taken = || {
                body.present(key).is_some()
                    || is_among(&self.withheld, key)
                    || is_among(&self.query_names, key)
            };
            if key != name && is_taken() {
                return Err(invalid(
                    &format!("{BODY}.{name}"),
                    &format!("cannot set the field `{key}`"),
                ));
            }
            emit(key, value, style);
            Ok(())
        })
    }

    fn form(&self, body: &Value) -> Result<String, ToolError> {
        let (mut text, mut name_bytes) = (String::new(), 0);
        let mut pairs = Pairs::new(&mut text, "");
        for (name, value, field) in self.pairs(body)? {
            let is_json = field
                .and_then(|f| f.content_type.as_deref())
                .is_some_and(|t| Media::of(t) == Media::Json);
            let is_flat = value.as_array().is_some_and(|items| !items.iter().any(is_structure));
            let style = match field.and_then(|field| field.style) {
                Some(style) if is_flat || style.explode || !value.is_object() => style,
                Some(style) if style != Style::SIMPLE => style,
                _ if is_json => Style::JSON,
                _ if is_flat => Style::FORM,
                _ => Style::DEEP,
            };
            self.spread((name, value, style), body, &mut name_bytes, |name, value, style| {
                pairs.value(name, value, style);
            })?;
        }
        Ok(text)
    }

    fn multipart(&self, body: &Value) -> Result<(HeaderValue, Bytes), ToolError> {
        let pairs = self.pairs(body)?;
        if let Some(json) = &self.json_twin
            && !pairs.iter().any(|(_, value, field)| self.is_files(value, *field))
        {
            return Ok((json.clone(), body.to_string().into()));
        }
        let (mut parts, mut name_bytes) = (Vec::new(), 0);
        for (name, value, field) in pairs {
            let declared = field.and_then(|field| field.content_type.as_deref());
            let items = one_or_many(value);
            if self.is_files(value, field) {
                name_bytes += name.len() * items.len();
                check_spread(BODY, name_bytes)?;
                for item in items {
                    let file = file(&format!("{BODY}.{name}"), item)?;
                    parts.push(Part {
                        name: name.to_owned(),
                        filename: file.filename.or(Some(name)),
                        content_type: file.content_type.or(declared).or(Some(media::BYTES)),
                        ..file
                    });
                }
                continue;
            }
            let is_json = declared.is_some_and(|media_type| Media::of(media_type) == Media::Json);
            let style = match field.and_then(|field| field.style) {
                Some(style) if style != Style::SIMPLE || !items.iter().any(is_structure) => style,
                _ if value.is_object() || (is_json && !value.is_string()) => Style::JSON,
                _ => Style::FORM,
            };
            self.spread((name, value, style), body, &mut name_bytes, |name, value, style| {
                let mut text = String::new();
                style.write(name, value, None, &mut text);
                parts.push(Part {
                    name: name.to_owned(),
                    filename: None,
                    content_type: declared.or((style == Style::JSON).then_some(media::JSON)),
                    bytes: text.into_bytes().into(),
                });
            })?;
        }
        multipart::write(self.content_type.to_str().unwrap_or(media::MULTIPART), &parts)
    }

    fn is_files(&self, value: &Value, field: Option<&Field>) -> bool {
        let is_shaped = |item: &Value| {
            item.get("filename").is_some() && item.get("text").or(item.get("base64")).is_some()
        };
        match field.map_or(self.other_files, |field| field.files) {
            Files::Never => false,
            Files::Perhaps => one_or_many(value).iter().any(is_shaped),
            Files::Always => one_or_many(value).iter().any(Value::is_object),
        }
    }
}

fn is_structure(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// A key such as `a][b` would close its own brackets and open another field's.
fn has_brackets(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_brackets),
        Value::Object(fields) => {
            fields.iter().any(|(key, field)| key.contains(']') || has_brackets(field))
        }
        _ => false,
    }
}

fn bracketed(field: &str) -> ToolError {
    invalid(&format!("{BODY}.{field}"), "has brackets in a name; nest objects instead")
}

/// Reads `{filename, content_type?, text | base64}`.
pub(crate) fn file<'a>(label: &str, value: &'a Value) -> Result<Part<'a>, ToolError> {
    let bytes = match (value["text"].as_str(), value["base64"].as_str()) {
        (Some(text), None) => text.as_bytes().into(),
        (None, Some(encoded)) => {
            // Most encoders write one line, which needs no copy.
            BASE64
                .decode(encoded)
                .or_else(|_| BASE64.decode(String::from_iter(encoded.split_ascii_whitespace())))
                .map_err(|_| invalid(&format!("{label}.base64"), "is not base64"))?
                .into()
        }
        _ => return Err(invalid(label, "is a file, and needs exactly one of `text` and `base64`")),
    };
    let (filename, content_type) = (value.text("filename"), value.text("content_type"));
    Ok(Part { name: String::new(), filename, content_type, bytes })
}

fn invalid(argument: &str, problem: &str) -> ToolError {
    ToolError::invalid_arguments(format!("The argument `{argument}` {problem}."))
}
