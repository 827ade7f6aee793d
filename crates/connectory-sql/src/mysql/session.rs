//! Running one statement on MySQL.
//!
//! A statement is prepared, which binds its parameters and gives exact floats. A read takes two
//! round trips: one starts the transaction and prepares, and one runs, rolls back and resets.

use std::io;

use async_trait::async_trait;
use mysql_common::constants::{Command, StatusFlags};
use mysql_common::io::ParseBuf;
use mysql_common::packets::StmtPacket;

use super::columns::{Column, Shape};
use super::login::Server;
use super::packets::{self, OK, queue_command};
use super::{guard, values};
use crate::failure::{Failure, unexpected};
use crate::lexer::Dialect;
use crate::rows::{Json, Rows};
use crate::session::{Access, Session, Stage, Statement, Wire};

/// "This command is not supported in the prepared statement protocol yet".
const NOT_PREPARABLE: u16 = 1295;
const MOST_COLUMNS: u64 = 1 << 16;
/// A reset keeps the role and the current database, which these cannot change.
const ROW_CHANGES: [&str; 4] = ["insert", "update", "delete", "replace"];

type WriteRow = fn(&[u8], &[Shape], &mut Json) -> Option<()>;

pub(super) struct MysqlSession {
    wire: Wire,
    server: Server,
    stage: Stage,
}

#[async_trait]
impl Session for MysqlSession {
    async fn check(&mut self, statement: Statement<'_>) -> Result<(), Failure> {
        let outcome = self.prepare(statement).await;
        self.queue_reset();
        self.settle(outcome.map(drop)).await
    }

    async fn run(&mut self, statement: Statement<'_>, rows: &mut Rows) -> Result<(), Failure> {
        let write_row = match self.prepare(statement).await {
            Ok(prepared) => self.queue_execution(statement, prepared),
            Err(failure) => {
                self.queue_reset();
                return self.settle(Err(failure)).await;
            }
        };
        if statement.access == Access::Change {
            return Box::pin(self.change(statement, write_row, rows)).await;
        }
        self.stage = Stage::Running;
        self.queue_reset();
        let outcome = self.results(write_row, rows, Access::Read).await;
        if rows.is_cut() { outcome } else { self.settle(outcome).await }
    }

    fn stage(&self) -> Stage {
        self.stage
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn goodbye(&self) -> &'static [u8] {
        &[1, 0, 0, 0, Command::COM_QUIT as u8]
    }
}

impl MysqlSession {
    pub(super) fn new(wire: Wire, server: Server) -> Self {
        Self { wire, server, stage: Stage::Clean }
    }

    pub(super) async fn command(&mut self, sql: &str) -> Result<(), Failure> {
        queue_command(&mut self.wire, Command::COM_QUERY, sql.as_bytes());
        self.wire.flush().await?;
        self.acknowledgement().await
    }

    async fn acknowledgement(&mut self) -> Result<(), Failure> {
        packets::receive(&mut self.wire).await?.ok()?;
        Ok(())
    }

    /// Starts the transaction and prepares `statement`. Gives its id, unless it is of a kind that
    /// the server cannot prepare.
    async fn prepare(&mut self, statement: Statement<'_>) -> Result<Option<u32>, Failure> {
        self.stage = Stage::Preparing;
        let timeout = statement.server_timeout();
        let settings = match self.server.is_mariadb {
            true => format!("SET NAMES utf8mb4, max_statement_time={}", timeout.as_secs()),
            false => format!("SET NAMES utf8mb4, max_execution_time={}", timeout.as_millis()),
        };
        let begin = match statement.access {
            Access::Read => "START TRANSACTION READ ONLY",
            Access::Change => "START TRANSACTION",
        };
        queue_command(&mut self.wire, Command::COM_QUERY, settings.as_bytes());
        queue_command(&mut self.wire, Command::COM_QUERY, begin.as_bytes());
        queue_command(&mut self.wire, Command::COM_STMT_PREPARE, statement.sql.as_bytes());
        self.wire.flush().await?;
        for _ in [&*settings, begin] {
            self.acknowledgement().await.inspect_err(|failure| {
                if !matches!(failure, Failure::Lost(_)) {
                    self.stage = Stage::Spent;
                }
            })?;
        }
        let prepared: StmtPacket = match packets::receive(&mut self.wire).await {
            Ok(packet) => ParseBuf(&packet.payload).parse(())?,
            Err(Failure::Database(error))
                if error.number == Some(NOT_PREPARABLE)
                    && statement.parameters.is_empty()
                    && !guard::must_return_rows(statement) =>
            {
                return Ok(None);
            }
            Err(failure) => return Err(failure),
        };
        for count in [prepared.num_params(), prepared.num_columns()] {
            // Each list of definitions ends with one more packet.
            for _ in 0..u32::from(count) + u32::from(count > 0) {
                packets::skip(&mut self.wire).await?;
            }
        }
        if prepared.num_columns() == 0 && guard::must_return_rows(statement) {
            return Err(Failure::not_a_read("the statement returns no rows, as with `into`"));
        }
        Failure::check_parameter_count(prepared.num_params().into(), statement.parameters.len())?;
        Ok(Some(prepared.statement_id()))
    }

