//! Which api-version reads a resource type, learnt from its provider and remembered.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use connectory_toolkit::{ErrorCode, ToolError, unknown};
use serde::Deserialize;

use crate::call::{Call, Client, RESOURCES_VERSION};
use crate::failure::{Failure, Permission};
use crate::resource_id::ResourceType;

/// Versions by lower-case type. Only what Azure has confirmed enters, which bounds its size.
#[derive(Debug, Default)]
pub(crate) struct Versions(RwLock<HashMap<String, String>>);

impl Versions {
    /// Many nested types are unlisted, and take the version of their nearest parent.
    pub(crate) fn known(&self, kind: &ResourceType) -> Option<String> {
        let versions = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let name = kind.to_string().to_lowercase();
        std::iter::successors(Some(name.as_str()), |name| Some(name.rsplit_once('/')?.0))
            .find_map(|name| versions.get(name).cloned())
    }

    fn learn(&self, namespace: &str, provider: &Provider) {
        let mut versions = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for ListedType { resource_type, api_versions } in &provider.resource_types {
            if let Some(version) = best(api_versions.iter().flatten().map(String::as_str)) {
                let name = format!("{namespace}/{resource_type}").to_lowercase();
                versions.entry(name).or_insert_with(|| version.to_owned());
            }
        }
    }

    /// Notes a version that has worked.
    pub(crate) fn remember(&self, kind: &ResourceType, version: &str) {
        let mut versions = self.0.write().unwrap_or_else(PoisonError::into_inner);
        versions.insert(kind.to_string().to_lowercase(), version.to_owned());
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Provider {
    resource_types: Vec<ListedType>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedType {
    resource_type: String,
    api_versions: Option<Vec<String>>,
}

/// The version to try first.
pub(crate) async fn discover(
    client: Client<'_>,
    subscription: &str,
    kind: &ResourceType,
) -> Result<String, ToolError> {
    let versions = client.arm.versions();
    if let Some(version) = versions.known(kind) {
        return Ok(version);
    }
    let path = format!("/subscriptions/{subscription}/providers/{}", kind.namespace);
    let permission = Permission::reader("Microsoft.Resources/subscriptions/providers/read");
    let call = Call::get(client.arm, &path, RESOURCES_VERSION, permission);
    let provider: Provider = match client.fetch(&call).await {
        // A Reader of one group may not see providers. Azure's answer to a guess names versions.
        Err(error) if error.code == ErrorCode::Forbidden => return Ok(RESOURCES_VERSION.into()),
        outcome => outcome?,
    };
    versions.learn(&kind.namespace, &provider);
    versions.known(kind).ok_or_else(|| {
        let others = provider.resource_types.iter().map(|listed| &listed.resource_type);
        let others = others.filter(|other| !other.eq_ignore_ascii_case(&kind.chain));
        let hint = unknown("resource type", &kind.chain, others);
        ToolError::invalid_arguments(format!("Azure lists no api-version for {kind}. {hint}"))
    })
}

/// The version that a refusal of `tried` offers. New ones are listed before every region has them.
pub(crate) fn offered<'a>(failure: &'a Failure, tried: &str) -> Option<&'a str> {
    let codes = ["NoRegisteredProviderFound", "InvalidApiVersionParameter", "InvalidResourceType"];
    if !codes.iter().any(|code| failure.is(code)) {
        return None;
    }
    let words = failure.fault.message.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    best(words.clone().filter(|word| *word < tried))
        .or_else(|| best(words.filter(|word| *word > tried)))
}

/// The newest stable version, or else the newest preview.
fn best<'a>(versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const DATE: usize = "2025-04-01".len();
    versions
        .filter(|version| version.get(..DATE).is_some_and(is_date))
        .max_by_key(|version| (version.len() == DATE, *version))
}

fn is_date(text: &str) -> bool {
    text.split('-').map(str::len).eq([4, 2, 2])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
}
