//! Running one statement on PostgreSQL.
//!
//! Only the extended protocol is used, in which the server refuses a second statement. A read, the
//! transaction around it and the reset after it go out in one write and come back in one answer.
//! Nothing is prepared under a name, so that `DISCARD ALL` loses nothing and poolers work.

use std::collections::HashMap;
use std::io;

use async_trait::async_trait;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, Message, RowDescriptionBody};
use postgres_protocol::message::frontend;
use postgres_protocol::{IsNull, Oid};
use serde_json::Value;

use super::messages::{self, Received};
use super::types::{self, Types};
use super::values::Shape;
use crate::failure::{Failure, unexpected};
use crate::lexer::Dialect;
use crate::rows::Rows;
use crate::session::{Access, Session, Stage, Statement, Wire};

const REMEMBERED_STATEMENTS: usize = 64;
const LONGEST_REMEMBERED: usize = 4096;
const LOOKUP_BYTES: usize = 1 << 20;
/// "Cannot run inside a transaction block", which these statements say before they do anything.
const ACTIVE_TRANSACTION: &str = "25001";
const MAINTENANCE: [&str; 6] = ["vacuum", "create", "drop", "alter", "reindex", "cluster"];

pub(super) struct PostgresSession {
    wire: Wire,
    stage: Stage,
    types: Types,
    /// The types of the parameters of recent reads, whose columns' types are known too.
    described: HashMap<Box<str>, Vec<Oid>>,
    /// Of the result that is arriving.
    shapes: Vec<Shape>,
}

/// What came back beside the rows.
#[derive(Default)]
struct Answer {
    parameters: Vec<Oid>,
    unknown_types: Vec<Oid>,
    /// By the last statement.
    affected: u64,
}

#[async_trait]
impl Session for PostgresSession {
    async fn check(&mut self, statement: Statement<'_>) -> Result<(), Failure> {
        let outcome = self.describe(statement).await;
        self.settle(outcome.map(drop)).await
    }

    async fn run(&mut self, statement: Statement<'_>, rows: &mut Rows) -> Result<(), Failure> {
        let outcome = match statement.access {
            Access::Read => self.read(statement, rows).await,
            Access::Change => Box::pin(self.change(statement, rows)).await,
        };
        if outcome.is_err() {
            self.described.remove(statement.sql);
        } else if statement.access == Access::Read {
            return outcome;
        }
        Box::pin(self.settle(outcome)).await
    }

    fn stage(&self) -> Stage {
        self.stage
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn goodbye(&self) -> &'static [u8] {
        b"X\0\0\0\x04"
    }
}

impl PostgresSession {
    pub(super) fn new(wire: Wire) -> Self {
        let (types, described, shapes) = Default::default();
        Self { wire, stage: Stage::Clean, types, described, shapes }
    }

    async fn read(&mut self, statement: Statement<'_>, rows: &mut Rows) -> Result<(), Failure> {
        let parameters = match self.described.get(statement.sql) {
            Some(known) if known.len() == statement.parameters.len() => known.clone(),
            _ => Box::pin(self.describe(statement)).await?,
        };
        self.stage = Stage::Running;
        self.begin(statement)?;
        self.queue(statement.sql, statement.parameters, &parameters)?;
        self.queue_own("ROLLBACK")?;
        self.queue_own("DISCARD ALL")?;
        let answer = self.exchange(rows, Access::Read).await?;
        if !answer.unknown_types.is_empty() {
            self.described.remove(statement.sql);
        }
        if !rows.is_cut() {
            self.stage = Stage::Clean;
        }
        Ok(())
    }

    async fn change(&mut self, statement: Statement<'_>, rows: &mut Rows) -> Result<(), Failure> {
        // This also shows that the session is alive, while the change can still go to another.
        let parameters = self.describe(statement).await?;
        self.stage = Stage::Running;
        self.begin(statement)?;
        self.queue(statement.sql, statement.parameters, &parameters)?;
        let answer = match self.exchange(rows, Access::Change).await {
            Ok(answer) => {
                self.stage = Stage::Committing;
                self.command(&["COMMIT"]).await?;
                answer
            }
            Err(Failure::Database(error))
                if error.sqlstate == ACTIVE_TRANSACTION
                    && Dialect::Postgres.begins_with(statement.sql, &MAINTENANCE) =>
            {
                self.command(&["ROLLBACK"]).await?;
                self.stage = Stage::Committing;
                self.queue(statement.sql, statement.parameters, &parameters)?;
                self.exchange(rows, Access::Change).await?
            }
            Err(failure) => return Err(failure),
        };
        rows.affected = Some(answer.affected);
        Ok(())
    }

    /// Learns the types that `statement` takes and gives, and returns those that it takes.
    async fn describe(&mut self, statement: Statement<'_>) -> Result<Vec<Oid>, Failure> {
        self.stage = Stage::Preparing;
        self.begin(Statement { access: Access::Read, ..statement })?;
        frontend::parse("", statement.sql, [], &mut self.wire.output)?;
        frontend::describe(b'S', "", &mut self.wire.output)?;
        self.queue_own("ROLLBACK")?;
        let Answer { parameters, unknown_types, .. } =
            self.exchange(&mut Rows::new(0), Access::Read).await?;
        if let Some(wanted) = self.types.missing(parameters.iter().copied().chain(unknown_types)) {
            let mut found = Rows::new(LOOKUP_BYTES);
            self.queue(types::LOOKUP, &wanted.each_ref(), &[0, 0])?;
            self.exchange(&mut found, Access::Change).await?;
            self.types.learn(&found.into_table()?);
        }
        Failure::check_parameter_count(parameters.len(), statement.parameters.len())?;
        if self.described.len() >= REMEMBERED_STATEMENTS {
            self.described.clear();
        }
        if statement.sql.len() <= LONGEST_REMEMBERED {
            self.described.insert(statement.sql.into(), parameters.clone());
        }
        Ok(parameters)
    }

