//! The OAuth scopes that a selection of operations needs.

use connectory_toolkit::lenient::Lenient;
use indexmap::IndexSet;

use crate::Definition;

/// `None` unless every operation names its scopes, and the scheme has `x-default-scopes`. Vendors
/// often list alternatives under an operation, of which the widest would then be asked for.
pub(super) fn needed(
    definition: &Definition,
    scheme: &str,
    actions: &[&str],
) -> Option<Vec<String>> {
    let root = &definition.source().definition;
    let declaration = root["components"]["securitySchemes"]
        .get(scheme)
        .or(root["securityDefinitions"].get(scheme))?;
    declaration.get("x-default-scopes")?;
    let mut scopes = IndexSet::new();
    for action in actions {
        let declared = definition.selectable(action).ok()?.declared(root);
        let entry =
            declared.operation.list("security").iter().find(|it| it.get(scheme).is_some())?;
        scopes.extend(entry.texts(scheme));
    }
    if scopes.is_empty() {
        return None;
    }
    scopes.extend(declaration.texts("x-always-scopes"));
    Some(scopes.into_iter().map(str::to_owned).collect())
}
