//! Asking a service for its schema, and writing the answer as SDL, the one form that is stored.

use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::GraphqlError;

/// Only what every server since 2015 knows, since one unknown field fails the whole query.
const QUERY: &str = "query IntrospectionQuery { __schema { queryType { name } mutationType { name } \
    subscriptionType { name } types { kind name description \
    fields(includeDeprecated: true) { name description args { ...Input } type { ...Type } \
    isDeprecated deprecationReason } inputFields { ...Input } interfaces { name } \
    enumValues(includeDeprecated: true) { name description isDeprecated deprecationReason } \
    possibleTypes { name } } } } \
    fragment Input on __InputValue { name description type { ...Type } defaultValue } \
    fragment Type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name \
    ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } } } }";
const BUILT_IN_SCALARS: [&str; 5] = ["Int", "Float", "String", "Boolean", "ID"];

/// The JSON to POST to an endpoint.
pub fn request_body() -> String {
    json!({"query": QUERY, "operationName": "IntrospectionQuery"}).to_string()
}

/// Tools save a result with its `data` around it, or without.
pub(crate) fn schema_in(document: &Value) -> Option<&Value> {
    document.get("data").unwrap_or(document).get("__schema")
}

pub(crate) fn to_sdl(schema: &Value) -> Result<String, GraphqlError> {
    let unreadable =
        |cause| GraphqlError::new(format!("it is not an introspection result: {cause}"));
    Ok(Schema::deserialize(schema).map_err(unreadable)?.to_string())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Schema {
    query_type: Named,
    mutation_type: Option<Named>,
    subscription_type: Option<Named>,
    types: Vec<Type>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Type {
    kind: Kind,
    name: String,
    description: Option<String>,
    fields: Option<Vec<Member>>,
    input_fields: Option<Vec<Member>>,
    enum_values: Option<Vec<Member>>,
    interfaces: Option<Vec<Named>>,
    possible_types: Option<Vec<Named>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Kind {
    Scalar,
    Object,
    Interface,
    Union,
    Enum,
    InputObject,
    List,
    NonNull,
}

/// A field, an argument or an enum's value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    name: String,
    description: Option<String>,
    args: Option<Vec<Member>>,
    #[serde(rename = "type")]
    of_type: Option<TypeReference>,
    /// In GraphQL's own syntax.
    default_value: Option<String>,
    is_deprecated: Option<bool>,
    deprecation_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypeReference {
    kind: Kind,
    name: Option<String>,
    of_type: Option<Box<TypeReference>>,
}

impl Display for Schema {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "schema {{ query: {}", self.query_type.name)?;
        for (keyword, root) in
            [("mutation", &self.mutation_type), ("subscription", &self.subscription_type)]
        {
            root.iter().try_for_each(|root| write!(f, " {keyword}: {}", root.name))?;
        }
        writeln!(f, " }}")?;
        let is_own =
            |it: &&Type| !it.name.starts_with("__") && !BUILT_IN_SCALARS.contains(&&*it.name);
        self.types.iter().filter(is_own).try_for_each(|it| writeln!(f, "{it}"))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (keyword, members) = match self.kind {
            Kind::Object => ("type", &self.fields),
            Kind::Interface => ("interface", &self.fields),
            Kind::InputObject => ("input", &self.input_fields),
            Kind::Enum => ("enum", &self.enum_values),
            Kind::Union => ("union", &None),
            Kind::Scalar | Kind::List | Kind::NonNull => ("scalar", &None),
        };
        describe(f, self.description.as_deref())?;
        write!(f, "{keyword} {}", self.name)?;
        let (related, opening, between) = match self.kind {
            Kind::Union => (&self.possible_types, " = ", " | "),
            _ => (&self.interfaces, " implements ", " & "),
        };
        for (index, other) in related.iter().flatten().enumerate() {
            write!(f, "{}{}", if index == 0 { opening } else { between }, other.name)?;
        }
        enclose(f, (" {\n  ", "\n  ", "\n}"), members.as_deref())
    }
}

impl Display for Member {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        describe(f, self.description.as_deref())?;
        f.write_str(&self.name)?;
        enclose(f, ("(", ", ", ")"), self.args.as_deref())?;
        self.of_type.iter().try_for_each(|of_type| write!(f, ": {of_type}"))?;
        self.default_value.iter().try_for_each(|value| write!(f, " = {value}"))?;
        match (self.is_deprecated, &self.deprecation_reason) {
            (Some(true), Some(reason)) => write!(f, " @deprecated(reason: {})", json!(reason)),
            (Some(true), None) => f.write_str(" @deprecated"),
            _ => Ok(()),
        }
    }
}

impl Display for TypeReference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.of_type) {
            (Kind::List, Some(item)) => write!(f, "[{item}]"),
            (Kind::NonNull, Some(inner)) => write!(f, "{inner}!"),
            _ => f.write_str(self.name.as_deref().unwrap_or_default()),
        }
    }
}

/// A JSON string is a GraphQL string too.
fn describe(f: &mut Formatter<'_>, description: Option<&str>) -> fmt::Result {
    description.filter(|text| !text.is_empty()).map_or(Ok(()), |text| write!(f, "{} ", json!(text)))
}

/// Writes nothing for no members, since GraphQL has no empty brackets.
fn enclose(
    f: &mut Formatter<'_>,
    (opening, between, closing): (&str, &str, &str),
    members: Option<&[Member]>,
) -> fmt::Result {
    let Some([first, others @ ..]) = members else { return Ok(()) };
    write!(f, "{opening}{first}")?;
    others.iter().try_for_each(|member| write!(f, "{between}{member}"))?;
    f.write_str(closing)
}
