//! Which kinds of value a place takes.

use serde_json::Value;

use super::{Place, one_or_many};

/// A set of JSON Schema's types, in which a number is an integer or a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const INTEGER: Self = Self(2);
    pub(crate) const FRACTION: Self = Self(4);
    pub(crate) const STRING: Self = Self(8);
    pub(crate) const ARRAY: Self = Self(16);
    pub(crate) const OBJECT: Self = Self(32);
    const BOOLEAN: Self = Self(64);
    const ALL: Self = Self(u8::MAX);

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// What `schema` allows by its own keywords. `None` if it leaves that to other schemas.
    fn stated(schema: &Value) -> Option<Self> {
        let union =
            |all: &[Value], of: fn(&Value) -> Self| all.iter().fold(0, |sum, it| sum | of(it).0);
        let named = schema.get("type").map(|names| union(one_or_many(Some(names)), Self::named));
        let listed = schema["enum"].as_array().map(|all| union(all, Self::of));
        let fixed = schema.get("const").map(|value| Self::of(value).0);
        let defers = ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|it| schema.get(it).is_some());
        let own = [named, listed, fixed].into_iter().flatten().reduce(|a, b| a & b);
        own.map(Self).or((!defers).then_some(Self::ALL))
    }

    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self(Self::INTEGER.0 | Self::FRACTION.0),
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::ALL,
        }
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => Self::FRACTION,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }
}

impl Place<'_> {
    /// Every type that some form allows. In doubt, a type is allowed.
    pub(crate) fn types(&self) -> Types {
        let (mut certain, mut of_forms) = (Types::ALL.0, None);
        for declaration in &self.0 {
            match Types::stated(declaration.schema) {
                Some(stated) if declaration.is_alternative => {
                    *of_forms.get_or_insert(0) |= stated.0;
                }
                Some(stated) => certain &= stated.0,
                None => {}
            }
        }
        Types(certain & of_forms.unwrap_or(Types::ALL.0))
    }
}
