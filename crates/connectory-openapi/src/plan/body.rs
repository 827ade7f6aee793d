//! An operation's request body in one form: which media type is sent, and how it is written.

use std::borrow::Cow;
use std::collections::HashMap;

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::schema::Shape;
use serde_json::{Map, Value, json};

use crate::definition::operation::Declared;
use crate::definition::reference;
use crate::error::Obstacle;
use crate::plan::media::{self, Media};
use crate::plan::parameter::Parameters;
use crate::plan::patch::{self, Patches};
use crate::power_platform::annotations::Annotated;
use crate::power_platform::hidden;

pub(crate) struct Body<'a> {
    root: &'a Value,
    /// Swagger's body parameter, OpenAPI's `requestBody`, or null for Swagger's form fields.
    pub declared: &'a Value,
    pub required: bool,
    schema: Cow<'a, Value>,
    /// OpenAPI's `encoding`. Swagger's form fields hold their own.
    encoding: Option<&'a Value>,
    pub media_type: String,
    /// How it is written, which the media type alone does not always say.
    pub written_as: Media,
    /// The JSON type that takes the same fields as this multipart form, for a call without a file.
    pub json_twin: Option<&'a str>,
    /// `x-send`, which makes what is sent out of what the schema describes.
    pub template: Option<&'a Value>,
    pub patches: Option<Patches>,
}

/// Whether a field of a multipart form is a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Files {
    Never,
    /// Its type is not declared, so a value that has the shape of a file is one.
    Perhaps,
    Always,
}

impl<'a> Body<'a> {
    /// `content_type` is what a parameter or a policy puts in that header.
    pub(crate) fn of(
        declared: Declared<'a>,
        parameters: &Parameters<'a>,
        content_type: Option<&str>,
    ) -> Result<Option<Self>, Obstacle> {
        if !parameters.form.is_empty() {
            if parameters.body.is_some() {
                return Err(Obstacle::new("it has both a body and form fields"));
            }
            return Ok(Some(Self::of_fields(declared, &parameters.form)));
        }
        let Some(body) = parameters.body.or(declared.operation.present("requestBody")) else {
            return Ok(None);
        };
        let body = reference::resolve(declared.root, body)?;
        let offer = match parameters.body {
            Some(_) => Some((consumed(declared, body), body)),
            None => body.entries("content").min_by_key(|(media_type, _)| rank(media_type)),
        };
        let upload = offer.and_then(|(_, usual)| upload_beside(declared.root, body, usual));
        let json_twin = offer.zip(upload).and_then(|((media_type, usual), (_, upload))| {
            let is_twin = usual.field("schema") == upload.field("schema");
            (is_twin && Media::of(media_type) == Media::Json).then_some(media_type)
        });
        let Some((media_type, content)) = upload.or(offer) else { return Ok(None) };
        let schema = content.present("schema").unwrap_or(if parameters.body.is_some() {
            body
        } else {
            &Value::Null
        });
        reference::resolve(declared.root, schema)?;
        let shape = Shape::of(declared.root, schema);
        let is_empty =
            shape.get("additionalProperties") == false && shape.properties().next().is_none();
        if is_empty && !body.is("required") && shape.alternatives().next().is_none() {
            return Ok(None);
        }
        let (media_type, written_as) = writing(content_type.unwrap_or(media_type).trim(), &shape)?;
        let offered = body.entries("content").map(|(name, _)| name).chain(consumes(declared));
        Ok(Some(Self {
            patches: Patches::of(media_type, &Vec::from_iter(offered))
                .filter(|_| written_as == Media::Json),
            root: declared.root,
            declared: body,
            required: body.is("required"),
            schema: Cow::Borrowed(schema),
            encoding: Some(content.field("encoding")),
            json_twin,
            template: declared.operation.present("x-send"),
            media_type: media_type.to_owned(),
            written_as,
        }))
    }

