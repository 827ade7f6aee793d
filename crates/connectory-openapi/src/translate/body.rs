//! `x-send`: the body that a service wants, as a template over the argument `body`.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use connectory_toolkit::{ToolError, unknown};
use serde_json::{Map, Value};

use super::{email, markdown};
use crate::call::payload::file;
use crate::error::Obstacle;
use crate::plan::parameter::BODY;

const EACH: &str = "$each";
const MERGE: &str = "$merge";

type Conversion = fn(&str, &Value) -> Result<Value, ToolError>;

const CONVERSIONS: [(&str, Conversion); 5] = [
    ("adf", |label, value| markdown::to_adf(label, text(label, value)?)),
    ("base64", base64),
    ("email", |label, value| email::compose(label, value).map(Value::from)),
    ("html", |label, value| Ok(markdown::to_html(text(label, value)?).into())),
    ("json", |_, value| Ok(value.to_string().into())),
];

const ENCODINGS: [&str; 2] = ["base64", "email"];

#[derive(Clone, Debug)]
pub(crate) struct BodyTemplate {
    root: Node,
    /// The body's fields that have a place of their own, and so are not part of `$rest`.
    placed: Vec<String>,
    /// Whether a person cannot read all of what is sent.
    is_encoded: bool,
}

#[derive(Clone, Debug)]
enum Node {
    Constant(Value),
    Hole { source: Source, conversions: Vec<&'static str> },
    List(Vec<Node>),
    Object { fields: Vec<(String, Node)>, merged: Vec<Node> },
    Each { source: Source, item: Box<Node> },
}

#[derive(Clone, Debug)]
enum Source {
    /// `$`: the body, or within `$each` the item.
    Whole,
    Field(String),
    Rest,
}

impl BodyTemplate {
    pub(crate) fn of(template: &Value) -> Result<Self, Obstacle> {
        let root = Node::of(template)?;
        let mut placed = Vec::new();
        root.collect_fields(&mut placed);
        Ok(Self { is_encoded: root.is_encoded(), root, placed })
    }

    pub(crate) fn fill(&self, body: &Value) -> Result<Value, ToolError> {
        Ok(self.value(&self.root, BODY, body)?.unwrap_or_else(|| Map::new().into()))
    }

    /// For an approver, who would otherwise be asked about base64.
    pub(crate) fn explain(&self, body: &Value) -> Vec<String> {
        let fields = body.as_object().into_iter().flatten().filter(|_| self.is_encoded);
        fields
            .map(|(name, value)| format!("Before encoding, {name} is {}", readable(value)))
            .collect()
    }

    /// `None` where the call gave nothing for any of the node's holes.
    fn value(&self, node: &Node, label: &str, given: &Value) -> Result<Option<Value>, ToolError> {
        Ok(match node {
            Node::Constant(value) => Some(value.clone()),
            Node::Hole { source, conversions } => {
                let (label, value) = self.read(source, label, given);
                value.map(|value| convert(conversions, &label, value)).transpose()?
            }
            Node::List(items) => {
                let (mut list, mut is_given) = (Vec::new(), false);
                for item in items {
                    let value = self.value(item, label, given)?;
                    is_given |= value.is_some() && !item.is_constant();
                    list.extend(value);
                }
                is_given.then(|| list.into())
            }
            Node::Object { fields, merged } => self.object(fields, merged, label, given)?,
            Node::Each { source, item } => {
                let (label, value) = self.read(source, label, given);
                let each = |one: &Value| Ok(self.value(item, &label, one)?.unwrap_or_default());
                match value {
                    Some(Value::Array(all)) => {
                        Some(all.iter().map(each).collect::<Result<_, _>>()?)
                    }
                    Some(Value::Object(all)) => {
                        let named = all.iter().map(|(name, one)| Ok((name.clone(), each(one)?)));
                        Some(named.collect::<Result<Value, ToolError>>()?)
                    }
                    other => other,
                }
            }
        })
    }

    fn object(
        &self,
        fields: &[(String, Node)],
        merged: &[Node],
        label: &str,
        given: &Value,
    ) -> Result<Option<Value>, ToolError> {
        let (mut object, mut is_given) = (Map::new(), false);
        for (name, field) in fields {
            let value = self.value(field, label, given)?;
            is_given |= value.is_some() && !field.is_constant();
            object.extend(value.map(|value| (name.clone(), value)));
        }
        let mut taken: HashSet<_> =
            fields.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        for node in merged {
            let Some(Value::Object(more)) = self.value(node, label, given)? else { continue };
            for (name, value) in more {
                // A free-form field could otherwise get past a pin on the field that has the place.
                if !taken.insert(name.to_ascii_lowercase()) {
                    let message = format!(
                        "The argument `{label}` sets `{name}`, which another of its fields is for."
                    );
                    return Err(ToolError::invalid_arguments(message));
                }
                is_given = true;
                object.insert(name, value);
            }
        }
        Ok(is_given.then(|| object.into()))
    }

