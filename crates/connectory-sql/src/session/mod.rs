//! Sessions with a database: how they are opened, protected, lent out and closed.
//!
//! A session goes back to its pool only once the server has confirmed that it was reset. Any other
//! is closed, and what it was running is cancelled. That costs a login after each cut result, and
//! means that no call can meet what another left behind.

mod login;
mod pool;
mod tls;
mod wire;

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

pub(crate) use self::login::{Backend, Login, Tls};
pub(crate) use self::pool::{Member, Pool};
pub(crate) use self::wire::Wire;
use crate::failure::Failure;
use crate::rows::Rows;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// In a read-only transaction, which is rolled back.
    Read,
    /// In a transaction of its own, which is committed.
    Change,
}

#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub sql: &'a str,
    pub parameters: &'a [&'a Value],
    pub access: Access,
    pub timeout: Duration,
}

impl Statement<'_> {
    /// The server's own limit, for when we are no longer there to cancel. Ours comes first, because
    /// MySQL lets some statements that it stops end as if they had succeeded.
    pub(crate) fn server_timeout(&self) -> Duration {
        self.timeout + Duration::from_secs(2)
    }
}

/// How far a session has come with a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Reset, and fit for another call.
    Clean,
    /// The statement has not been told to run.
    Preparing,
    /// It may be running, and has no effect unless the session goes on.
    Running,
    /// It may take effect whatever becomes of the session.
    Committing,
    /// Nothing is running, and the session is not to be used again.
    Spent,
}

#[async_trait]
pub(crate) trait Session: Send {
    /// Has the server parse `statement` and resolve its names, and runs nothing.
    async fn check(&mut self, statement: Statement<'_>) -> Result<(), Failure>;

    /// A read returns as soon as `rows` is cut, with the statement still running.
    async fn run(&mut self, statement: Statement<'_>, rows: &mut Rows) -> Result<(), Failure>;

    fn stage(&self) -> Stage;

    fn wire(&mut self) -> &mut Wire;

    /// Tells the server that the session ends, so that it logs no broken connection.
    fn goodbye(&self) -> &'static [u8];
}
