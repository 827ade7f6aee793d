//! Configuration as code: one document for projects, catalog sources, OAuth apps, connections and
//! toolboxes, which `export` writes and `apply` makes true.
//!
//! `apply` has no logic of its own for saving: it makes the same edits as the REST API, all in one
//! transaction, and a dry run is that transaction rolled back. So a plan cannot differ from what
//! applying does, and a failure anywhere changes nothing. The price is that other edits wait for
//! as long as a large document takes, dry run or not.

mod affected;
mod apply;
mod apps;
mod document;
mod export;
mod plan;
mod project;
mod schema;
mod sources;

pub use self::apply::ApplyOptions;
pub use self::document::{CatalogSource, Configuration, KeptDefinition, ProjectSection, Scope};
pub use self::plan::{Affected, Kind, Plan, PlannedChange, Verb};
pub use self::schema::json_schema;
use crate::Error;

/// Says where in the document something went wrong.
fn at(place: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid { field: Some(field), message } => {
            Error::in_field(format!("{place}.{field}"), message)
        }
        Error::Invalid { field: None, message } | Error::NotFound(message) => {
            Error::in_field(place, message)
        }
        Error::Forbidden(message) => Error::Forbidden(format!("{place}: {message}")),
        Error::Conflict(message) => Error::Conflict(format!("{place}: {message}")),
        Error::Upstream(message) => Error::Upstream(format!("{place}: {message}")),
        other => other,
    }
}