    fn of_fields(declared: Declared<'a>, fields: &[&'a Value]) -> Self {
        let name = |field: &Value| field.text("name").unwrap_or_default().to_owned();
        let properties: Map<_, _> = fields.iter().map(|f| (name(f), (*f).clone())).collect();
        let required: Vec<_> =
            fields.iter().filter(|f| f.is("required")).map(|f| name(f)).collect();
        let is_required = !required.is_empty();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let first =
            consumes(declared).map(Media::of).find(|m| matches!(m, Media::Form | Media::Multipart));
        let (media_type, written_as) = match first {
            _ if has_files(&Shape::of(declared.root, &schema)) => {
                (media::MULTIPART, Media::Multipart)
            }
            Some(Media::Multipart) => (media::MULTIPART, Media::Multipart),
            _ => (media::FORM, Media::Form),
        };
        Self {
            root: declared.root,
            declared: &Value::Null,
            required: is_required,
            schema: Cow::Owned(schema),
            encoding: None,
            json_twin: None,
            template: None,
            patches: None,
            media_type: media_type.to_owned(),
            written_as,
        }
    }

    pub(crate) fn shape(&self) -> Shape<'_> {
        Shape::of(self.root, &self.schema)
    }

    pub(crate) fn has_fields(&self) -> bool {
        matches!(self.written_as, Media::Form | Media::Multipart)
    }

    /// A form's fields, those of its alternatives included.
    pub(crate) fn fields(&self) -> Vec<(&str, Shape<'_>)> {
        let shape = self.shape();
        shape
            .properties()
            .chain(shape.alternatives().flat_map(|other| other.properties()))
            .collect()
    }

    /// What is declared about the writing of a form's field, or null.
    pub(crate) fn encoding(&self, field: &str) -> &Value {
        &self.encoding.unwrap_or(&self.schema["properties"])[field]
    }

    pub(crate) fn files(&self, name: &str, field: &Shape<'_>) -> Files {
        files(field, self.encoding(name))
    }

    /// For the fields that are not listed.
    pub(crate) fn other_files(&self) -> Files {
        let rest = self.shape().inner("additionalProperties");
        rest.map_or(Files::Perhaps, |rest| files(&rest, &Value::Null))
    }

    pub(crate) fn is_swagger_form(&self) -> bool {
        self.encoding.is_none()
    }

    fn is_internal(&self) -> bool {
        self.declared.says("x-ms-visibility", "internal") || self.shape().is_internal()
    }

    /// The value of a body that is internal as a whole.
    pub(crate) fn fixed(&self) -> Option<Value> {
        self.is_internal().then(|| self.shape().default()).flatten()
    }

    /// Whether an agent has anything to say about it.
    pub(crate) fn is_argument(&self) -> bool {
        let is_concealed = self.is_internal() && (!self.required || self.fixed().is_some());
        !is_concealed && !hidden::supplies_all(&self.shape())
    }
}

/// The multipart offer, where it takes a file and every field of the usual one.
fn upload_beside<'a>(
    root: &'a Value,
    body: &'a Value,
    usual: &'a Value,
) -> Option<(&'a str, &'a Value)> {
    let (media_type, content) = body
        .entries("content")
        .find(|(media_type, _)| Media::of(media_type) == Media::Multipart)?;
    let [form, usual] = [content, usual].map(|offer| Shape::of(root, offer.field("schema")));
    let fields: HashMap<_, _> = form.properties().collect();
    let takes_file = (fields.iter())
        .any(|(name, field)| files(field, &content.field("encoding")[name]) == Files::Always);
    let loses_nothing = !usual.is_a("array")
        && usual.alternatives().count() <= form.alternatives().count()
        && usual.properties().all(|(name, _)| fields.contains_key(name));
    (takes_file && loses_nothing).then_some((media_type, content))
}

