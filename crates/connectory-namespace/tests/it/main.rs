//! The namespace, through its public interface.

mod approvals;
mod builtin;
mod builtin_vendors;
mod files;
mod grants;
mod harness;
mod kinds;
mod projects;
mod servers;
mod source;

use connectory_namespace::source::ParsedDefinition;
use connectory_openapi::Definition;
use connectory_toolkit::AuthScheme;
use connectory_toolkit::Binding;

/// A file of the public data that is kept beside the workspace.
fn shared_data(path: &str) -> Vec<u8> {
    let path = format!("{}/../../../shared/data/{path}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// `None` for a connector of another kind.
fn openapi(parsed: &ParsedDefinition) -> Option<Definition> {
    let stored = parsed.connector.stored();
    (stored.kind == Definition::KIND).then(|| Definition::new(stored.read().unwrap()).unwrap())
}

fn binding(scheme: &AuthScheme, base_url: Option<&str>) -> Binding {
    Binding {
        base_url: base_url.map(str::to_owned),
        settings: [].into(),
        scheme: scheme.clone(),
        api_key_place: None,
    }
}
