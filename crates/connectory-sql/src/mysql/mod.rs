//! MySQL and MariaDB, spoken through `mysql_common`.

mod catalog;
mod columns;
mod estimate;
mod guard;
mod login;
mod packets;
mod session;
mod values;

use async_trait::async_trait;
use serde_json::Value;

use self::session::MysqlSession;
use crate::engine::{Account, Engine, Facts};
use crate::failure::Failure;
use crate::lexer::Dialect;
use crate::rows::Table;
use crate::session::{Backend, Login, Session, Tls};

pub(crate) struct Mysql;

#[async_trait]
impl Engine for Mysql {
    fn facts(&self) -> &'static Facts {
        &Facts {
            title: "MySQL",
            dialect: Dialect::Mysql,
            schemes: &["mysql", "mariadb"],
            port: 3306,
            example_url: "mysql://db.example.com:3306/shop",
            placeholders: "? for each",
            make_a_reader: "create user reader identified by '…'; grant select on shop.* to reader",
            account: "SHOW GRANTS",
            catalog: catalog::CATALOG,
        }
    }

    async fn connect(
        &self,
        login: &Login,
        tls: Tls,
    ) -> Result<(Box<dyn Session>, Backend), Failure> {
        let (wire, server, backend) = login::log_in(login, tls).await?;
        Ok((Box::new(MysqlSession::new(wire, server)), backend))
    }

    async fn cancel(&self, login: &Login, backend: Backend) -> Result<(), Failure> {
        let (wire, server, _) = login::log_in(login, backend.tls).await?;
        let mut session = MysqlSession::new(wire, server);
        session.command(&format!("KILL QUERY {}", backend.id)).await?;
        let goodbye = session.goodbye();
        session.wire().say(goodbye);
        Ok(())
    }

    fn account(&self, answer: &Table) -> Account {
        let grants = answer.rows.iter().filter_map(|row| row.first()?.as_str());
        Account { privilege: guard::privilege(grants), can_lift_read_only: false }
    }

    fn admit_read(&self, sql: &str, _: &Account) -> Result<(), Failure> {
        guard::admit_read(sql)
    }

    fn plan<'a>(&self, sql: &str, parameters: &[&'a Value]) -> Option<(String, Vec<&'a Value>)> {
        estimate::plan(sql, parameters)
    }

    fn estimated_rows(&self, plan: &Table) -> Option<u64> {
        estimate::rows(plan)
    }
}
