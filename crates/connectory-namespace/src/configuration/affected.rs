//! What a change of tiers or OAuth apps does to connections that are not themselves changed.

use indexmap::IndexMap;

use super::Affected;
use crate::connection::{DependencyState, OauthAppUse, dependency_states};
use crate::grant::of_connection;
use crate::store::Db;
use crate::{Result, ToolDiff};

/// Compares every connection's state with what it was `before`.
pub(super) async fn since(
    db: &mut Db,
    before: &IndexMap<String, DependencyState>,
) -> Result<Vec<Affected>> {
    let mut affected = Vec::new();
    for (trust_id, now) in dependency_states(db, None).await? {
        let Some(before) = before.get(&trust_id) else { continue };
        let mut tools = ToolDiff::default();
        match (&before.tier_refusal, &now.tier_refusal) {
            (None, Some(_)) => tools.removed = now.tools,
            (Some(_), None) => tools.added = now.tools,
            _ => {}
        }
        let mut stranded_grants = Vec::new();
        if matches!(before.app, OauthAppUse::Served(_)) && before.app != now.app {
            stranded_grants = of_connection::holders(db, &now.project, &now.name).await?;
        }
        if !tools.is_empty() || !stranded_grants.is_empty() {
            let (project, connection) = (now.project, now.name);
            affected.push(Affected { project, connection, tools, stranded_grants });
        }
    }
    Ok(affected)
}
