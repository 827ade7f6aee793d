//! Configuration as code: one document for projects, catalog sources, OAuth apps, connections and
//! toolboxes, which `export` writes and `apply` makes true.

mod affected;
mod apply;
mod document;
mod export;
mod grants;
mod plan;
mod project;
mod schema;
mod sources;

pub use self::apply::ApplyOptions;
pub use self::document::{CatalogSource, Configuration, KeptDefinition, ProjectSection, Scope};
pub use self::plan::{Affected, Kind, Plan, Step, Verb};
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