    fn queue_execution(&mut self, statement: Statement<'_>, prepared: Option<u32>) -> WriteRow {
        let Some(id) = prepared else {
            queue_command(&mut self.wire, Command::COM_QUERY, statement.sql.as_bytes());
            return values::write_text_row;
        };
        let execution = values::execution(id, statement.parameters);
        queue_command(&mut self.wire, Command::COM_STMT_EXECUTE, &execution);
        values::write_binary_row
    }

    async fn change(
        &mut self,
        statement: Statement<'_>,
        write_row: WriteRow,
        rows: &mut Rows,
    ) -> Result<(), Failure> {
        // DDL commits by itself, and some storage engines have no transactions.
        self.stage = Stage::Committing;
        let mut outcome = self.results(write_row, rows, Access::Change).await;
        if outcome.is_ok() {
            outcome = self.command("COMMIT").await;
        }
        if Dialect::Mysql.begins_with(statement.sql, &ROW_CHANGES) {
            self.queue_reset();
            return self.settle(outcome).await;
        }
        if !matches!(outcome, Err(Failure::Lost(_))) {
            self.stage = Stage::Spent;
        }
        outcome
    }

    /// Rolls back, and drops variables, locks, temporary tables and prepared statements.
    fn queue_reset(&mut self) {
        queue_command(&mut self.wire, Command::COM_RESET_CONNECTION, &[]);
    }

    /// Awaits the reset, if the server is still in step with us. The outcome stands either way.
    async fn settle(&mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        if self.stage != Stage::Spent && !matches!(outcome, Err(Failure::Lost(_))) {
            let is_reset = self.wire.flush().await.is_ok() && self.acknowledgement().await.is_ok();
            self.stage = if is_reset { Stage::Clean } else { Stage::Spent };
        }
        outcome
    }

    /// Sends what is queued and reads the statement's results: all, unless a read's `rows` are cut.
    async fn results(
        &mut self,
        write_row: WriteRow,
        rows: &mut Rows,
        access: Access,
    ) -> Result<(), Failure> {
        self.wire.flush().await?;
        let mut has_result = false;
        loop {
            let first = packets::receive(&mut self.wire).await?;
            let (status, affected) = if first.payload.first() == Some(&OK) {
                let ok = first.ok()?;
                rows.last_insert_id = ok.last_insert_id().filter(|_| access == Access::Change);
                (ok.status_flags(), ok.affected_rows())
            } else {
                if std::mem::replace(&mut has_result, true) {
                    rows.cut("The statement gave several results, and only the first is shown.");
                }
                let shapes = self.columns(&first.payload, rows).await?;
                self.rows(&shapes, write_row, rows, access).await?
            };
            rows.affected = (access == Access::Change).then_some(affected);
            if !status.contains(StatusFlags::SERVER_MORE_RESULTS_EXISTS) {
                return Ok(());
            }
        }
    }

    async fn columns(&mut self, first: &[u8], rows: &mut Rows) -> Result<Vec<Shape>, Failure> {
        // A request for one of our files starts with a byte that is no count.
        let count = ParseBuf(first).checked_eat_lenenc_int().filter(|_| first[0] != 0xfb);
        let mut columns = Vec::new();
        for _ in 0..count.filter(|count| *count < MOST_COLUMNS).ok_or_else(unexpected)? {
            let packet = packets::receive(&mut self.wire).await?;
            let column = Column::parse(&packet.payload, self.server.names_types);
            columns.push(column.ok_or_else(unexpected)?);
        }
        packets::receive(&mut self.wire).await?;
        if !rows.is_cut() {
            rows.columns(columns.iter().map(|column| (&*column.name, &*column.type_name)));
        }
        Ok(columns.iter().map(|column| column.shape).collect())
    }

    /// Gives the server's status after the rows, and their number.
    async fn rows(
        &mut self,
        shapes: &[Shape],
        write_row: WriteRow,
        rows: &mut Rows,
        access: Access,
    ) -> Result<(StatusFlags, u64), Failure> {
        let mut count = 0;
        while access == Access::Change || !rows.is_cut() {
            match packets::receive_row(&mut self.wire, rows.limit()).await? {
                Some(packet) if packet.is_eof() => return Ok((status(&packet.payload)?, count)),
                Some(row) => {
                    rows.push(|json| write_row(&row.payload, shapes, json).ok_or_else(unexpected))?;
                }
                None if access == Access::Read => rows.overflow(),
                None => {
                    rows.overflow();
                    packets::skip(&mut self.wire).await?;
                }
            }
            count += 1;
        }
        Ok((StatusFlags::empty(), count))
    }
}

fn status(eof: &[u8]) -> io::Result<StatusFlags> {
    let [_, _, _, low, high] = *eof else { return Err(unexpected()) };
    Ok(StatusFlags::from_bits_truncate(u16::from_le_bytes([low, high])))
}
