//! Relative servers, which OpenAPI resolves against the address that a definition came from.

use serde_json::Value;
use url::Url;

/// Hosts of other people's files. A definition there describes some other service, and its
/// credential must not come here.
const FILE_HOSTS: [&str; 9] = [
    "githubusercontent.com",
    "github.com",
    "github.io",
    "jsdelivr.net",
    "unpkg.com",
    "apis.guru",
    "swaggerhub.com",
    "s3.amazonaws.com",
    "blob.core.windows.net",
];

/// Writes out in full each relative server of a definition that was fetched from `location`.
pub fn resolve_servers(definition: &mut Value, location: &Url) {
    let host = format!(".{}", location.host_str().unwrap_or_default());
    if FILE_HOSTS.iter().any(|domain| host.ends_with(&format!(".{domain}"))) {
        return;
    }
    resolve_own(definition, location);
    for item in definition.get_mut("paths").into_iter().flat_map(members) {
        resolve_own(item, location);
        members(item).for_each(|operation| resolve_own(operation, location));
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|members| members.values_mut())
}

fn resolve_own(owner: &mut Value, location: &Url) {
    let servers = owner.get_mut("servers").and_then(Value::as_array_mut).into_iter().flatten();
    for url in servers.filter_map(|server| server.get_mut("url")) {
        if let Some(whole) = url.as_str().and_then(|url| resolved(url.trim(), location)) {
            *url = whole.into();
        }
    }
}

/// `api.shop.dev/v1` is relative by the letter, but its author has only left out the scheme.
fn resolved(url: &str, location: &Url) -> Option<String> {
    let first = url.split('/').next()?;
    if url.starts_with("//") || (first.contains(['.', ':', '{']) && !matches!(first, "." | "..")) {
        return None;
    }
    let joined = location.join(if url.is_empty() { "/" } else { url }).ok()?;
    let path = joined.path().replace("%7B", "{").replace("%7D", "}");
    Some(format!("{}{path}", joined.origin().ascii_serialization()))
}