    /// Resets the session, if the server is still in step with us. The outcome stands either way.
    async fn settle(&mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        if self.stage != Stage::Spent && !matches!(outcome, Err(Failure::Lost(_))) {
            // Outside a transaction, `ROLLBACK` alone would put a warning in the server's log.
            let reset: &[_] = match &outcome {
                Ok(()) => &["DISCARD ALL"],
                Err(_) => &["ROLLBACK", "DISCARD ALL"],
            };
            self.stage = self.command(reset).await.map_or(Stage::Spent, |()| Stage::Clean);
        }
        outcome
    }

    fn begin(&mut self, statement: Statement<'_>) -> io::Result<()> {
        self.queue_own(match statement.access {
            Access::Read => "BEGIN READ ONLY",
            Access::Change => "BEGIN",
        })?;
        let milliseconds = statement.server_timeout().as_millis();
        self.queue_own(&format!("SET LOCAL statement_timeout={milliseconds}"))?;
        // Some servers are set to round floats.
        self.queue_own("SET LOCAL extra_float_digits=3")
    }

    async fn command(&mut self, commands: &[&str]) -> Result<(), Failure> {
        commands.iter().try_for_each(|sql| self.queue_own(sql))?;
        self.exchange(&mut Rows::new(0), Access::Change).await.map(drop)
    }

    /// Queues a statement that takes and gives nothing.
    fn queue_own(&mut self, sql: &str) -> io::Result<()> {
        self.parse_and_bind(sql, &[], &[])?;
        frontend::execute("", 0, &mut self.wire.output)
    }

    fn queue(&mut self, sql: &str, values: &[&Value], types: &[Oid]) -> io::Result<()> {
        self.parse_and_bind(sql, values, types)?;
        frontend::describe(b'P', "", &mut self.wire.output)?;
        // With a limit on the rows, the server would not run the statement in parallel.
        frontend::execute("", 0, &mut self.wire.output)
    }

    fn parse_and_bind(&mut self, sql: &str, values: &[&Value], types: &[Oid]) -> io::Result<()> {
        frontend::parse("", sql, [], &mut self.wire.output)?;
        let bind = |(value, oid): (&&Value, &Oid), out: &mut _| {
            if value.is_null() {
                return Ok(IsNull::Yes);
            }
            self.types.shape(*oid).bind(value, out);
            Ok(IsNull::No)
        };
        frontend::bind("", "", [], values.iter().zip(types), bind, [], &mut self.wire.output)
            .map_err(|_| io::Error::other("the statement has too many parameters"))
    }

    /// Sends what is queued and reads its answer: all of it, unless a read's `rows` are cut.
    async fn exchange(&mut self, rows: &mut Rows, access: Access) -> Result<Answer, Failure> {
        frontend::sync(&mut self.wire.output);
        self.wire.flush().await?;
        let (mut answer, mut failure) = (Answer::default(), None);
        while access == Access::Change || !rows.is_cut() {
            let message = match messages::receive(&mut self.wire, rows.limit()).await? {
                Received::Message(message) => message,
                Received::LargeRow(length) => {
                    rows.overflow();
                    if access == Access::Change {
                        self.wire.skip(length).await?;
                    }
                    continue;
                }
            };
            match message {
                Message::DataRow(row) => self.push(&row, rows)?,
                Message::RowDescription(row) => answer.unknown_types = self.start(&row, rows)?,
                Message::ParameterDescription(it) => {
                    answer.parameters = it.parameters().collect()?;
                }
                Message::CommandComplete(done) if access == Access::Change => {
                    let count = done.tag()?.rsplit(' ').next().and_then(|it| it.parse().ok());
                    answer.affected = count.unwrap_or(0);
                }
                Message::CommandComplete(_) | Message::NoData | Message::EmptyQueryResponse => {}
                Message::ErrorResponse(body) => match messages::error(&body)? {
                    (error, true) => return Err(io::Error::other(error.to_string()).into()),
                    (error, false) => failure = Some(error.into()),
                },
                Message::ReadyForQuery(_) => break,
                Message::CopyInResponse(_) | Message::CopyOutResponse(_) => {
                    self.stage = Stage::Spent;
                    let message = "`COPY` to or from the client is not available. Nothing was \
                                   changed. Use `select` or `insert`.";
                    return Err(Failure::invalid(message));
                }
                _ => return Err(unexpected().into()),
            }
        }
        failure.map_or(Ok(answer), Err)
    }

    /// Starts a result, and returns those of its types that are not known.
    fn start(&mut self, row: &RowDescriptionBody, rows: &mut Rows) -> io::Result<Vec<Oid>> {
        let (fields, mut unknown): (Vec<_>, _) = (row.fields().collect()?, Vec::new());
        self.shapes.clear();
        rows.columns(fields.iter().map(|field| {
            let (name, shape) = self.types.get(field.type_oid()).unwrap_or_else(|| {
                unknown.push(field.type_oid());
                ("unknown", Shape::TEXT)
            });
            self.shapes.push(shape);
            (field.name(), name)
        }));
        Ok(unknown)
    }

    fn push(&self, row: &DataRowBody, rows: &mut Rows) -> io::Result<()> {
        rows.push(|json| {
            let mut ranges = row.ranges();
            for shape in &self.shapes {
                match ranges.next()?.ok_or_else(unexpected)? {
                    Some(range) => shape.write(&row.buffer()[range], json),
                    None => _ = json.raw("null"),
                }
                json.raw(",");
            }
            Ok(())
        })
    }
}
