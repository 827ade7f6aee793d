//! Why the namespace did not do what it was asked. Each message is fit to show to the caller.

use std::io::ErrorKind;

use connectory_toolkit::{ConnectorError, ErrorCode, ToolError};

use crate::store::failure::Failure;

const POSTGRES_NUL_IN_TEXT: &str = "22021";
const POSTGRES_TOO_LARGE: &str = "54000";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `field` is the dotted place in a document, where one is to blame.
    #[error("{}{message}", field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default())]
    Invalid { field: Option<String>, message: String },
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    TooLarge(String),
    /// A limit on rate or memory, which a later try may be within.
    #[error("{0}")]
    Throttled(String),
    /// An edit was based on a revision that has been replaced.
    #[error("{0}")]
    Stale(String),
    /// Another service failed us.
    #[error("{0}")]
    Upstream(String),
    #[error("{}", unavailable(.0))]
    Database(#[source] sqlx::Error),
    /// The text is for the log alone.
    #[error("Connectory could not read what it has stored. The server's log has the cause.")]
    Corrupt(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { field: None, message: message.into() }
    }

    pub fn in_field(field: impl Into<String>, message: impl std::fmt::Display) -> Self {
        Self::Invalid { field: Some(field.into()), message: message.to_string() }
    }

    /// `changes` is a sentence that says what has happened to `subject`.
    pub(crate) fn stale(subject: &str, changes: &str) -> Self {
        Self::Stale(format!(
            "`{subject}` has changed since you looked at it, so nothing was done. {changes}"
        ))
    }

    /// Writes to the log what the message keeps from the caller.
    pub fn log(&self) {
        match self {
            // An outage is logged when it begins, and not again for each request.
            Self::Database(sqlx::Error::Io(cause)) if cause.kind() == ErrorKind::NotConnected => {}
            Self::Database(cause) if known_failure(cause).is_some() => {}
            Self::Database(cause) => tracing::error!(%cause, "the database failed"),
            Self::Corrupt(cause) => tracing::error!(cause, "stored data cannot be read"),
            _ => {}
        }
    }
}

/// The database refuses some things for which the request is to blame, or a race.
impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let Some(refusal) = error.as_database_error() else { return Self::Database(error) };
        if refusal.is_foreign_key_violation() {
            let message = "Something that this depends on has just changed, so nothing was \
                           stored. Try again.";
            return Self::Conflict(message.into());
        }
        match refusal.code().as_deref() {
            Some(POSTGRES_NUL_IN_TEXT) => Self::invalid("Text cannot hold a NUL character."),
            Some(POSTGRES_TOO_LARGE) => Self::invalid("A name is too long to be stored."),
            _ => Self::Database(error),
        }
    }
}

/// The audit has logged the cause, and passes on only its kind.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Database(sqlx::Error::Io(std::io::Error::other(failure)))
    }
}

fn known_failure(cause: &sqlx::Error) -> Option<Failure> {
    let sqlx::Error::Io(cause) = cause else { return None };
    cause.get_ref()?.downcast_ref().copied()
}

fn unavailable(cause: &sqlx::Error) -> String {
    let failure = known_failure(cause).unwrap_or_else(|| Failure::of(cause));
    format!("{failure}, so nothing was changed. {}", failure.remedy())
}

impl From<ConnectorError> for Error {
    fn from(error: ConnectorError) -> Self {
        match error {
            ConnectorError::Invalid { field, message } => Self::Invalid { field, message },
            ConnectorError::Upstream(message) => Self::Upstream(message),
        }
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        error.log();
        let code = match error {
            Error::Invalid { .. } => ErrorCode::InvalidArguments,
            Error::Unauthenticated(_) => ErrorCode::Unauthorized,
            Error::Forbidden(_) => ErrorCode::Forbidden,
            Error::NotFound(_) => ErrorCode::NotFound,
            Error::Throttled(_) => ErrorCode::Throttled,
            _ => ErrorCode::UpstreamError,
        };
        Self::new(code, error.to_string())
    }
}
