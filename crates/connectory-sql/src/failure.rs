//! The ways in which a statement fails.

use std::io;

use connectory_toolkit::{ErrorCode, ToolError};

#[derive(Debug)]
pub(crate) enum Failure {
    /// The database said no.
    Database(Box<DatabaseError>),
    /// We did.
    Refused(ToolError),
    /// The connection broke, or spoke nonsense.
    Lost(io::Error),
}

#[derive(Debug, Default)]
pub(crate) struct DatabaseError {
    pub message: String,
    pub sqlstate: String,
    /// MySQL's own number for it.
    pub number: Option<u16>,
    /// In characters of the statement, from 1.
    pub position: Option<usize>,
    /// Further sentences, each with its label.
    pub details: Vec<(&'static str, String)>,
}

impl Failure {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Refused(ToolError::invalid_arguments(message))
    }

    /// Refuses to run a statement as a read, because of `reason`.
    pub(crate) fn not_a_read(reason: &str) -> Self {
        let message = format!(
            "This tool is read-only, and {reason}. Nothing was run. A change needs a tool that \
             may write, such as `execute`."
        );
        Self::Refused(ToolError::new(ErrorCode::Forbidden, message))
    }

    pub(crate) fn check_parameter_count(taken: usize, given: usize) -> Result<(), Self> {
        if taken == given {
            return Ok(());
        }
        Err(Self::invalid(format!(
            "The statement has placeholders for {taken} parameters, and {given} came with it."
        )))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Lost(error)
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::Refused(error)
    }
}

impl From<DatabaseError> for Failure {
    fn from(error: DatabaseError) -> Self {
        Self::Database(Box::new(error))
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Database(error) => Self::new(error.code(), error.to_string()),
            Failure::Refused(error) => error,
            Failure::Lost(cause) => {
                Self::upstream(format!("The connection to the database failed: {cause}."))
            }
        }
    }
}

/// What a server sent is not its protocol.
pub(crate) fn unexpected() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the server's answer was not understood")
}

impl DatabaseError {
    pub(crate) fn is_syntax(&self) -> bool {
        self.sqlstate == "42601" || self.number == Some(1064)
    }

    pub(crate) fn code(&self) -> ErrorCode {
        // MySQL files very different errors under one SQLSTATE, so its numbers come first.
        match (self.number, self.sqlstate.as_bytes()) {
            (Some(1044 | 1142 | 1143 | 1227 | 1370), _) | (_, b"42501" | b"25006") => {
                ErrorCode::Forbidden
            }
            (Some(1040 | 1203 | 1226), _) | (_, b"53300") => ErrorCode::Throttled,
            (Some(1205 | 1317 | 1969 | 3024), _) | (_, b"57014") => ErrorCode::Timeout,
            (Some(1049), _) | (_, b"3D000") => ErrorCode::NotFound,
            (_, [b'2', b'8', ..]) => ErrorCode::Unauthorized,
            (_, [b'4', b'2', ..] | [b'2', b'1'..=b'3', ..]) => ErrorCode::InvalidArguments,
            _ => ErrorCode::UpstreamError,
        }
    }
}

impl std::fmt::Display for DatabaseError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (", self.message)?;
        if let Some(number) = self.number {
            write!(f, "error {number}, ")?;
        }
        write!(f, "SQLSTATE {}", self.sqlstate)?;
        if let Some(position) = self.position {
            write!(f, ", position {position}")?;
        }
        write!(f, ")")?;
        self.details.iter().try_for_each(|(label, text)| write!(f, "\n{label}: {text}"))
    }
}