fn files(field: &Shape<'_>, encoding: &Value) -> Files {
    let items = field.inner("items");
    let each = items.as_ref().unwrap_or(field);
    let is_untyped = each.types().is_empty() && !each.is_structured() && !each.has("enum");
    // OpenAPI 3.1 marks a file only with the type of its part.
    let part = encoding.text("contentType").and_then(|list| list.split(',').next()).map(Media::of);
    match is_untyped {
        _ if holds_files(field) => Files::Always,
        true if part == Some(Media::Binary) => Files::Always,
        true if part != Some(Media::Json) => Files::Perhaps,
        _ => Files::Never,
    }
}

fn holds_files(field: &Shape<'_>) -> bool {
    let is_file =
        |shape: &Shape<'_>| shape.is_file() || shape.inner("items").is_some_and(|i| i.is_file());
    is_file(field) || field.alternatives().any(|alternative| is_file(&alternative))
}

fn has_files(form: &Shape<'_>) -> bool {
    form.properties().any(|(_, field)| holds_files(&field))
}

fn consumes(declared: Declared<'_>) -> impl Iterator<Item = &str> {
    let has_own = declared.operation.texts("consumes").next().is_some();
    (if has_own { declared.operation } else { declared.root }).texts("consumes")
}

/// The media type for Swagger's body parameter, whose one schema serves every type it consumes.
fn consumed<'a>(declared: Declared<'a>, body: &'a Value) -> &'a str {
    let shape = Shape::of(declared.root, body.present("schema").unwrap_or(body));
    let mut offered = consumes(declared);
    if shape.is_file() {
        offered.find(|name| Media::of(name) >= Media::Text).unwrap_or(media::BYTES)
    } else if shape.is_a("string") {
        offered.next().unwrap_or(media::JSON)
    } else {
        // A file-wide `multipart/form-data` is there for the operations with form fields.
        let is_own = declared.operation.texts("consumes").next().is_some();
        let fitting = offered.filter(|name| is_own || Media::of(name) != Media::Multipart);
        fitting.min_by_key(|name| rank(name)).unwrap_or(media::JSON)
    }
}

fn rank(media_type: &str) -> (Media, bool, usize) {
    let is_special = !media::essence(media_type).eq_ignore_ascii_case(media::JSON);
    (Media::of(media_type), is_special, patch::rank(media_type))
}

fn writing<'a>(media_type: &'a str, shape: &Shape<'_>) -> Result<(&'a str, Media), Obstacle> {
    let name = media::essence(media_type).to_ascii_lowercase();
    let is_range = name.contains('*') || !name.contains('/');
    let or = |exact| if is_range { exact } else { media_type };
    let is_object = matches!(shape.types()[..], [] | ["object"]);
    Ok(match Media::of(&name) {
        Media::Multipart | Media::Form if shape.is_file() => (media::BYTES, Media::Binary),
        _ if shape.is_file() => (or(media::BYTES), Media::Binary),
        Media::Json => (or(media::JSON), Media::Json),
        Media::Form if is_object && !has_files(shape) => (media_type, Media::Form),
        Media::Form | Media::Multipart if is_object => (media::MULTIPART, Media::Multipart),
        Media::Form if shape.is_a("string") => (media_type, Media::Text),
        Media::Form => return Err(Obstacle::new("its form is not an object of fields")),
        // As Google takes an upload: the parts of a form, told apart by their order.
        _ if name == media::RELATED && has_files(shape) => (media::RELATED, Media::Multipart),
        _ if name.starts_with("multipart/") => {
            return Err(Obstacle::new(format!("its `{name}` body is not a set of form fields")));
        }
        // A model writes XML, YAML or CSV itself.
        Media::Text if !shape.is_structured() || name != "text/plain" => {
            (or("text/plain"), Media::Text)
        }
        _ if shape.is_structured() => (or(media::JSON), Media::Json),
        _ if is_range && shape.is_a("string") => ("text/plain", Media::Text),
        _ => (or(media::BYTES), Media::Binary),
    })
}
