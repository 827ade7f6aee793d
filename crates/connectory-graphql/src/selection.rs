//! The selection set of a root field: the usual fields, or those that a manager's `select` names.

use std::collections::HashMap;

use apollo_compiler::ast::{FieldDefinition, Type};
use apollo_compiler::schema::ExtendedType;
use apollo_compiler::{Name, Schema};
use connectory_toolkit::unknown;
use indexmap::IndexMap;

use crate::GraphqlError;

/// Asked of a connection that is given no size, since many services refuse that.
pub(crate) const PAGE_SIZE: u32 = 25;
/// An interface or a union of more types, such as `Node`, gives only what they share.
const MAX_POSSIBLE_TYPES: usize = 12;
const MAX_PATH_SEGMENTS: usize = 16;
const TYPENAME: &str = "__typename";

/// Dotted paths as a tree. A leaf stands for its field's usual selection.
#[derive(Default)]
struct Paths<'a>(IndexMap<&'a str, Paths<'a>>);

/// How many more levels of objects a usual selection may enter.
#[derive(Clone, Copy)]
struct Reach {
    /// Whatever else the type has.
    always: usize,
    /// Through types that have no scalar of their own.
    if_empty: usize,
}

impl Reach {
    const SCALARS: Self = Self { always: 0, if_empty: 2 };
    /// A mutation's payload is a wrapper around what was changed.
    const PAYLOAD: Self = Self { always: 1, if_empty: 2 };

    fn deeper(self) -> Self {
        Self { always: self.always.saturating_sub(1), if_empty: self.if_empty.saturating_sub(1) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Selector<'a>(pub &'a Schema);

impl<'a> Selector<'a> {
    /// With its braces and a space before them. Empty for a field that is a scalar.
    pub(crate) fn of_root(
        self,
        field: &FieldDefinition,
        is_mutation: bool,
        select: &[String],
    ) -> Result<String, GraphqlError> {
        let type_name = field.ty.inner_named_type();
        if select.is_empty() {
            return Ok(
                self.usual(type_name, if is_mutation { Reach::PAYLOAD } else { Reach::SCALARS })
            );
        }
        let mut paths = Paths::default();
        for path in select {
            let mut segments =
                Vec::from_iter(path.trim().split('.').map(|it| it.trim_end_matches("[]")));
            if segments.len() > MAX_PATH_SEGMENTS {
                let problem = format!("`{path}` is past the limit of {MAX_PATH_SEGMENTS} fields");
                return Err(GraphqlError::new(problem));
            }
            // A path may start where the reply does.
            for wrapper in ["data", field.name.as_str()] {
                if segments.first() == Some(&wrapper) && self.field(type_name, wrapper).is_none() {
                    segments.remove(0);
                }
            }
            segments.into_iter().fold(&mut paths, |tree, name| tree.0.entry(name).or_default());
        }
        self.chosen(type_name, &paths)
    }

    /// Whether a type is a page of a list, as Relay has it.
    pub(crate) fn is_connection(self, type_name: &str) -> bool {
        let info = self.type_of(type_name, "pageInfo");
        info.is_some_and(|info| !self.is_leaf(info)) && self.items(type_name).is_some()
    }

    /// Whether a field gives a connection, and leaves the size of a page to its caller.
    pub(crate) fn needs_page_size(self, field: &FieldDefinition) -> bool {
        let first = field.argument_by_name("first");
        self.is_connection(field.ty.inner_named_type())
            && first
                .is_some_and(|it| it.default_value.is_none() && it.ty.inner_named_type() == "Int")
    }

    /// The path from a connection to its items, and their type.
    fn items(self, connection: &str) -> Option<(&'static [&'static str], &'a Name)> {
        match self.type_of(connection, "nodes") {
            Some(item) => Some((&["nodes"], item)),
            None => Some((
                &["edges", "node"],
                self.type_of(self.type_of(connection, "edges")?, "node")?,
            )),
        }
    }

    /// Only of a field that needs no argument.
    fn type_of(self, type_name: &str, field: &str) -> Option<&'a Name> {
        self.field(type_name, field).filter(|it| is_plain(it)).map(|it| it.ty.inner_named_type())
    }

