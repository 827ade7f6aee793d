//! A few connections, lent in turn.
//!
//! sqlx's pool tests a returned connection with no deadline, so each silent failover would cost it
//! some of its places for good. Here a connection that is in any doubt is dropped.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::BoxStream;
use sqlx::any::{AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, Error, Execute, Executor, SqlStr};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::db::{RowOrEnd, streamed};
use super::dial::{Dialer, Limits};
use super::{Db, Dialect, PATIENCE};
use crate::budget::Urgency;

/// A connection that has just answered is not tested again.
const FRESH_FOR: Duration = Duration::from_millis(50);
const PING_WITHIN: Duration = Duration::from_secs(2);
const KEEP_IDLE_FOR: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    dialer: Arc<Dialer>,
    limits: Limits,
    size: u32,
    places: Arc<Semaphore>,
    /// Each with the time of its return, the latest last.
    idle: Mutex<Vec<(Db, Instant)>>,
}

/// Goes back to its pool when dropped.
pub(crate) struct Pooled {
    pool: Pool,
    lent: Option<(Db, OwnedSemaphorePermit)>,
}

/// Undone when dropped.
pub(crate) struct Transaction {
    db: Pooled,
    _urgency: Urgency,
}

impl Pool {
    pub(super) fn new(dialer: &Arc<Dialer>, size: u32, limits: Limits) -> Self {
        let places = Arc::new(Semaphore::new(size as usize));
        Self(Arc::new(Shared {
            dialer: dialer.clone(),
            limits,
            size,
            places,
            idle: <_>::default(),
        }))
    }

    pub(super) async fn acquire(&self) -> Result<Pooled, Error> {
        let Shared { dialer, limits, places, .. } = &*self.0;
        let place = timeout(limits.queue, places.clone().acquire_owned()).await;
        let place = place.map_err(|_| Error::PoolTimedOut)?.map_err(|_| Error::PoolClosed)?;
        let mut db = match self.working_connection().await {
            Some(db) => db,
            None => Box::pin(dialer.dial(*limits)).await?,
        };
        db.allow(limits.query);
        Ok(Pooled { pool: self.clone(), lent: Some((db, place)) })
    }

    pub(super) async fn begin(&self) -> Result<Transaction, Error> {
        let (urgency, mut db) = (Urgency::new(), self.acquire().await?);
        db.begin().await?;
        Ok(Transaction { db, _urgency: urgency })
    }

    /// If the newest idle connection has died, the older ones are not worth a wait each.
    async fn working_connection(&self) -> Option<Db> {
        let (mut db, since) = self.idle().pop()?;
        db.allow(PING_WITHIN);
        let is_trusted = db.dialect == Dialect::Sqlite || since.elapsed() < FRESH_FOR;
        if !db.is_broken() && (is_trusted || db.ping().await.is_ok()) {
            return Some(db);
        }
        self.idle().clear();
        None
    }

    fn take_back(&self, db: Db) {
        if db.is_clean() && !db.is_broken() {
            self.idle().push((db, Instant::now()));
        }
    }

    pub(super) async fn close_unused(&self) {
        let is_unused = |(_, since): &mut (Db, Instant)| since.elapsed() > KEEP_IDLE_FOR;
        let unused = Vec::from_iter(self.idle().extract_if(.., is_unused));
        join_all(unused.into_iter().map(|(db, _)| db.close())).await;
    }

    /// Waits for the connections that are lent.
    pub(super) async fn close(&self) {
        let _all = self.0.places.acquire_many(self.0.size).await;
        self.0.places.close();
        let idle = std::mem::take(&mut *self.idle());
        for (db, _) in idle {
            db.close().await;
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Db, Instant)>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let Some((mut db, place)) = self.lent.take() else { return };
        if db.is_clean() || db.is_broken() {
            return self.pool.take_back(db);
        }
        let (pool, Ok(runtime)) = (self.pool.clone(), Handle::try_current()) else { return };
        runtime.spawn(async move {
            db.allow(PATIENCE);
            if db.clean().await.is_ok() {
                pool.take_back(db);
            }
            drop(place);
        });
    }
}

impl Transaction {
    pub(crate) async fn commit(mut self) -> Result<(), Error> {
        self.db.commit().await
    }

    pub(crate) async fn rollback(mut self) -> Result<(), Error> {
        self.db.rollback().await
    }
}

impl Deref for Pooled {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.lent.as_ref().expect("the connection is lent until the drop").0
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.lent.as_mut().expect("the connection is lent until the drop").0
    }
}

impl Deref for Transaction {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.db
    }
}

impl<'c> Executor<'c> for &'c Pool {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, Result<RowOrEnd, Error>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        streamed(async move { self.acquire().await?.run(query).await })
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, Result<Option<AnyRow>, Error>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        Box::pin(async move { self.acquire().await?.fetch_optional(query).await })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, Result<AnyStatement, Error>>
    where
        'c: 'e,
    {
        Box::pin(async move { self.acquire().await?.prepare_with(sql, parameters).await })
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("size", &self.0.size).finish_non_exhaustive()
    }
}
