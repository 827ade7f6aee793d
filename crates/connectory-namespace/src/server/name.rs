//! What a server is called: in a URL, and by the people who type its name.

use connectory_toolkit::unknown;

use crate::identity::check_project;
use crate::store::Db;
use crate::{Caller, Error, Namespace, Result, Role, connection, toolbox};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServerName {
    pub project: String,
    pub name: String,
    pub kind: ServerKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ServerKind {
    Connection,
    /// Without a version, the promoted one.
    Toolbox {
        version: Option<i64>,
    },
}

/// The kinds of server that have one name in a project.
#[derive(Clone, Copy)]
pub(crate) struct Namesakes {
    connection: bool,
    toolbox: bool,
}

impl ServerName {
    pub fn connection(project: &str, name: &str) -> Self {
        Self { project: project.into(), name: name.into(), kind: ServerKind::Connection }
    }

    pub fn toolbox(project: &str, name: &str, version: Option<i64>) -> Self {
        Self { project: project.into(), name: name.into(), kind: ServerKind::Toolbox { version } }
    }

    pub fn path(&self) -> String {
        let Self { project, name, kind } = self;
        match kind {
            ServerKind::Connection => format!("/projects/{project}/connections/{name}/mcp"),
            ServerKind::Toolbox { version: None } => {
                format!("/projects/{project}/toolboxes/{name}/mcp")
            }
            ServerKind::Toolbox { version: Some(version) } => {
                format!("/projects/{project}/toolboxes/{name}/versions/{version}/mcp")
            }
        }
    }

    /// For a toolbox, whether any version does.
    pub(crate) async fn exists(&self, db: &mut Db) -> Result<bool> {
        match self.kind {
            ServerKind::Connection => connection::exists(db, &self.project, &self.name).await,
            ServerKind::Toolbox { .. } => toolbox::exists(db, &self.project, &self.name).await,
        }
    }

    /// The inverse of [`Self::path`]. Foundry's SDKs put `/api` before the same paths. A version
    /// that is no number reads as 0, which none has, so that its agent is told which there are.
    pub fn from_path(path: &str) -> Option<Self> {
        let path = path.strip_prefix("/api").unwrap_or(path);
        let mut parts = path.strip_prefix("/projects/")?.strip_suffix("/mcp")?.split('/');
        let parts: [Option<&str>; 6] = std::array::from_fn(|_| parts.next());
        match parts {
            [Some(project), Some("connections"), Some(name), None, ..] => {
                Some(Self::connection(project, name))
            }
            [Some(project), Some("toolboxes"), Some(name), None, ..] => {
                Some(Self::toolbox(project, name, None))
            }
            [
                Some(project),
                Some("toolboxes"),
                Some(name),
                Some("versions"),
                Some(version),
                None,
            ] => Some(Self::toolbox(project, name, Some(version.parse().unwrap_or(0)))),
            _ => None,
        }
    }
}

impl Namespace {
    pub fn server_url(&self, name: &ServerName) -> String {
        format!("{}{}", self.public_url(), name.path())
    }

    /// Reads a server as people name one: `NAME`, `NAME@VERSION` for a toolbox's version, or
    /// `connection:NAME` and `toolbox:NAME` where both exist.
    pub async fn find_server(
        &self,
        caller: &Caller,
        project: &str,
        typed: &str,
    ) -> Result<ServerName> {
        caller.require(Role::Member, project)?;
        let prefixed = typed.split_once(':').filter(|it| matches!(it.0, "connection" | "toolbox"));
        let (kind, name) = prefixed.unwrap_or(("", typed));
        if let Some((name, version)) = name.split_once('@').filter(|_| kind != "connection") {
            let version = version.parse().map_err(|_| Error::invalid("A version is a number."))?;
            return Ok(ServerName::toolbox(project, name, Some(version)));
        }
        let as_connection = ServerName::connection(project, name);
        let load = || async {
            let mut db = self.store.reader().await?;
            let connection = connection::exists(&mut db, project, name).await?;
            let toolbox = toolbox::exists(&mut db, project, name).await?;
            Ok::<_, Error>(Namesakes { connection, toolbox })
        };
        let found = self.namesakes.get_or_load(&as_connection, load).await?;
        match (found.connection && kind != "toolbox", found.toolbox && kind != "connection") {
            (true, false) => Ok(as_connection),
            (false, true) => Ok(ServerName::toolbox(project, name, None)),
            (true, true) => Err(Error::invalid(format!(
                "`{name}` is both a connection and a toolbox. Write `connection:{name}` or \
                 `toolbox:{name}`."
            ))),
            (false, false) => {
                self.namesakes.forget(&as_connection);
                let mut db = self.store.reader().await?;
                check_project(&mut db, project).await?;
                let mut known = Vec::new();
                if kind != "toolbox" {
                    known.extend(connection::names(&mut db, project).await?);
                }
                if kind != "connection" {
                    known.extend(toolbox::names(&mut db, project).await?);
                }
                let what = if kind.is_empty() { "connection or toolbox" } else { kind };
                Err(Error::NotFound(unknown(what, name, known)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_path_names_the_server_that_it_came_from(
            project in "[a-z_.()-]{1,8}|mcp|toolboxes",
            name in "[a-z_.()-]{1,8}|mcp|versions",
            version in proptest::option::of(1i64..),
        ) {
            for server in [ServerName::connection(&project, &name), ServerName::toolbox(&project, &name, version)] {
                prop_assert_eq!(ServerName::from_path(&server.path()), Some(server));
            }
        }
    }
}
