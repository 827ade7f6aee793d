//! Resource ids, parsed before use.
//!
//! An id becomes the path of a request that carries a token, so whatever a URL library or a
//! server might reinterpret is refused rather than encoded.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

const LONGEST_ID: usize = 2048;
const LONGEST_GROUP: usize = 90;
const LONGEST_NAME: usize = 260;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    #[error("an id has at most {LONGEST_ID} bytes")]
    TooLong,
    #[error(
        "an id starts with `/subscriptions/{{GUID}}`; URLs, bare names, and tenant or \
         management-group scopes are not accepted"
    )]
    Scope,
    #[error("{0:?} is not a subscription's GUID")]
    Subscription(String),
    #[error(
        "{0:?} is not a resource group's name, which has 1 to {LONGEST_GROUP} letters, digits or \
         `-_().`, and no final dot"
    )]
    Group(String),
    #[error("the id has an empty segment, from a doubled or final `/`")]
    EmptySegment,
    #[error("expected `providers/{{namespace}}/{{type}}/{{name}}` at {0:?}")]
    Shape(String),
    #[error("{0:?} is not the name of a provider or a resource type")]
    Type(String),
    #[error(
        "{0:?} is not a resource's name, which has at most {LONGEST_NAME} characters, is not \
         just dots, and holds no control character and none of `? # % \\ < > & :`"
    )]
    Name(String),
}

/// A subscription, a resource group, or a resource within a subscription.
#[derive(Clone, Debug)]
pub struct ResourceId {
    text: String,
    subscription: String,
    group: Option<String>,
    /// One for each `providers` part: an extension resource has several.
    types: Vec<ResourceType>,
}

/// A type such as `Microsoft.Web/sites/slots`.
#[derive(Clone, Debug)]
pub(crate) struct ResourceType {
    pub(crate) namespace: String,
    /// `sites/slots`
    pub(crate) chain: String,
}

impl ResourceId {
    /// The id of a subscription, or of a group in it.
    pub(crate) fn scope(subscription: &str, group: Option<&str>) -> Result<Self, IdError> {
        let subscription = checked_subscription(subscription)?;
        let group = group.map(checked_group).transpose()?;
        let mut text = format!("/subscriptions/{subscription}");
        if let Some(group) = &group {
            text = format!("{text}/resourceGroups/{group}");
        }
        Ok(Self { text, subscription, group, types: Vec::new() })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn subscription(&self) -> &str {
        &self.subscription
    }

    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The last segment.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    /// Every type from the outermost resource inwards, such as `Microsoft.Web/sites/slots` or
    /// `Microsoft.Web/sites/providers/Microsoft.Insights/diagnosticSettings`.
    pub fn type_chain(&self) -> String {
        match (self.types.as_slice(), &self.group) {
            ([], None) => "Microsoft.Resources/subscriptions".to_owned(),
            ([], Some(_)) => "Microsoft.Resources/subscriptions/resourceGroups".to_owned(),
            (types, _) => {
                types.iter().map(ToString::to_string).collect::<Vec<_>>().join("/providers/")
            }
        }
    }

    pub(crate) fn is_a(&self, type_chain: &str) -> bool {
        self.type_chain().eq_ignore_ascii_case(type_chain)
    }

    /// The type whose provider serves this id. Subscriptions and groups have none.
    pub(crate) fn served_as(&self) -> Option<&ResourceType> {
        self.types.last()
    }

    /// The id as a URL's path.
    pub(crate) fn path(&self) -> String {
        self.text.split('/').skip(1).map(|segment| format!("/{}", encoded(segment))).collect()
    }
}

impl FromStr for ResourceId {
    type Err = IdError;

    /// Goes by position, since a resource may itself be named `providers`.
    fn from_str(text: &str) -> Result<Self, IdError> {
        if text.len() > LONGEST_ID {
            return Err(IdError::TooLong);
        }
        let is = |segment: &str, keyword| segment.eq_ignore_ascii_case(keyword);
        let segments: Vec<&str> = text.split('/').collect();
        let (subscription, rest) = match segments.as_slice() {
            ["", key, subscription, rest @ ..] if is(key, "subscriptions") => (subscription, rest),
            _ => return Err(IdError::Scope),
        };
        if rest.contains(&"") {
            return Err(IdError::EmptySegment);
        }
        let (group, mut rest) = match rest {
            [key, group, rest @ ..] if is(key, "resourceGroups") => (Some(*group), rest),
            _ => (None, rest),
        };
        let mut id = Self { text: text.to_owned(), ..Self::scope(subscription, group)? };
        while !rest.is_empty() {
            rest = match (rest, id.types.last_mut()) {
                ([key, namespace, kind, name, rest @ ..], _)
                    if is(key, "providers") && !is(kind, "providers") =>
                {
                    let namespace = checked_type(namespace)?.to_owned();
                    id.types.push(ResourceType { namespace, chain: checked_type(kind)?.into() });
                    check_name(name)?;
                    rest
                }
                ([kind, name, rest @ ..], Some(parent)) if !is(kind, "providers") => {
                    parent.chain = format!("{}/{}", parent.chain, checked_type(kind)?);
                    check_name(name)?;
                    rest
                }
                _ => return Err(IdError::Shape(rest.join("/"))),
            };
        }
        Ok(id)
    }
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for ResourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.chain)
    }
}

/// Text as one segment of a path, or one value of a query.
pub(crate) fn encoded(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

fn checked_subscription(text: &str) -> Result<String, IdError> {
    let is_guid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    if is_guid { Ok(text.to_owned()) } else { Err(IdError::Subscription(text.to_owned())) }
}

fn checked_group(text: &str) -> Result<String, IdError> {
    let is_valid = (1..=LONGEST_GROUP).contains(&text.chars().count())
        && text.chars().all(|c| c.is_alphanumeric() || "-_().".contains(c))
        && !text.ends_with('.');
    if is_valid { Ok(text.to_owned()) } else { Err(IdError::Group(text.to_owned())) }
}

fn checked_type(text: &str) -> Result<&str, IdError> {
    let is_valid = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_valid { Ok(text) } else { Err(IdError::Type(text.to_owned())) }
}

fn check_name(text: &str) -> Result<(), IdError> {
    // A server that trims spaces would read `.. ` as the parent.
    let is_valid = text.chars().count() <= LONGEST_NAME
        && !text.chars().any(|c| c.is_control() || "?#%\\<>&:".contains(c))
        && !text.chars().all(|c| c == '.' || c.is_whitespace());
    if is_valid { Ok(()) } else { Err(IdError::Name(text.to_owned())) }
}
