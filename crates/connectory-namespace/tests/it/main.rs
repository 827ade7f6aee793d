//! The namespace, through its public interface.

mod approvals;
mod builtin;
mod builtin_vendors;
mod grants;
mod harness;
mod kinds;
mod source;

use connectory_toolkit::AuthScheme;
use connectory_toolkit::Binding;

/// A file of the public data that is kept beside the workspace.
fn shared_data(path: &str) -> Vec<u8> {
    let path = format!("{}/../../../shared/data/{path}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn binding(scheme: &AuthScheme, base_url: Option<&str>) -> Binding {
    Binding {
        base_url: base_url.map(str::to_owned),
        settings: [].into(),
        scheme: scheme.clone(),
        api_key_place: None,
    }
}
