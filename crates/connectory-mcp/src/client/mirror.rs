//! Arguments that a tool's schema marks with `x-mcp-header`, to be repeated as `Mcp-Param-*`.

use http::{HeaderName, HeaderValue};
use serde_json::{Map, Value};

use crate::header;

/// The marked arguments of one tool: each header, and the path to its value.
#[derive(Clone, Debug, Default)]
pub struct Mirrored(Vec<(HeaderName, Vec<String>)>);

/// A client must leave out a tool with such a fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MirrorError {
    #[error("the `x-mcp-header` of `{0}` is not a header name")]
    Name(String),
    #[error("the `x-mcp-header` of `{0}` is also another argument's")]
    Repeated(String),
    #[error("`{0}` has an `x-mcp-header`, and is not a string, an integer or a boolean")]
    Type(String),
    #[error("more than {} arguments have an `x-mcp-header`", Mirrored::MAX_HEADERS)]
    TooMany,
}

impl Mirrored {
    const MAX_HEADERS: usize = 64;

    pub fn of(input_schema: &Value) -> Result<Self, MirrorError> {
        let mut mirrored = Self::default();
        mirrored.collect(input_schema, &mut Vec::new())?;
        Ok(mirrored)
    }

    fn collect(&mut self, schema: &Value, path: &mut Vec<String>) -> Result<(), MirrorError> {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            path.push(name.clone());
            if let Some(mark) = property.get("x-mcp-header") {
                let header = mark.as_str().filter(|mark| !mark.is_empty());
                let header = header
                    .and_then(|mark| HeaderName::try_from(format!("mcp-param-{mark}")).ok())
                    .ok_or_else(|| MirrorError::Name(path.join(".")))?;
                if matches!(property["type"].as_str(), Some("object" | "array" | "number" | "null"))
                {
                    return Err(MirrorError::Type(path.join(".")));
                }
                if self.0.iter().any(|(existing, _)| *existing == header) {
                    return Err(MirrorError::Repeated(path.join(".")));
                }
                if self.0.len() == Self::MAX_HEADERS {
                    return Err(MirrorError::TooMany);
                }
                self.0.push((header, path.clone()));
            }
            self.collect(property, path)?;
            path.pop();
        }
        Ok(())
    }

    pub(super) fn headers(
        &self,
        arguments: &Map<String, Value>,
    ) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
        self.0.iter().filter_map(|(name, path)| {
            let (first, rest) = path.split_first()?;
            let value = match rest
                .iter()
                .try_fold(arguments.get(first)?, |at, step| at.get(step))?
            {
                Value::String(text) => header::encode(text),
                value @ (Value::Bool(_) | Value::Number(_)) => header::encode(&value.to_string()),
                Value::Null | Value::Array(_) | Value::Object(_) => return None,
            };
            Some((name.clone(), value))
        })
    }
}
