//! What fills one place in a request: constants, arguments and secrets, combined by policies.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use connectory_toolkit::lenient::plain;
use connectory_toolkit::{Arguments, Credential, ErrorCode, MASK, ToolError};
use serde_json::{Map, Value};

use crate::call::style::Style;

/// At a call, an expression has a text or is absent.
#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Text(String),
    Slot(Arc<Slot>),
    Secret(Secret),
    Basic {
        user: Secret,
        password: Secret,
    },
    /// Absent if any part is.
    Join(Vec<Expression>),
    /// The first, or else the second.
    Or(Box<[Expression; 2]>),
}

/// A declared parameter.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub name: String,
    /// `None` for an internal parameter, which always has its default.
    pub argument: Option<String>,
    pub required: bool,
    /// What is sent when there is no argument.
    pub default: Option<Value>,
    pub style: Style,
    /// From an argument's text to the value that is sent. Null leaves the parameter out.
    pub value_map: Map<String, Value>,
    /// The segments of a path that it may span, as in `projects/*`. Otherwise it is one.
    pub segments: Option<String>,
    pub encoded_twice: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Secret {
    pub name: String,
    pub required: bool,
    /// A connector's only secret may also be given as `api_key`.
    pub alone: bool,
    pub prefix: String,
}

/// What one call brings.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub arguments: &'a Arguments,
    pub credential: &'a Credential,
}

impl Expression {
    pub(crate) fn or(self, other: Self) -> Self {
        Self::Or(Box::new([self, other]))
    }

    /// Itself, with each part of each part.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Join(parts) => parts.iter().flat_map(Self::leaves).collect(),
            Self::Or(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Slot(slot) => slot.argument.as_deref(),
            _ => None,
        })
    }

    pub(crate) fn is_secret(&self) -> bool {
        match self {
            Self::Join(parts) => parts.iter().any(Self::is_secret),
            Self::Or(parts) => parts.iter().any(Self::is_secret),
            leaf => matches!(leaf, Self::Secret(_) | Self::Basic { .. }),
        }
    }

    /// Its text, if that is the same at every call.
    pub(crate) fn constant(&self) -> Option<String> {
        if self.is_secret() || self.arguments().next().is_some() {
            return None;
        }
        let call = Call { arguments: &Arguments::new(), credential: &Credential::default() };
        self.text(call).ok()?.map(Cow::into_owned)
    }

    /// The branch of an `Or` that this call takes.
    pub(crate) fn taken(&self, call: Call<'_>) -> Result<&Self, ToolError> {
        let Self::Or(branches) = self else { return Ok(self) };
        let [first, second] = &**branches;
        if first.text(call)?.is_some() { first.taken(call) } else { second.taken(call) }
    }

    pub(crate) fn text<'a>(&'a self, call: Call<'a>) -> Result<Option<Cow<'a, str>>, ToolError> {
        Ok(match self {
            Self::Text(text) => Some(text.into()),
            Self::Slot(slot) => slot.value(call.arguments)?.map(|value| {
                let mut text = String::new();
                slot.style.write(&slot.name, value, None, &mut text);
                text.into()
            }),
            Self::Secret(secret) => secret.text(call.credential)?,
            Self::Basic { .. } if call.credential.is_masked() => {
                Some(format!("Basic {MASK}").into())
            }
            Self::Basic { user, password } => {
                let user = user.value(call.credential)?.unwrap_or_default();
                let password = password.value(call.credential)?;
                let pair = format!("{user}:{}", password.unwrap_or_default());
                Some(format!("Basic {}", BASE64_STANDARD.encode(pair)).into())
            }
            Self::Join(parts) => {
                let parts = parts.iter().map(|part| part.text(call));
                parts.collect::<Result<Option<String>, _>>()?.map(Cow::Owned)
            }
            Self::Or(_) => self.taken(call)?.text(call)?,
        })
    }
}

impl Slot {
    /// How errors name it.
    pub(crate) fn label(&self) -> &str {
        self.argument.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn value<'a>(
        &'a self,
        arguments: &'a Arguments,
    ) -> Result<Option<&'a Value>, ToolError> {
        let given = self.argument.as_ref().and_then(|name| arguments.get(name));
        match given.filter(|value| !value.is_null()).or(self.default.as_ref()) {
            Some(value) if self.value_map.is_empty() => Ok(Some(value)),
            Some(value) => {
                let mapped = self.value_map.get(&*plain(value)).unwrap_or(value);
                Ok(Some(mapped).filter(|mapped| !mapped.is_null()))
            }
            None if self.required => Err(missing(self.label())),
            None => Ok(None),
        }
    }
}

impl Secret {
    pub(crate) fn required(name: &str) -> Self {
        Self { name: name.to_owned(), required: true, alone: false, prefix: String::new() }
    }

    fn value<'a>(&self, credential: &'a Credential) -> Result<Option<&'a str>, ToolError> {
        let alias = || credential.expose(Credential::API_KEY).filter(|_| self.alone);
        match credential.expose(&self.name).or_else(alias) {
            None if self.required => Err(self.lacking()),
            value => Ok(value),
        }
    }

    fn text<'a>(&self, credential: &'a Credential) -> Result<Option<Cow<'a, str>>, ToolError> {
        Ok(match self.value(credential)?.map(str::trim).filter(|value| !value.is_empty()) {
            None if self.required => return Err(self.lacking()),
            // People paste a key with its prefix, too.
            Some(value) if !value.starts_with(&self.prefix) => {
                Some([&self.prefix, value].concat().into())
            }
            value => value.map(Cow::Borrowed),
        })
    }

    fn lacking(&self) -> ToolError {
        let message = format!(
            "Nothing was sent: this connection's credential has no `{}`. Whoever supplied it must \
             supply it again, in full.",
            self.name
        );
        ToolError::new(ErrorCode::Unauthorized, message)
    }
}

pub(crate) fn missing(argument: &str) -> ToolError {
    ToolError::invalid_arguments(format!("The argument `{argument}` needs a value."))
}
