//! What a failed query says of the database, in the terms that decide what to do next.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe())]
pub(crate) enum Failure {
    /// It is down, unreachable or silent.
    Away,
    /// Someone else holds a lock, or every connection.
    Busy,
    Full,
    ReadOnly,
    /// Its disk returned an error.
    Disk,
    /// It works, and will not take these values however often it is asked.
    Rejected,
    Other,
}

impl Failure {
    pub(crate) fn of(error: &sqlx::Error) -> Self {
        let refusal = match error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::PoolTimedOut => return Self::Busy,
            sqlx::Error::Encode(_) => return Self::Rejected,
            _ => return Self::Away,
        };
        let code = refusal.code().unwrap_or_default();
        match refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
            Some(_) => Self::of_sqlite(code.parse().unwrap_or_default()),
            None => Self::of_postgres(&code),
        }
    }

    /// <https://sqlite.org/rescode.html>. The low byte of an extended code is its primary one.
    fn of_sqlite(code: u32) -> Self {
        match code & 0xff {
            5 | 6 => Self::Busy,
            8 => Self::ReadOnly,
            10 => Self::Disk,
            13 => Self::Full,
            18..=20 => Self::Rejected,
            _ => Self::Other,
        }
    }

    /// <https://www.postgresql.org/docs/current/errcodes-appendix.html>
    fn of_postgres(code: &str) -> Self {
        match (code, code.get(..2).unwrap_or_default()) {
            ("25006", _) => Self::ReadOnly,
            ("53100", _) => Self::Full,
            ("55P03" | "57014", _) | (_, "40") => Self::Busy,
            ("25P03", _) | (_, "08" | "57") => Self::Away,
            (_, "22" | "23" | "54") => Self::Rejected,
            (_, "58") => Self::Disk,
            _ => Self::Other,
        }
    }

    /// The start of a sentence for anyone, since it quotes nothing.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Busy => "Connectory's database is busy",
            Self::Full => "The disk of Connectory's database is full",
            Self::ReadOnly => "Connectory's database is read-only",
            Self::Disk => "The disk of Connectory's database is full or failing",
            Self::Away | Self::Rejected | Self::Other => "Connectory's database is not available",
        }
    }

    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::Full | Self::Disk => "An admin must free some space.",
            _ => "Try again shortly.",
        }
    }
}
