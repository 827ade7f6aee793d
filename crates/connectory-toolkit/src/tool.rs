//! An action as an agent sees it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Action, InputSchema};

/// What an action does to the world, from least to most dangerous.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

impl Effect {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Destructive => "destructive",
        }
    }
}

impl std::fmt::Display for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    /// At most 48 of `[A-Za-z0-9_-]`.
    pub name: String,
    pub title: String,
    pub description: String,
    pub effect: Effect,
    pub input_schema: InputSchema,
}

/// What a connector knows about an action beyond its tool. Search reads it; agents never see it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// The HTTP method in upper case, or empty.
    pub method: String,
    /// The path template, such as `/artists/{id}/albums`, or empty.
    pub path: String,
    pub tags: Vec<String>,
    /// The names of the schemas in a successful reply, outermost first.
    pub reply_types: Vec<String>,
    /// Dotted paths of a successful reply's fields, through arrays: `items.album.id`. One to a
    /// line, since a string each would take several times the room.
    pub reply_fields: String,
    /// The actions that the definition itself names as the source of an argument's values.
    pub lookups: Vec<String>,
}

/// An action as a manager sees it, before selecting it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionSummary {
    /// The operation id, or a name made for it that is unique in its definition.
    pub name: String,
    pub title: String,
    pub description: String,
    pub effect: Effect,
    /// Whether its request is built as the definition's author meant.
    pub runnable: bool,
    pub reason: Option<String>,
    pub method: String,
    pub path: String,
}

impl ActionSummary {
    /// For an action that is code, and so can always run.
    pub fn of(action: &dyn Action) -> Self {
        Self::of_tool(action.tool(), action.hints())
    }

    pub fn of_tool(tool: &Tool, hints: &Hints) -> Self {
        Self {
            name: tool.name.clone(),
            title: tool.title.clone(),
            description: tool.description.clone(),
            effect: tool.effect,
            runnable: true,
            reason: None,
            method: hints.method.clone(),
            path: hints.path.clone(),
        }
    }
}
