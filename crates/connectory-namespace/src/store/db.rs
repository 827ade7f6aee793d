//! One connection to either database, on which every query has a deadline.
//!
//! sqlx's own `AnyConnection` waits for ever on a server that neither answers nor hangs up, and
//! takes its options only as a URL, which cannot say what PgBouncer needs.

use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, Either, Error, Execute, Executor, SqlSafeStr, SqlStr};
use sqlx_core::any::AnyConnectionBackend;
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use super::{Dialect, PATIENCE};

pub(super) type RowOrEnd = Either<AnyQueryResult, AnyRow>;

pub(crate) struct Db {
    backend: Box<dyn AnyConnectionBackend>,
    watch: Watch,
    pub(super) dialect: Dialect,
}

struct Watch {
    deadline: Duration,
    /// Cancelled when the server that this connection leads to has gone silent.
    severed: CancellationToken,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    /// A query is under way, or was when its caller went away.
    Busy,
    Broken,
}

impl Watch {
    async fn over<T>(&mut self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.state == State::Broken {
            return Err(timed_out());
        }
        self.state = State::Busy;
        let work = tokio::time::timeout(self.deadline, work);
        let finished = self.severed.run_until_cancelled(work).await.and_then(Result::ok);
        let outcome = finished.unwrap_or_else(|| Err(timed_out()));
        self.state = match outcome.as_ref().map_err(Failure::of) {
            // After a failover, only a new connection leads to the server that takes writes.
            Err(Failure::Away | Failure::ReadOnly) => State::Broken,
            _ => State::Ready,
        };
        outcome
    }
}

pub(super) fn timed_out() -> Error {
    Error::Io(ErrorKind::TimedOut.into())
}

impl Db {
    pub(super) fn new(
        backend: Box<dyn AnyConnectionBackend>,
        dialect: Dialect,
        severed: CancellationToken,
    ) -> Self {
        Self { backend, dialect, watch: Watch { deadline: PATIENCE, severed, state: State::Ready } }
    }

    /// How long each query may take from now on.
    pub(super) fn allow(&mut self, deadline: Duration) {
        self.watch.deadline = deadline;
    }

    pub(super) fn is_broken(&self) -> bool {
        self.watch.state == State::Broken || self.watch.severed.is_cancelled()
    }

    /// Whether its next user would find it as if it were new.
    pub(super) fn is_clean(&self) -> bool {
        self.watch.state == State::Ready && !self.backend.is_in_transaction()
    }

    /// Waits out an abandoned query, and undoes an abandoned transaction.
    pub(super) async fn clean(&mut self) -> Result<(), Error> {
        self.ping().await?;
        self.rollback().await
    }

    pub(super) async fn ping(&mut self) -> Result<(), Error> {
        self.watch.over(self.backend.ping()).await
    }

    pub(super) async fn begin(&mut self) -> Result<(), Error> {
        let statement = (self.dialect == Dialect::Sqlite).then(|| "BEGIN IMMEDIATE".into_sql_str());
        self.watch.over(self.backend.begin(statement)).await
    }

    pub(super) async fn commit(&mut self) -> Result<(), Error> {
        self.watch.over(self.backend.commit()).await
    }

    pub(super) async fn rollback(&mut self) -> Result<(), Error> {
        self.watch.over(self.backend.rollback()).await
    }

    pub(super) async fn close(mut self) {
        let _ = self.watch.over(self.backend.close()).await;
    }

    pub(super) async fn run<'q>(
        &mut self,
        mut query: impl Execute<'q, Any>,
    ) -> Result<Vec<RowOrEnd>, Error> {
        let arguments = query.take_arguments().map_err(Error::Encode)?;
        let persistent = query.persistent();
        let steps = self.backend.fetch_many(query.sql(), persistent, arguments);
        self.watch.over(steps.try_collect()).await
    }
}

/// The steps of a query that was run to its end under one deadline.
pub(super) fn streamed<'e>(
    steps: impl Future<Output = Result<Vec<RowOrEnd>, Error>> + Send + 'e,
) -> BoxStream<'e, Result<RowOrEnd, Error>> {
    steps.map_ok(|steps| stream::iter(steps).map(Ok)).try_flatten_stream().boxed()
}

impl<'c> Executor<'c> for &'c mut Db {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, Result<RowOrEnd, Error>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        streamed(self.run(query))
    }

    fn fetch_optional<'e, 'q: 'e, E>(
        self,
        mut query: E,
    ) -> BoxFuture<'e, Result<Option<AnyRow>, Error>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        Box::pin(async move {
            let arguments = query.take_arguments().map_err(Error::Encode)?;
            let persistent = query.persistent();
            self.watch.over(self.backend.fetch_optional(query.sql(), persistent, arguments)).await
        })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, Result<AnyStatement, Error>>
    where
        'c: 'e,
    {
        self.watch.over(self.backend.prepare_with(sql, parameters)).boxed()
    }
}

impl fmt::Debug for Db {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dialect.fmt(f)
    }
}
