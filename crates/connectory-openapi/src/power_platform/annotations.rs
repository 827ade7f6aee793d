//! What the `x-ms-` keywords of a schema say: that a field is internal, or that the service knows
//! its values or its fields.

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::schema::{Dialect, Shape};
use serde_json::Value;

use crate::power_platform::hidden;

pub(crate) trait Annotated<'a> {
    fn is_internal(&self) -> bool;

    /// Whether its fields are known only to the service.
    fn is_dynamic(&self) -> bool;

    /// The id of the operation that lists its valid values.
    fn lookup(&self) -> Option<&'a str>;
}

impl<'a> Annotated<'a> for Shape<'a> {
    fn is_internal(&self) -> bool {
        self.says("x-ms-visibility", "internal")
    }

    fn is_dynamic(&self) -> bool {
        self.has("x-ms-dynamic-schema") || self.has("x-ms-dynamic-properties")
    }

    fn lookup(&self) -> Option<&'a str> {
        self.layers().find_map(lookup)
    }
}

/// The id of the operation that a parameter or schema names as the source of its values.
pub(crate) fn lookup(declared: &Value) -> Option<&str> {
    let source = |key| declared.field(key).text("operationId");
    source("x-ms-dynamic-values").or_else(|| source("x-ms-dynamic-list"))
}

pub(crate) struct Annotations;

impl Dialect for Annotations {
    fn conceals(&self, field: &Shape<'_>, required: bool) -> bool {
        hidden::conceals(field, required)
    }

    fn supplies(&self, field: &Shape<'_>) -> bool {
        hidden::supplies_all(field)
    }

    fn has_unlisted_fields(&self, object: &Shape<'_>) -> bool {
        object.is_dynamic()
    }

    fn source_of_values<'a>(&self, shape: &Shape<'a>, owner: &'a Value) -> Option<&'a str> {
        lookup(owner).or_else(|| shape.lookup())
    }
}
