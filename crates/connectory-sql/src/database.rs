//! One connection's database: the rules around a statement that are the same on every engine.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{Effect, ErrorCode, Exchange, ToolError, Upstream};
use serde_json::Value;
use tokio::time::timeout;

use crate::address::Address;
use crate::engine::{Account, Engine};
use crate::failure::Failure;
use crate::rows::{Rows, Table};
use crate::session::{Access, Login, Member, Pool, Stage, Statement};

/// An agent's statement is judged by what the account could do no longer ago than this.
const ACCOUNT_AGE: Duration = Duration::from_secs(1);
/// Of the result of a statement of our own.
const TABLE_BYTES: usize = 1 << 20;
/// An approver is waiting for it.
const ESTIMATE_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Database {
    pub engine: &'static dyn Engine,
    pub address: Arc<Address>,
    pub pool: Arc<Pool>,
    pub timeout: Duration,
    /// A database that has all of these tables is refused.
    pub off_limits: &'static [&'static str],
}

/// The database as one grant sees it.
pub(crate) struct Client<'a> {
    database: &'a Database,
    member: Arc<Member>,
}

/// Who wrote a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Agent,
    Manager,
}

impl Database {
    pub(crate) async fn client(&self, upstream: &Upstream<'_>) -> Result<Client<'_>, Failure> {
        let credential = upstream.resolver.resolve().await?;
        let member = self.pool.member(&credential, || {
            let dialer = upstream.transport.dialer();
            Ok(Login {
                engine: self.engine,
                address: self.address.clone(),
                credential: credential.clone(),
                dialer: dialer.map_err(|error| Exchange::new(Effect::Read).failed(error))?,
            })
        })?;
        let client = Client { database: self, member };
        if client.member.account(Duration::MAX).is_none() {
            Box::pin(client.first_look()).await?;
        }
        Ok(client)
    }

    pub(crate) fn statement<'a>(
        &self,
        sql: &'a str,
        parameters: &'a [&'a Value],
        access: Access,
    ) -> Statement<'a> {
        Statement { sql, parameters, access, timeout: self.timeout }
    }
}

impl Client<'_> {
    pub(crate) async fn run(
        &self,
        statement: Statement<'_>,
        author: Author,
        empty: Rows,
    ) -> Result<Rows, Failure> {
        self.admit(statement, author).await?;
        self.send(statement, &empty).await
    }

    /// Fails if `statement` could not run, and runs nothing.
    pub(crate) async fn check(&self, statement: Statement<'_>) -> Result<(), Failure> {
        self.admit(statement, Author::Manager).await?;
        self.parse(statement).await
    }

    /// Runs a read of our own.
    pub(crate) async fn table(&self, sql: &str, parameters: &[&Value]) -> Result<Table, Failure> {
        let statement = self.database.statement(sql, parameters, Access::Read);
        Ok(self.send(statement, &Rows::new(TABLE_BYTES)).await?.into_table()?)
    }

    pub(crate) async fn account(&self) -> Result<Account, Failure> {
        if let Some(account) = self.member.account(ACCOUNT_AGE) {
            return Ok(account);
        }
        let Database { engine, pool, .. } = self.database;
        let account = engine.account(&Box::pin(self.table(engine.facts().account, &[])).await?);
        // A MySQL session keeps the privileges that it started with.
        if self.member.remember(account.clone()).is_some_and(|before| before != account) {
            pool.close_idle(&self.member);
        }
        Ok(account)
    }

    /// How many rows the planner expects. Planning can call functions, so a privileged account,
    /// which no transaction holds, is not asked.
    pub(crate) async fn estimate(&self, sql: &str, parameters: &[&Value]) -> Option<u64> {
        let engine = self.database.engine;
        let account = self.account().await.ok().filter(|account| account.privilege.is_none())?;
        let (sql, parameters) = engine.plan(sql, parameters)?;
        engine.admit_read(&sql, &account).ok()?;
        let plan = timeout(ESTIMATE_TIMEOUT, self.table(&sql, &parameters)).await.ok()?.ok()?;
        engine.estimated_rows(&plan)
    }

    /// Goes by the database's tables, since it may be reached under any name.
    async fn first_look(&self) -> Result<(), Failure> {
        let Database { engine, off_limits, .. } = self.database;
        let mut is_off_limits = !off_limits.is_empty();
        for name in *off_limits {
            is_off_limits = is_off_limits
                && !self
                    .table(engine.facts().catalog.table, &[&(*name).into()])
                    .await?
                    .rows
                    .is_empty();
        }
        if is_off_limits {
            let message = "This database is Connectory's own store, which no connection may reach: \
                           its agents could approve their own calls.";
            return Err(ToolError::new(ErrorCode::Forbidden, message).into());
        }
        self.account().await.map(drop)
    }

    async fn admit(&self, statement: Statement<'_>, author: Author) -> Result<(), Failure> {
        let account = match (statement.access, author) {
            (Access::Change, _) => return Ok(()),
            (Access::Read, Author::Agent) => self.account().await?,
            (Access::Read, Author::Manager) => Account::default(),
        };
        let Err(refusal) = self.database.engine.admit_read(statement.sql, &account) else {
            return Ok(());
        };
        // `selec 1` deserves the database's own words.
        match Box::pin(self.parse(statement)).await {
            Err(Failure::Database(error)) if error.is_syntax() => Err(Failure::Database(error)),
            _ => Err(refusal),
        }
    }

    async fn parse(&self, statement: Statement<'_>) -> Result<(), Failure> {
        let mut lease = self.database.pool.lease(&self.member, statement.timeout).await?;
        let outcome = timeout(statement.timeout, lease.session().check(statement)).await;
        outcome.unwrap_or_else(|_| Err(out_of_time(statement)))
    }

    /// A session that has been idle may turn out dead. The statement then goes to a new one, unless
    /// it is a change that the old one may have received.
    async fn send(&self, statement: Statement<'_>, empty: &Rows) -> Result<Rows, Failure> {
        let pool = &self.database.pool;
        let mut may_retry = true;
        loop {
            let mut lease = pool.lease(&self.member, statement.timeout).await?;
            let mut rows = empty.clone();
            let outcome = lease.run(statement, &mut rows).await;
            let stage = lease.session().stage();
            let is_unsent = statement.access == Access::Read || stage == Stage::Preparing;
            return Err(match outcome {
                Some(Ok(())) => return Ok(rows),
                Some(Err(Failure::Lost(cause))) if stage == Stage::Committing => {
                    ToolError::outcome_unknown(cause).into()
                }
                None if stage == Stage::Committing => {
                    ToolError::outcome_unknown("the database did not answer in time").into()
                }
                Some(Err(Failure::Lost(_))) if is_unsent && lease.is_reused && may_retry => {
                    pool.close_idle(&self.member);
                    may_retry = false;
                    continue;
                }
                Some(Err(Failure::Lost(cause))) => ToolError::upstream(format!(
                    "The connection to the database failed: {cause}. Nothing was committed."
                ))
                .into(),
                Some(Err(failure)) if !lease.is_cancelled => failure,
                Some(Err(_)) | None => out_of_time(statement),
            });
        }
    }
}

fn out_of_time(statement: Statement<'_>) -> Failure {
    let message = format!(
        "The statement was cancelled at its limit of {} s. Ask for less, or a manager can raise the \
         setting `timeout_seconds`.",
        statement.timeout.as_secs()
    );
    ToolError::new(ErrorCode::Timeout, message).into()
}
