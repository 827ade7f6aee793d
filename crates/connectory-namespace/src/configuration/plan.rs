//! What applying a configuration did, or would do.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Failure, ToolDiff};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    pub dry_run: bool,
    /// Empty when the namespace is already as the document says.
    pub changes: Vec<PlannedChange>,
    /// What the document lacks and `prune` would delete, with any tools that it loses anyway.
    pub unlisted: Vec<PlannedChange>,
    /// What the changes to tiers and OAuth apps do to connections, in any project.
    pub affected: Vec<Affected>,
    /// The connectors that could not be read, in sources that had others.
    pub skipped: Vec<Failure>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = PlanStep)]
pub struct PlannedChange {
    pub verb: Verb,
    pub kind: Kind,
    /// For a connection, a toolbox or an app.
    pub project: Option<String>,
    pub name: String,
    /// The fields of a connection's document that differ.
    pub fields: Vec<String>,
    /// What agents gain, lose or see changed.
    pub tools: ToolDiff,
    /// The users who must consent again, and `(shared)` for a shared grant.
    pub dropped_grants: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AffectedConnection)]
pub struct Affected {
    pub project: String,
    pub connection: String,
    /// Those that the project's tiers stop, or permit again.
    pub tools: ToolDiff,
    /// Whose grants can no longer be renewed, since the connection loses the client that got them.
    pub stranded_grants: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PlanVerb)]
pub enum Verb {
    Create,
    Update,
    Delete,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PlanKind)]
pub enum Kind {
    Project,
    Connector,
    OauthApp,
    Connection,
    Toolbox,
    App,
}

impl Plan {
    pub(super) fn add(&mut self, change: PlannedChange) {
        if change.verb == Verb::Keep { &mut self.unlisted } else { &mut self.changes }.push(change);
    }
}

impl PlannedChange {
    pub(super) fn new(verb: Verb, kind: Kind, name: &str) -> Self {
        Self {
            verb,
            kind,
            project: None,
            name: name.to_owned(),
            fields: Vec::new(),
            tools: ToolDiff::default(),
            dropped_grants: Vec::new(),
        }
    }
}

impl Verb {
    pub(super) fn saving(exists: bool) -> Self {
        if exists { Self::Update } else { Self::Create }
    }
}
