//! The non-secret values of a connection, checked against what its connector asks for.

use std::collections::BTreeMap;

use connectory_toolkit::{Field, prose, unknown};

use crate::error::BindError;

pub(crate) struct Settings {
    fields: Vec<Field>,
    /// By the field's own spelling.
    given: BTreeMap<String, String>,
}

impl Settings {
    pub(crate) fn new(
        fields: &[Field],
        typed: &BTreeMap<String, String>,
    ) -> Result<Self, BindError> {
        let mut given = BTreeMap::new();
        for (name, value) in typed {
            let field = find(fields, name).ok_or_else(|| {
                let known = fields.iter().map(|field| &field.name);
                BindError::UnknownSetting(prose::printable(&unknown("setting", name, known)))
            })?;
            let value = checked(field, value.trim())?;
            if !value.is_empty() && given.insert(field.name.clone(), value).is_some() {
                return Err(BindError::invalid(&field.name, "is given twice, in two spellings"));
            }
        }
        Ok(Self { fields: fields.to_vec(), given })
    }

    /// Only the defaults.
    pub(crate) fn defaults(fields: &[Field]) -> Self {
        Self { fields: fields.to_vec(), given: BTreeMap::new() }
    }

    /// A stand-in for every setting, to study a request that belongs to no connection.
    pub(crate) fn samples(fields: &[Field]) -> Self {
        let sample = |field: &Field| {
            let default = field.default.as_deref().unwrap_or_default();
            (field.name.clone(), hex::encode(format!("{}={default}", field.name)))
        };
        Self { fields: fields.to_vec(), given: fields.iter().map(sample).collect() }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        find(&self.fields, name).is_some()
    }

    /// What the manager wrote.
    pub(crate) fn given(&self, name: &str) -> Option<&str> {
        self.given.get(&find(&self.fields, name)?.name).map(String::as_str)
    }

    /// The value at a place whose own default is `default`.
    pub(crate) fn value<'a>(&'a self, name: &str, default: Option<&'a str>) -> Option<&'a str> {
        let field = find(&self.fields, name);
        self.given(name)
            .or(default.filter(|default| !default.is_empty()))
            .or_else(|| field?.default.as_deref())
            .or(default.filter(|_| !field.is_some_and(|field| field.required)))
    }

    /// The field's own name, if it is required and has no value.
    pub(crate) fn lacking(&self, name: &str, default: Option<&str>) -> Option<&str> {
        let field = find(&self.fields, name).filter(|field| field.required)?;
        self.value(name, default).is_none().then_some(&field.name)
    }
}

/// Names are matched in any letter case, and with or without Power Platform's `token:`.
pub(crate) fn find<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    let by = |key: fn(&str) -> &str| {
        fields.iter().find(|field| key(&field.name).eq_ignore_ascii_case(key(name)))
    };
    by(|name| name).or_else(|| by(|name| without_token(name).unwrap_or(name)))
}

pub(crate) fn without_token(name: &str) -> Option<&str> {
    name.split_once(':').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("token")).map(|n| n.1)
}

fn checked(field: &Field, value: &str) -> Result<String, BindError> {
    if value.chars().any(char::is_control) {
        return Err(BindError::invalid(&field.name, "has a control character"));
    }
    if field.allowed.is_empty() || value.is_empty() || field.allowed.iter().any(|a| a == value) {
        return Ok(value.to_owned());
    }
    field.allowed.iter().find(|allowed| allowed.eq_ignore_ascii_case(value)).cloned().ok_or_else(
        || {
            BindError::invalid(
                &field.name,
                format!("must be one of {}", prose::listed(&field.allowed)),
            )
        },
    )
}