    fn fields(self, type_name: &str) -> impl Iterator<Item = &'a FieldDefinition> + use<'a> {
        let fields = match self.0.types.get(type_name) {
            Some(ExtendedType::Object(object)) => Some(&object.fields),
            Some(ExtendedType::Interface(interface)) => Some(&interface.fields),
            _ => None,
        };
        fields.into_iter().flat_map(|fields| fields.values()).map(|field| &***field)
    }

    fn field(self, type_name: &str, name: &str) -> Option<&'a FieldDefinition> {
        self.0.type_field(type_name, name).ok().map(|field| &***field)
    }

    fn is_leaf(self, type_name: &str) -> bool {
        self.0.types.get(type_name).is_some_and(ExtendedType::is_leaf)
    }

    /// The object types that an interface or a union stands for.
    fn possible_types(self, type_name: &str) -> Vec<&'a Name> {
        match self.0.types.get(type_name) {
            Some(ExtendedType::Union(union)) => union.members.iter().map(|it| &it.name).collect(),
            Some(ExtendedType::Interface(_)) => (self.0.types.iter())
                .filter(|(name, it)| it.is_object() && self.0.is_subtype(type_name, name))
                .map(|(name, _)| name)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn usual(self, type_name: &str, reach: Reach) -> String {
        if self.is_leaf(type_name) {
            return String::new();
        }
        let mut selected = Vec::from_iter(self.scalars(type_name).map(|it| it.name.to_string()));
        let possible = self.possible_types(type_name);
        if let Some((path, item)) = self.items(type_name).filter(|_| self.is_connection(type_name))
        {
            let inner =
                if reach.if_empty == 0 { braced(&[]) } else { self.usual(item, reach.deeper()) };
            selected.extend([nested(path, &inner), self.page_info(type_name)]);
        } else if !possible.is_empty() {
            selected.insert(0, TYPENAME.to_owned());
            if possible.len() <= MAX_POSSIBLE_TYPES {
                let own = |member: &'a Name| {
                    let fields =
                        self.scalars(member).filter(|it| self.field(type_name, &it.name).is_none());
                    (member, fields.map(|field| (field, field.name.to_string())).collect())
                };
                selected.extend(fragments(possible.into_iter().map(own)));
            }
        } else if reach.always > 0 || (selected.is_empty() && reach.if_empty > 0) {
            let is_part = |field: &&FieldDefinition| {
                let inner = field.ty.inner_named_type();
                let is_root = self
                    .0
                    .schema_definition
                    .iter_root_operations()
                    .any(|(_, it)| it.name == *inner);
                let is_known = self.0.types.get(inner).is_some_and(|it| !it.is_leaf());
                is_plain(field) && is_known && !is_root && !self.is_connection(inner)
            };
            selected.extend(self.fields(type_name).filter(is_part).take(MAX_POSSIBLE_TYPES).map(
                |field| {
                    format!(
                        "{}{}",
                        field.name,
                        self.usual(field.ty.inner_named_type(), reach.deeper())
                    )
                },
            ));
        }
        braced(&selected)
    }

    fn scalars(self, type_name: &str) -> impl Iterator<Item = &'a FieldDefinition> + use<'a> {
        self.fields(type_name)
            .filter(move |it| is_plain(it) && self.is_leaf(it.ty.inner_named_type()))
    }

    fn page_info(self, connection: &str) -> String {
        let info = self.type_of(connection, "pageInfo");
        let scalars = info.into_iter().flat_map(|info| self.scalars(info));
        format!("pageInfo{}", braced(&Vec::from_iter(scalars.map(|it| it.name.to_string()))))
    }

    fn chosen(self, type_name: &str, paths: &Paths<'_>) -> Result<String, GraphqlError> {
        if paths.0.is_empty() {
            return Ok(self.usual(type_name, Reach::SCALARS));
        }
        let is_own = |name: &str| self.field(type_name, name).is_some();
        // A path may pass over `nodes`, as it passes over a list, but not round a circle of them.
        if let Some((path, item)) = self.items(type_name)
            && self.is_connection(type_name)
            && !self.is_connection(item)
            && !paths.0.keys().any(|name| is_own(name))
        {
            let items = nested(path, &self.chosen(item, paths)?);
            return Ok(braced(&[items, self.page_info(type_name)]));
        }
        let possible = self.possible_types(type_name);
        let (mut selected, mut by_type) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for (name, inner) in &paths.0 {
            if let Some(field) = self.field(type_name, name) {
                selected.push(self.chosen_field(field, inner)?);
                continue;
            }
            let holders =
                Vec::from_iter(possible.iter().filter_map(|it| Some((*it, self.field(it, name)?))));
            if holders.is_empty() {
                let types = possible.iter().map(|it| it.as_str()).chain([type_name]);
                let known = types.flat_map(|it| self.fields(it)).map(|it| it.name.as_str());
                return Err(GraphqlError::new(format!(
                    "in `{type_name}`: {}",
                    unknown("field", name, known)
                )));
            }
            for (member, field) in holders {
                by_type.entry(member).or_default().push((field, self.chosen_field(field, inner)?));
            }
        }
        selected.extend(fragments(by_type.into_iter()));
        Ok(braced(&selected))
    }

    fn chosen_field(
        self,
        field: &FieldDefinition,
        inner: &Paths<'_>,
    ) -> Result<String, GraphqlError> {
        let is_sized = self.needs_page_size(field);
        let mut required = field.arguments.iter().filter(|it| it.is_required());
        if let Some(argument) = required.find(|it| !(is_sized && it.name == "first")) {
            return Err(GraphqlError::new(format!(
                "`{}` needs the argument `{}`, so write the action as a fixed `graphql` operation",
                field.name, argument.name
            )));
        }
        let arguments = if is_sized { format!("(first: {PAGE_SIZE})") } else { String::new() };
        Ok(format!("{}{arguments}{}", field.name, self.chosen(field.ty.inner_named_type(), inner)?))
    }
}

