//! A schema's verdict, as a few sentences from which an agent can mend its call.

use connectory_toolkit::{nearest, unknown};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use crate::quote::{listed, shortened};

const MOST_SENTENCES: usize = 5;
/// Each name that is compared for a suggestion costs time.
const MOST_COMPARED: usize = 1000;

pub(super) fn explain(errors: &[ValidationError<'_>], schema: &Value, arguments: &Value) -> String {
    let mut explanation = Explanation { schema, arguments, sentences: Vec::new() };
    explanation.add_all(errors);
    let mut sentences = explanation.sentences;
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("There are more errors.".to_owned());
    }
    sentences.join(" ")
}

struct Explanation<'a> {
    schema: &'a Value,
    arguments: &'a Value,
    sentences: Vec<String>,
}

impl<'a> Explanation<'a> {
    fn add_all(&mut self, errors: &[ValidationError<'_>]) {
        for error in errors {
            if self.sentences.len() <= MOST_SENTENCES {
                self.add(error);
            }
        }
    }

    fn add(&mut self, error: &ValidationError<'_>) {
        let sentence = match error.kind() {
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                for name in unexpected.iter().take(MOST_SENTENCES + 1) {
                    self.sentences.push(self.unknown_name(error, name));
                }
                return;
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                return self.add_all(closest_branch(error, context));
            }
            Kind::Required { property } => self.missing(error, property.as_str().unwrap_or("")),
            Kind::Enum { options } => {
                let options = options.as_array().map_or(&[][..], Vec::as_slice);
                let names = options.iter().filter_map(Value::as_str).take(MOST_COMPARED);
                let meant = error.instance().as_str().and_then(|sent| nearest(sent, names));
                let advice = meant.map(|name| format!(" Did you mean \"{}\"?", shortened(name)));
                let (subject, options) = (subject(error), listed(options));
                format!("{subject} must be one of {options}.{}", advice.unwrap_or_default())
            }
            Kind::FalseSchema => match self.first_member_of_closed_object(error) {
                Some(name) => self.unknown_name(error, name),
                None => format!("{} is not accepted. Leave it out.", subject(error)),
            },
            Kind::Type { .. } => {
                let (fault, sent) = (error.masked_with(subject(error)), error.instance());
                format!("{}: got {}.", shortened(fault), kind_of(sent))
            }
            Kind::Not { schema } if schema.get("not").is_some() => {
                format!("{} fits none of the forms in its schema.", subject(error))
            }
            Kind::Constant { expected_value } => {
                format!("{} must be {}.", subject(error), shortened(expected_value))
            }
            _ => format!("{}.", shortened(error.masked_with(subject(error)))),
        };
        if !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
        }
    }

    /// An object that may have no members at all is reported as a whole.
    fn first_member_of_closed_object(&self, error: &ValidationError<'_>) -> Option<&'a str> {
        error.schema_path().as_str().strip_suffix("/additionalProperties")?;
        self.sent_names(error).next()
    }

    fn unknown_name(&self, error: &ValidationError<'_>, name: &str) -> String {
        let (place, declared) = (place(error), self.declared_names(error));
        let what =
            if place.is_empty() { "argument".to_owned() } else { format!("`{place}` field") };
        let sentence = unknown(&what, name, &declared);
        if sentence.ends_with('?') || declared.is_empty() {
            return sentence;
        }
        format!("{sentence} The known ones are: {}.", listed(declared))
    }

    fn missing(&self, error: &ValidationError<'_>, name: &str) -> String {
        let path = shortened(format!("{}.{name}", place(error)).trim_start_matches('.'));
        let declared = self.declared_names(error);
        let strays = self.sent_names(error).filter(|sent| !declared.contains(sent));
        match nearest(name, strays.take(MOST_COMPARED)) {
            Some(sent) => format!("`{path}` is required. Is `{}` meant for it?", shortened(sent)),
            None => format!("`{path}` is required."),
        }
    }

    fn declared_names(&self, error: &ValidationError<'_>) -> Vec<&'a str> {
        let parent = error.schema_path().as_str().rsplit_once('/').unwrap_or_default().0;
        names(self.schema.pointer(&format!("{parent}/properties"))).collect()
    }

    fn sent_names(&self, error: &ValidationError<'_>) -> impl Iterator<Item = &'a str> + use<'a> {
        names(self.arguments.pointer(error.instance_path().as_str()))
    }
}

fn names(object: Option<&Value>) -> impl Iterator<Item = &str> {
    object.and_then(Value::as_object).into_iter().flatten().map(|(name, _)| name.as_str())
}

/// The alternative that the agent most likely meant: of the right type and kind, with few errors.
fn closest_branch<'a>(
    error: &ValidationError<'_>,
    branches: &'a [Vec<ValidationError<'static>>],
) -> &'a [ValidationError<'static>] {
    let closest = branches.iter().min_by_key(|errors| {
        let is_other_type = errors.iter().any(|inner| {
            matches!(inner.kind(), Kind::Type { .. })
                && inner.instance_path() == error.instance_path()
        });
        let is_other_kind =
            errors.iter().any(|inner| matches!(inner.kind(), Kind::Constant { .. }));
        (is_other_type, is_other_kind, errors.len())
    });
    closest.map_or(&[], Vec::as_slice)
}

fn place(error: &ValidationError<'_>) -> String {
    let segments: Vec<_> = error.instance_path().segments().map(shortened).collect();
    shortened(segments.join("."))
}

fn subject(error: &ValidationError<'_>) -> String {
    let place = place(error);
    if place.is_empty() { "The object of arguments".to_owned() } else { format!("`{place}`") }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}
