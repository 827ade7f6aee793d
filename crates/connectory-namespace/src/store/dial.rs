//! Opening connections, with the settings that keep one replica from holding up the others.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use secrecy::ExposeSecret;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Error, Executor};
use tokio_util::sync::CancellationToken;

use super::{Database, Db, Dialect, within_patience};

const PRAGMAS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 67108864";

/// PostgreSQL gives up this long before we do, so that a slow query is told from a silent server.
const MARGIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// For a free connection.
    pub(super) queue: Duration,
    pub(super) query: Duration,
    /// How long a transaction may do nothing, which is how long a frozen replica keeps its locks.
    pub(super) pause: Duration,
}

impl Limits {
    /// The wait for a lock is shorter than a pause, or a frozen replica's sessions would inherit
    /// the lock one after another, and each keep it for a pause of its own.
    ///
    /// Compiling a query to machine code takes 40 ms, and PostgreSQL does it at each run of a trivial
    /// one whose small tables it has never analysed.
    fn for_postgres(self) -> String {
        let (query, pause) = ((self.query - MARGIN).as_millis(), self.pause.as_millis());
        format!(
            "SET statement_timeout = {query}; SET idle_in_transaction_session_timeout = {pause};
             SET lock_timeout = {}; SET jit = off",
            pause * 4 / 5
        )
    }
}

pub(super) enum Target {
    Sqlite(SqliteConnectOptions),
    Postgres(PgConnectOptions),
}

pub(super) struct Dialer {
    pub(super) target: Target,
    /// Shared by every connection made since the database last went silent.
    line: Mutex<CancellationToken>,
}

impl Dialer {
    pub(super) fn new(database: &Database) -> Result<Self, Error> {
        let target = match database {
            Database::Sqlite(path) => {
                let options = SqliteConnectOptions::new().filename(std::path::absolute(path)?);
                Target::Sqlite(options.create_if_missing(true).disable_statement_logging())
            }
            Database::Postgres(url) => {
                // PgBouncer refuses this setting, and the store has no floating-point numbers.
                let options = url.expose_secret().parse::<PgConnectOptions>()?;
                Target::Postgres(options.extra_float_digits(None).disable_statement_logging())
            }
        };
        Ok(Self { target, line: Mutex::default() })
    }

    pub(super) fn dialect(&self) -> Dialect {
        match self.target {
            Target::Sqlite(_) => Dialect::Sqlite,
            Target::Postgres(_) => Dialect::Postgres,
        }
    }

    pub(super) async fn dial(&self, limits: Limits) -> Result<Db, Error> {
        let severed = self.line().clone();
        let mut db = match &self.target {
            Target::Sqlite(options) => {
                let mut db = Db::new(Box::new(options.connect().await?), Dialect::Sqlite, severed);
                db.allow(limits.query);
                db.execute(PRAGMAS).await?;
                db
            }
            Target::Postgres(options) => {
                let backend = within_patience(options.connect()).await?;
                let mut db = Db::new(Box::new(backend), Dialect::Postgres, severed);
                db.execute(AssertSqlSafe(limits.for_postgres())).await?;
                db
            }
        };
        db.allow(limits.query);
        Ok(db)
    }

    /// Fails every query in flight, and retires every connection made so far.
    pub(super) fn sever(&self) {
        std::mem::take(&mut *self.line()).cancel();
    }

    pub(super) fn line(&self) -> MutexGuard<'_, CancellationToken> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
