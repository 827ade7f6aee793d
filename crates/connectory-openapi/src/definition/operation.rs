//! The index of a definition's operations: what each is called, what it is for, and where it is.

use std::collections::{HashMap, HashSet};

use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::{distinct_tool_name, numbered, prose, tool_name};
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::definition::names;
use crate::definition::reference;
use crate::error::DefinitionError;

/// Where an excerpt keeps what was worked out from the whole definition.
pub(crate) const EXCERPT: &str = "x-excerpt";

const SECTIONS: [&str; 2] = ["paths", "x-ms-paths"];
const METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY"];
pub(crate) const OTHER_METHODS: &str = "additionalOperations";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Action,
    Internal,
    /// Internal, and the source of some argument's values.
    Lookup,
    Trigger,
    /// Kept in an excerpt only for its server.
    Origin,
}

/// What an operation is called and what it is for. These depend on its neighbours.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub name: String,
    pub tool: String,
    pub role: Role,
}

pub(crate) struct Operation {
    pub identity: Identity,
    /// As declared, which is how policies name it. It may be empty, or another's too.
    pub id: String,
    pub method: Method,
    pub section: &'static str,
    /// The key in its section, which may end in a query or a fragment.
    pub path: String,
    /// An index into the definition's servers.
    pub server: usize,
}

/// An operation's part of the document.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub root: &'a Value,
    /// The path item.
    pub item: &'a Value,
    pub operation: &'a Value,
}

impl Operation {
    pub(crate) fn declared<'a>(&self, root: &'a Value) -> Declared<'a> {
        let item = &root.field(self.section)[&self.path];
        let item = reference::resolve(root, item).unwrap_or(item);
        let operation = methods_of(item, &self.method).field(self.method.as_str());
        Declared { root, item, operation: reference::resolve(root, operation).unwrap_or(operation) }
    }

    /// The path without what only tells it from another.
    pub(crate) fn bare_path(&self) -> &str {
        self.path.split(['?', '#']).next().unwrap_or_default()
    }
}

impl<'a> Declared<'a> {
    /// The path's and then the operation's own, each perhaps a reference.
    pub(crate) fn parameters(self) -> impl Iterator<Item = &'a Value> {
        [self.item, self.operation].into_iter().flat_map(|owner| owner.list("parameters"))
    }

    pub(crate) fn is_swagger(&self) -> bool {
        self.root.present("openapi").is_none()
    }
}

pub(crate) fn method(name: &str) -> Option<Method> {
    METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(name))?.parse().ok()
}

/// One that OpenAPI 3.2 lists under [`OTHER_METHODS`]. A tunnel or an echo is no operation.
fn other_method(name: &str) -> Option<Method> {
    let other: Method = name.to_ascii_uppercase().parse().ok()?;
    (method(name).is_none() && !matches!(other, Method::CONNECT | Method::TRACE)).then_some(other)
}

/// The object in which a path item declares that method.
fn methods_of<'a>(item: &'a Value, name: &Method) -> &'a Value {
    if method(name.as_str()).is_some() { item } else { item.field(OTHER_METHODS) }
}

/// Every operation, in the document's order and under a name of its own.
pub(crate) fn index(root: &Value) -> Result<Vec<Operation>, DefinitionError> {
    let mut operations = Vec::new();
    for section in SECTIONS {
        for (path, item) in root.entries(section).filter(|(path, _)| !path.starts_with("x-")) {
            let fault = |problem: &str| {
                DefinitionError::at(&format!("/{section}/{}", reference::escape(path)), problem)
            };
            let methods = match reference::resolve(root, item) {
                Ok(item @ Value::Object(methods)) => {
                    let others = item.entries(OTHER_METHODS);
                    (methods.iter().filter_map(|(name, it)| Some((method(name)?, it))))
                        .chain(others.filter_map(|(name, it)| Some((other_method(name)?, it))))
                }
                Ok(Value::Null) => continue,
                Ok(_) => return Err(fault("A path must be an object of operations")),
                Err(obstacle) => return Err(fault(&format!("A path is missing: {}", obstacle.0))),
            };
            for (method, declared) in methods {
                let declared = reference::resolve(root, declared).unwrap_or(declared);
                let id = declared.present("operationId").map(plain).unwrap_or_default();
                let id = id.trim().to_owned();
                let identity = identity(declared, &id, &method, path);
                let path = path.to_owned();
                operations.push(Operation { identity, id, method, section, path, server: 0 });
            }
        }
    }
    tell_apart(&mut operations);
    Ok(operations)
}

fn identity(declared: &Value, id: &str, method: &Method, path: &str) -> Identity {
    let kept = declared.get(EXCERPT).and_then(|kept| Identity::deserialize(kept).ok());
    // A file can claim to be an excerpt, so these are cleaned like any other names.
    if let Some(Identity { name, tool, role }) = kept {
        return Identity { name: prose::printable(&name), tool: tool_name(&tool), role };
    }
    let name = match prose::printable(id) {
        name if name.is_empty() => names::derived(method.as_str(), path),
        name => name,
    };
    let role = if declared.present("x-ms-trigger").is_some() {
        Role::Trigger
    } else if declared.says("x-ms-visibility", "internal") {
        Role::Internal
    } else {
        Role::Action
    };
    Identity { tool: tool_name(&name), name, role }
}

/// Where names collide, an action keeps its own before an internal operation does, and a declared
/// name before a made one.
fn tell_apart(operations: &mut [Operation]) {
    let mut ranked: Vec<_> = operations.iter_mut().collect();
    ranked.sort_by_key(|operation| {
        let Identity { name, tool, role } = &operation.identity;
        (*role != Role::Action, operation.id.is_empty(), name != tool)
    });
    let declared: HashSet<_> = ranked.iter().map(|o| o.identity.name.clone()).collect();
    let (mut counts, mut tools) = (HashMap::new(), HashSet::new());
    for Operation { identity, .. } in ranked {
        if let Some(count) = counts.get_mut(&identity.name) {
            let base = &identity.name;
            *count += 1;
            identity.name = numbered(&format!("{base}_{count}"), &mut 1, |n| declared.contains(n));
            identity.tool = tool_name(&identity.name);
        }
        counts.insert(identity.name.clone(), 1_usize);
        if !tools.insert(identity.tool.clone()) {
            identity.tool = distinct_tool_name(&identity.name);
        }
    }
}
