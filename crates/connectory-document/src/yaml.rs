//! YAML as JSON values. The library reads a decimal as a float, so its digits come from the text.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Budget, DuplicateKeyPolicy, Error, NonFiniteFloatPolicy, Options, Spanned};

use crate::{Fault, MAX_BYTES, MAX_DEPTH, MAX_VALUES, Repeats};

pub(crate) fn parse(text: &str, repeats: Repeats, most_aliased: usize) -> Result<Value, Fault> {
    let parsed = serde_saphyr::from_str_with_options(text, options(repeats, most_aliased));
    parsed.map(|node| value(node, text)).map_err(|error| {
        let position = error.location().map(|place| (place.line(), place.column()));
        // Text that was copied from a web page has these, and they cannot be seen.
        let hint = text
            .lines()
            .position(|line| {
                line.trim_start_matches(' ').starts_with('\u{a0}') || line.contains(":\u{a0}")
            })
            .map(|index| format!("; line {} has a no-break space", index + 1));
        Fault { position, problem: problem(&error, most_aliased) + &hint.unwrap_or_default() }
    })
}

fn problem(error: &Error, most_aliased: usize) -> String {
    let message = error.to_string();
    match error {
        Error::AliasError { error, .. } => problem(error, most_aliased),
        Error::DuplicateMappingKey { key, .. } => {
            Fault::repeated(key.as_deref().unwrap_or_default()).problem
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => Fault::too_deep().problem,
        _ if message.contains("recursion limit") => Fault::too_deep().problem,
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => format!(
            "it is past the limit of {MAX_VALUES} values, of which aliases may repeat {most_aliased}"
        ),
        _ => message.split(" at line ").next().unwrap_or_default().to_owned(),
    }
}

fn options(repeats: Repeats, most_aliased: usize) -> Options {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_VALUES;
    budget.max_events = 2 * MAX_VALUES;
    budget.max_total_scalar_bytes = MAX_BYTES;
    budget.max_aliases = most_aliased;
    budget.max_merge_keys = most_aliased;
    // One anchor used by every operation is ordinary.
    budget.enforce_alias_anchor_ratio = false;

    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = most_aliased;
    options.duplicate_keys = match repeats {
        Repeats::LastWins => DuplicateKeyPolicy::LastWins,
        Repeats::Refused => DuplicateKeyPolicy::Error,
    };
    // As YAML 1.2 and JSON have it: `NO`, `007` and `1_000` are text.
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.allow_numeric_underscores = false;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.with_snippet = false;
    options
}

enum Node {
    Exact(Value),
    Float(f64),
    List(Vec<Spanned<Node>>),
    Map(Vec<(String, Spanned<Node>)>),
}

fn value(node: Spanned<Node>, text: &str) -> Value {
    match node.value {
        Node::Exact(value) => value,
        Node::Float(float) => digits(&node, text)
            .filter(|number| number.as_f64() == Some(float))
            .map_or_else(|| float.into(), Value::Number),
        Node::List(items) => items.into_iter().map(|item| value(item, text)).collect(),
        Node::Map(fields) => {
            fields.into_iter().map(|(key, field)| (key, value(field, text))).collect()
        }
    }
}

fn digits(node: &Spanned<Node>, text: &str) -> Option<Number> {
    let span = node.defined.span();
    let start = usize::try_from(span.byte_offset()?).ok()?;
    let length = usize::try_from(span.byte_len()?).ok()?;
    text.get(start..start + length)?.parse().ok()
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Exact(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Exact(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Exact(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Map)
    }
}
