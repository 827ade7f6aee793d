//! What differs between PostgreSQL and MySQL.

use async_trait::async_trait;
use serde_json::Value;

use crate::failure::Failure;
use crate::lexer::Dialect;
use crate::rows::Table;
use crate::session::{Backend, Login, Session, Tls};

#[async_trait]
pub(crate) trait Engine: Send + Sync {
    fn facts(&self) -> &'static Facts;

    async fn connect(
        &self,
        login: &Login,
        tls: Tls,
    ) -> Result<(Box<dyn Session>, Backend), Failure>;

    /// Asks the server to stop what another session is running.
    async fn cancel(&self, login: &Login, backend: Backend) -> Result<(), Failure>;

    /// Reads the result of [`Facts::account`].
    fn account(&self, answer: &Table) -> Account;

    /// Refuses what a read-only transaction would not hold.
    fn admit_read(&self, sql: &str, account: &Account) -> Result<(), Failure>;

    /// The read that plans `sql` without running it, and its parameters.
    fn plan<'a>(&self, sql: &str, parameters: &[&'a Value]) -> Option<(String, Vec<&'a Value>)>;

    /// Reads the result of [`Self::plan`].
    fn estimated_rows(&self, plan: &Table) -> Option<u64>;
}

pub(crate) struct Facts {
    pub title: &'static str,
    pub dialect: Dialect,
    /// The first is also the connector's name.
    pub schemes: &'static [&'static str],
    pub port: u16,
    pub example_url: &'static str,
    /// How a statement marks its parameters, for an agent.
    pub placeholders: &'static str,
    /// How a manager makes an account that can only read.
    pub make_a_reader: &'static str,
    pub account: &'static str,
    pub catalog: Catalog,
}

/// Statements about the database's tables. Each takes one parameter.
pub(crate) struct Catalog {
    /// Takes text to search for.
    pub tables: &'static str,
    /// Takes a table's name, as those below do, and gives at most one row.
    pub table: &'static str,
    pub columns: &'static str,
    pub indexes: &'static str,
    pub references: &'static str,
    pub referenced_by: &'static str,
}

/// What a login may do beyond its tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Account {
    /// How it reaches past a read-only transaction, such as "is a superuser".
    pub privilege: Option<String>,
    /// It may set sequences, on a server where a statement can switch read-only mode off.
    pub can_lift_read_only: bool,
}
