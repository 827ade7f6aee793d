//! One project's apps in an apply. It makes no key, since a plan is no place to show one.

use indexmap::IndexMap;

use super::{ApplyOptions, Kind, PlannedChange, Verb, at};
use crate::store::edit::Edit;
use crate::{AppDocument, Result, app};

impl Edit<'_> {
    pub(super) async fn apply_apps(
        &mut self,
        project: &str,
        wanted: IndexMap<String, AppDocument>,
        options: &ApplyOptions,
    ) -> Result<Vec<PlannedChange>> {
        let mut present = app::documents_in(self.db(), project).await?;
        let change = |verb, name: &str| PlannedChange {
            project: Some(project.to_owned()),
            ..PlannedChange::new(verb, Kind::App, name)
        };
        let mut changes = Vec::new();
        for (name, document) in wanted {
            let (place, exists) =
                (format!("projects.{project}.apps.{name}"), present.remove(&name));
            if self.put_app((project, &name), document).await.map_err(at(&place))? {
                changes.push(change(Verb::saving(exists.is_some()), &name));
            }
        }
        for name in present.keys() {
            if options.prune {
                self.delete_app((project, name)).await?;
            }
            changes.push(change(options.fate_of_unlisted(), name));
        }
        Ok(changes)
    }
}
