//! What can be wrong with a definition, a connection's settings, or a selected action.

use connectory_toolkit::prose;

/// A definition that cannot be used at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} (at `{pointer}`)")]
pub struct DefinitionError {
    /// The place, as a JSON pointer.
    pub pointer: String,
    pub problem: String,
}

impl DefinitionError {
    pub(crate) fn at(pointer: &str, problem: &str) -> Self {
        Self { pointer: prose::printable(pointer), problem: prose::printable(problem) }
    }
}

/// Settings that do not fit a definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BindError {
    #[error("{0}")]
    UnknownSetting(String),
    #[error("This connector needs a value under `settings` for {}.", prose::listed(.0))]
    MissingSettings(Vec<String>),
    #[error("The value of `{name}` {problem}.")]
    InvalidValue { name: String, problem: String },
    #[error("Set `base_url`: {0}.")]
    MissingBaseUrl(String),
    #[error(
        "This connector does not say where an API key goes. Name its header in `auth.header`, or \
         its query parameter in `auth.query`."
    )]
    MissingKeyPlace,
}

impl BindError {
    pub(crate) fn invalid(name: &str, problem: impl Into<String>) -> Self {
        Self::InvalidValue { name: prose::printable(name), problem: problem.into() }
    }

    pub(crate) fn missing(name: &str) -> Self {
        Self::MissingSettings(vec![prose::printable(name)])
    }
}

/// An action that cannot be selected as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    #[error("{0}")]
    UnknownAction(String),
    #[error("`{0}` is a trigger, not an action, and cannot be selected.")]
    Trigger(String),
    #[error("`{0}` is internal to its connector, and cannot be selected.")]
    Internal(String),
    #[error("`{action}` is not runnable: {reason}.")]
    NotRunnable { action: String, reason: String },
    #[error(
        "In `{action}`, an argument would choose {decides}. Fix {} with `pin`, or restrict it \
         with `allow`.",
        prose::listed(.arguments)
    )]
    NeedsPin { action: String, arguments: Vec<String>, decides: &'static str },
    #[error("In `slashes` of `{action}`: {problem}")]
    Slashes { action: String, problem: String },
    #[error(transparent)]
    Binding(#[from] BindError),
}

/// Why an operation's request cannot be built as its author meant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Obstacle(pub String);

impl Obstacle {
    pub(crate) fn new(reason: impl AsRef<str>) -> Self {
        Self(prose::line(reason.as_ref(), 300))
    }
}

/// Why an operation has no plan: its own fault, or its connection's.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    #[error(transparent)]
    Obstacle(#[from] Obstacle),
    #[error(transparent)]
    Binding(#[from] BindError),
}
