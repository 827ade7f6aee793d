//! Reading arguments. A duplicate key is refused, since readers disagree on which one counts.

use std::fmt;

use connectory_json::{Token, Tokens, opens_container};
use connectory_toolkit::ToolError;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use crate::quote::shortened;

const MOST_LEVELS: usize = 64;
/// A value takes some eighty bytes in memory, though it may take two in the request, and an object
/// takes twice that. With this many, the largest request stays under ten times its size.
pub const MOST_VALUES: usize = 420_000;
/// serde_json gives keys that start so a meaning, and would not read them back as keys.
const RESERVED_PREFIX: &str = "$serde_json::private::";
/// serde_json hands over a number that keeps its digits as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// Reads a call's arguments, which are an object. None at all, or `null`, is an empty one.
pub fn parse(raw: Option<&str>) -> Result<Value, ToolError> {
    let arguments = match read(raw.unwrap_or("null"), 1, MOST_VALUES)? {
        Value::String(text) if opens_container(&text) => read(&text, 1, MOST_VALUES)?,
        arguments => arguments,
    };
    match arguments {
        Value::Object(_) => Ok(arguments),
        Value::Null => Ok(Value::Object(Map::new())),
        _ => Err(ToolError::invalid_arguments(
            "The arguments must be a JSON object, with one member for each argument.",
        )),
    }
}

/// Reads a value that stands at `level`, and may have `allowance` values and keys.
pub(super) fn read(json: &str, level: usize, allowance: usize) -> Result<Value, ToolError> {
    if json.len() > allowance && count_values(json) > allowance {
        return Err(ToolError::invalid_arguments(format!(
            "The arguments are over the limit of {MOST_VALUES} values and keys, in which an \
             object counts as two. Send them in several calls."
        )));
    }
    let mut reader = serde_json::Deserializer::from_str(json);
    let value = Strict { level }.deserialize(&mut reader);
    value.and_then(|value| reader.end().map(|()| value)).map_err(|error| {
        ToolError::invalid_arguments(format!("The arguments cannot be read: {error}."))
    })
}

/// Stops counting past the limit.
pub(crate) fn count_values(json: &str) -> usize {
    let mut tokens = Tokens::new(json);
    let tokens = std::iter::from_fn(|| tokens.read().ok().filter(|token| *token != Token::End));
    let weight = |token| match token {
        Token::Close => 0,
        Token::Open(b'}') => 2,
        _ => 1,
    };
    tokens.map(weight).filter(|weight| *weight > 0).take(MOST_VALUES + 1).sum()
}

#[derive(Clone, Copy)]
struct Strict {
    level: usize,
}

impl Strict {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        if self.level > MOST_LEVELS {
            return Err(E::custom(format!("they nest deeper than {MOST_LEVELS} levels")));
        }
        Ok(Self { level: self.level + 1 })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(inner)? {
            // Room for the usual four would make a nest of arrays four times as large.
            items.reserve_exact(usize::from(items.len() < 2));
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let refuse = |key: &str, fault: &str| {
            de::Error::custom(format!("the key `{}` {fault}", shortened(key)))
        };
        let mut members = Map::new();
        while let Some(key) = source.next_key::<String>()? {
            if key == NUMBER_KEY && members.is_empty() {
                let digits = source.next_value::<String>()?;
                return digits.parse().map(Value::Number).map_err(de::Error::custom);
            }
            if key.starts_with(RESERVED_PREFIX) {
                return Err(refuse(&key, "is reserved"));
            }
            if members.is_empty() {
                members = Map::with_capacity(1);
            }
            match members.entry(key) {
                Entry::Vacant(slot) => slot.insert(source.next_value_seed(self.inner()?)?),
                Entry::Occupied(slot) => {
                    return Err(refuse(slot.key(), "is a duplicate; send each key once"));
                }
            };
        }
        Ok(Value::Object(members))
    }
}
