//! Between the names that people know and those that the audit holds.

use super::AuditFilter;
use super::query::page;
use crate::identity::user_in_any_case;
use crate::store::Db;
use crate::{AuditEntry, Namespace, Person, Result, Role, ServerName};

impl Namespace {
    /// What an entry's `via` stands for, if that key or client still exists.
    pub async fn describe_via(
        &self,
        person: &Person,
        entry: &AuditEntry,
    ) -> Result<Option<String>> {
        person.require(Role::Manager, &entry.project).or_else(|_| person.require_admin())?;
        let found: Option<(String, String)> = sqlx::query_as(
            "SELECT kind || ' key', label FROM keys WHERE id = $1
             UNION ALL SELECT 'client', client_name FROM authorizations WHERE id = $1",
        )
        .bind(&entry.via)
        .fetch_optional(self.store.readers())
        .await?;
        Ok(found.map(|(kind, name)| match name.as_str() {
            "" => format!("An {kind} with no label"),
            name => format!("The {kind} “{name}”"),
        }))
    }

    /// Takes a user's name in any case, and a tool's as a toolbox names it.
    pub(super) async fn as_recorded(
        &self,
        person: &Person,
        filter: &AuditFilter,
    ) -> Result<AuditFilter> {
        let mut filter = filter.clone();
        let mut db = self.store.reader().await?;
        if let Some(typed) = &mut filter.user {
            *typed = user_in_any_case(&mut db, typed).await?.unwrap_or(typed.clone());
        }
        let (Some(project), Some(action)) = (filter.project.clone(), filter.action.clone()) else {
            return Ok(filter);
        };
        if is_recorded(&mut db, &project, &action).await? {
            return Ok(filter);
        }
        drop(db);
        for toolbox in self.toolboxes(person, &project).await? {
            let name = ServerName::toolbox(&project, &toolbox.name, None);
            let is_wanted = filter.toolbox.as_ref().is_none_or(|it| *it == toolbox.name);
            if !is_wanted || !toolbox.connections.iter().any(|it| may_name(it, &action)) {
                continue;
            }
            if let Some(served) = self.server(person, &name).await?.tools.get(&action) {
                filter.action = Some(served.selected.name.to_string());
                filter.target.get_or_insert_with(|| served.snapshot.identity.name.to_string());
                break;
            }
        }
        Ok(filter)
    }
}

/// A toolbox's name for a tool begins with its connection's, or with what there is room for.
fn may_name(connection: &str, tool: &str) -> bool {
    let start = connection.chars().take_while(char::is_ascii_alphanumeric).take(4);
    tool.starts_with(&String::from_iter(start))
}

async fn is_recorded(db: &mut Db, project: &str, action: &str) -> Result<bool> {
    let (project, action) = (Some(project.to_owned()), Some(action.to_owned()));
    let filter = AuditFilter { project, action, ..AuditFilter::default() };
    Ok(!page(db, &filter, 0..i64::MAX, 1).await?.is_empty())
}
