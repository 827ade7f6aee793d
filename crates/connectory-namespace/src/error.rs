//! Why the namespace did not do what it was asked. Each message is fit to show to the caller.

use connectory_toolkit::{ErrorCode, ToolError};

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
    /// Another service failed us.
    #[error("{0}")]
    Upstream(String),
    #[error("Connectory's database is not available, so nothing was changed. Try again shortly.")]
    Database(#[from] sqlx::Error),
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

    /// Writes to the log what the message keeps from the caller.
    pub fn log(&self) {
        match self {
            Self::Database(cause) => tracing::error!(%cause, "the database failed"),
            Self::Corrupt(cause) => tracing::error!(cause, "stored data cannot be read"),
            _ => {}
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
            _ => ErrorCode::UpstreamError,
        };
        Self::new(code, error.to_string())
    }
}
