//! The types that a session has looked up. The server names a type only by its number.

use std::collections::BTreeMap;

use postgres_protocol::Oid;
use serde_json::Value;

use super::values::{Scalar, Shape};
use crate::rows::Table;

/// Takes the types to look up, and the number below which every type is wanted too.
pub(super) const LOOKUP: &str = "
    select t.oid::text, format_type(t.oid, null), t.typoutput::text,
           item.typoutput::text, coalesce(item.typdelim, ',')::text
    from pg_type t left join pg_type item on item.oid = t.typelem
    where t.oid = any($1::oid[]) or t.oid < $2::oid";

/// The server's own types have lower numbers than this.
const BUILT_IN: Oid = 10_000;

#[derive(Default)]
pub(super) struct Types(BTreeMap<Oid, (Box<str>, Shape)>);

impl Types {
    pub(super) fn get(&self, oid: Oid) -> Option<(&str, Shape)> {
        self.0.get(&oid).map(|(name, shape)| (&**name, *shape))
    }

    pub(super) fn shape(&self, oid: Oid) -> Shape {
        self.get(oid).map_or(Shape::TEXT, |(_, shape)| shape)
    }

    /// The parameters of [`LOOKUP`], if any of `oids` is not known yet.
    pub(super) fn missing(&self, oids: impl Iterator<Item = Oid>) -> Option<[Value; 2]> {
        let missing: Vec<_> =
            oids.filter(|oid| !self.0.contains_key(oid)).map(|oid| oid.to_string()).collect();
        let below = if self.0.is_empty() { BUILT_IN } else { 0 };
        (!missing.is_empty()).then(|| [format!("{{{}}}", missing.join(",")).into(), below.into()])
    }

    pub(super) fn learn(&mut self, found: &Table) {
        for row in &found.rows {
            let text = |column: usize| row.get(column).and_then(Value::as_str).unwrap_or_default();
            let shape = match (text(2), text(4).as_bytes()) {
                ("array_out", &[delimiter]) => {
                    Shape::Array { of: Scalar::printed_by(text(3)), delimiter }
                }
                (function, _) => Shape::Scalar(Scalar::printed_by(function)),
            };
            self.0.extend(text(0).parse().map(|oid| (oid, (text(1).into(), shape))));
        }
    }
}
