//! PostgreSQL, spoken through `postgres-protocol`.
//!
//! Results are asked for as text, which the server can give for any type, and which goes into JSON
//! with next to no conversion.

mod catalog;
mod guard;
mod login;
mod messages;
mod session;
mod types;
mod values;

use async_trait::async_trait;
use serde_json::Value;

use self::session::PostgresSession;
use crate::engine::{Account, Engine, Facts};
use crate::failure::Failure;
use crate::lexer::Dialect;
use crate::rows::Table;
use crate::session::{Backend, Login, Session, Tls};

pub(crate) struct Postgres;

#[async_trait]
impl Engine for Postgres {
    fn facts(&self) -> &'static Facts {
        &Facts {
            title: "PostgreSQL",
            dialect: Dialect::Postgres,
            schemes: &["postgres", "postgresql"],
            port: 5432,
            example_url: "postgres://db.example.com:5432/shop",
            placeholders: "$1, $2 and so on",
            make_a_reader: "create role reader login password '…' in role pg_read_all_data",
            account: catalog::ACCOUNT,
            catalog: catalog::CATALOG,
        }
    }

    async fn connect(
        &self,
        login: &Login,
        tls: Tls,
    ) -> Result<(Box<dyn Session>, Backend), Failure> {
        let (wire, backend) = login::log_in(login, tls).await?;
        Ok((Box::new(PostgresSession::new(wire)), backend))
    }

    async fn cancel(&self, login: &Login, backend: Backend) -> Result<(), Failure> {
        login::cancel(login, backend).await
    }

    fn account(&self, answer: &Table) -> Account {
        Account {
            privilege: answer.first("privilege").as_str().map(str::to_owned),
            can_lift_read_only: answer.first("can_lift_read_only") != false,
        }
    }

    fn admit_read(&self, sql: &str, account: &Account) -> Result<(), Failure> {
        guard::admit_read(sql, account)
    }

    fn plan<'a>(&self, sql: &str, parameters: &[&'a Value]) -> Option<(String, Vec<&'a Value>)> {
        // After a list of options, the grammar takes no other, such as `analyze`.
        Some((format!("EXPLAIN (ANALYZE false, FORMAT JSON) {sql}"), parameters.to_vec()))
    }

    fn estimated_rows(&self, plan: &Table) -> Option<u64> {
        let mut node = &plan.first("QUERY PLAN")[0]["Plan"];
        // A change's own node counts the rows that it returns. Its input counts those it changes.
        let is_change = |node: &Value| node["Node Type"] == "ModifyTable";
        let mut children = node["Plans"].as_array().into_iter().flatten();
        if !is_change(node) {
            node = children.find(|child| is_change(child)).unwrap_or(node);
        }
        if is_change(node) {
            node =
                node["Plans"].as_array()?.iter().find(|it| it["Parent Relationship"] == "Outer")?;
        }
        node["Plan Rows"].as_u64()
    }
}