    fn read(&self, source: &Source, label: &str, given: &Value) -> (String, Option<Value>) {
        match source {
            Source::Whole => (label.to_owned(), Some(given.clone())),
            Source::Field(name) => (format!("{label}.{name}"), given.get(name).cloned()),
            Source::Rest => {
                let all = given.as_object().into_iter().flatten();
                let rest = all.filter(|(name, _)| !self.placed.contains(name));
                (label.to_owned(), Some(rest.map(|(name, value)| (name, value.clone())).collect()))
            }
        }
    }
}

impl Node {
    fn of(template: &Value) -> Result<Self, Obstacle> {
        let all = |items: &[Value]| items.iter().map(Self::of).collect::<Result<Vec<_>, _>>();
        let node = match template {
            Value::String(hole) if hole.starts_with('$') => {
                let mut words = hole.split('|').map(str::trim);
                let source = Source::of(words.next().unwrap_or_default());
                Self::Hole { source, conversions: words.map(known).collect::<Result<_, _>>()? }
            }
            Value::Array(items) => Self::List(all(items)?),
            Value::Object(entries) => {
                let own =
                    entries.iter().filter(|(name, _)| ![EACH, MERGE].contains(&name.as_str()));
                let fields = own.map(|(name, field)| Ok((name.clone(), Self::of(field)?)));
                let merged = match entries.get(MERGE) {
                    Some(Value::Array(items)) => all(items)?,
                    one => one.map(Self::of).into_iter().collect::<Result<_, _>>()?,
                };
                let object = Self::Object { fields: fields.collect::<Result<_, _>>()?, merged };
                match entries.get(EACH).and_then(Value::as_str) {
                    Some(source) => Self::Each { source: Source::of(source), item: object.into() },
                    None => object,
                }
            }
            scalar => Self::Constant(scalar.clone()),
        };
        let is_constant = match &node {
            Self::List(items) => items.iter().all(Self::is_constant),
            Self::Object { fields, merged } => {
                merged.is_empty() && fields.iter().all(|(_, field)| field.is_constant())
            }
            _ => false,
        };
        Ok(if is_constant { Self::Constant(template.clone()) } else { node })
    }

    fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(_))
    }

    fn is_encoded(&self) -> bool {
        match self {
            Self::Constant(_) => false,
            Self::Hole { conversions, .. } => conversions.iter().any(|it| ENCODINGS.contains(it)),
            Self::Each { item, .. } => item.is_encoded(),
            Self::List(items) => items.iter().any(Self::is_encoded),
            Self::Object { fields, merged } => {
                fields.iter().map(|(_, field)| field).chain(merged).any(Self::is_encoded)
            }
        }
    }

    fn collect_fields(&self, names: &mut Vec<String>) {
        match self {
            Self::Hole { source, .. } | Self::Each { source, .. } => {
                if let Source::Field(name) = source {
                    names.push(name.clone());
                }
            }
            Self::List(items) => items.iter().for_each(|item| item.collect_fields(names)),
            Self::Object { fields, merged } => {
                let inner = fields.iter().map(|(_, field)| field).chain(merged);
                inner.for_each(|node| node.collect_fields(names));
            }
            Self::Constant(_) => {}
        }
    }
}

impl Source {
    fn of(hole: &str) -> Self {
        match hole.trim_start_matches('$') {
            "" => Self::Whole,
            "rest" => Self::Rest,
            name => Self::Field(name.to_owned()),
        }
    }
}

fn known(name: &str) -> Result<&'static str, Obstacle> {
    let names = CONVERSIONS.map(|(name, _)| name);
    let problem =
        || format!("its `x-send` is not understood. {}", unknown("conversion", name, names));
    names.into_iter().find(|known| *known == name).ok_or_else(|| Obstacle::new(problem()))
}

/// Null clears a field, whatever form its value would take.
fn convert(names: &[&str], label: &str, value: Value) -> Result<Value, ToolError> {
    let mut steps = names.iter().filter_map(|name| CONVERSIONS.iter().find(|c| c.0 == *name));
    steps.try_fold(value, |value, (_, step)| match value {
        Value::Null => Ok(value),
        _ => step(label, &value),
    })
}

fn text<'a>(label: &str, value: &'a Value) -> Result<&'a str, ToolError> {
    let refusal = || ToolError::invalid_arguments(format!("The argument `{label}` must be text."));
    value.as_str().ok_or_else(refusal)
}

/// Of text, or of a file.
fn base64(label: &str, value: &Value) -> Result<Value, ToolError> {
    Ok(match value {
        Value::String(text) => BASE64_STANDARD.encode(text).into(),
        _ => BASE64_STANDARD.encode(file(label, value)?.bytes).into(),
    })
}

/// With the size of each binary file in place of its content.
fn readable(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(readable).collect(),
        Value::Object(fields) => {
            let field = |(name, field): (&String, &Value)| match field.as_str() {
                Some(encoded) if name == "base64" => {
                    ("bytes".to_owned(), (encoded.trim_end_matches('=').len() * 3 / 4).into())
                }
                _ => (name.clone(), readable(field)),
            };
            fields.iter().map(field).collect()
        }
        _ => value.clone(),
    }
}
