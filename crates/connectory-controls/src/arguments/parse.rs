//! Reading arguments. A duplicate key is refused, since readers disagree on which one counts.

use std::fmt;

use connectory_toolkit::ToolError;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::shortened;

const MOST_LEVELS: usize = 64;
/// serde_json gives keys that start so a meaning, and would not read them back as keys.
const RESERVED_PREFIX: &str = "$serde_json::private::";
/// serde_json hands over a number that keeps its digits as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// Reads a call's arguments, which are an object. None at all, or `null`, is an empty one.
pub fn parse(raw: Option<&str>) -> Result<Value, ToolError> {
    let mut reader = serde_json::Deserializer::from_str(raw.unwrap_or("null"));
    let read = Strict { level: 1 }.deserialize(&mut reader);
    match read.and_then(|arguments| reader.end().map(|()| arguments)) {
        Ok(arguments @ Value::Object(_)) => Ok(arguments),
        Ok(Value::Null) => Ok(Value::Object(Map::new())),
        Ok(_) => Err(ToolError::invalid_arguments(
            "The arguments must be a JSON object, with one member for each argument.",
        )),
        Err(error) => {
            Err(ToolError::invalid_arguments(format!("The arguments cannot be read: {error}.")))
        }
    }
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
        let items = std::iter::from_fn(|| source.next_element_seed(inner).transpose());
        items.collect::<Result<_, _>>().map(Value::Array)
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