/// Whether a field can be asked for without saying more, and should be.
fn is_plain(field: &FieldDefinition) -> bool {
    !field.directives.has("deprecated") && !field.arguments.iter().any(|it| it.is_required())
}

/// One fragment for each type. Two types' fields may share a name only if they share a type too, so
/// a later one that differs gets an alias such as `PullRequest_state`.
fn fragments<'a>(
    members: impl Iterator<Item = (&'a Name, Vec<(&'a FieldDefinition, String)>)>,
) -> Vec<String> {
    let mut types = HashMap::<&Name, &Type>::new();
    let fragment = |(member, fields): (&Name, Vec<(&'a FieldDefinition, String)>)| {
        let aliased = fields.into_iter().map(|(field, text)| {
            match **types.entry(&field.name).or_insert(&field.ty) == field.ty {
                true => text,
                false => format!("{member}_{}: {text}", field.name),
            }
        });
        format!("... on {member}{}", braced(&Vec::from_iter(aliased)))
    };
    members.filter(|(_, fields)| !fields.is_empty()).map(fragment).collect()
}

/// `edges { node INNER }`
fn nested(path: &[&str], inner: &str) -> String {
    format!("{}{inner}{}", path.join(" { "), " }".repeat(path.len() - 1))
}

/// A selection cannot be empty, and every type has a name.
fn braced(selected: &[String]) -> String {
    match selected {
        [] => format!(" {{ {TYPENAME} }}"),
        _ => format!(" {{ {} }}", selected.join(" ")),
    }
}
