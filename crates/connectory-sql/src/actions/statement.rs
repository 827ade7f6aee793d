//! `query`, `execute` and a manager's own statements.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Arguments, Effect, Hints, Preview, Reply, Tool, ToolError, Upstream,
};
use serde_json::Value;

use crate::database::{Author, Database};
use crate::failure::Failure;
use crate::named::NamedStatement;
use crate::rows::Rows;
use crate::session::Access;

/// The audit keeps every statement whole.
const LONGEST_STATEMENT: usize = 64 * 1024;
const MOST_PARAMETERS: usize = i16::MAX as usize;

pub(crate) struct RunStatement {
    pub tool: Tool,
    pub hints: Hints,
    pub database: Arc<Database>,
    pub source: Source,
}

pub(crate) enum Source {
    /// The call's `sql` and `parameters`.
    Agent,
    Manager {
        statement: NamedStatement,
        defaults: Arguments,
    },
}

pub(crate) fn check_text(sql: &str) -> Result<(), String> {
    if sql.trim().is_empty() {
        Err("`sql` is empty.".into())
    } else if sql.len() > LONGEST_STATEMENT {
        Err(format!(
            "`sql` is over its limit of {LONGEST_STATEMENT} bytes. Pass long values as parameters."
        ))
    } else if sql.contains('\0') {
        Err("`sql` cannot hold a NUL character.".into())
    } else {
        Ok(())
    }
}

impl RunStatement {
    /// The statement that the database gets, and its parameters.
    fn fill<'a>(
        &'a self,
        arguments: &'a Arguments,
    ) -> Result<(&'a str, Vec<&'a Value>), ToolError> {
        if let Source::Manager { statement, defaults } = &self.source {
            let value = |name| arguments.get(name).or(defaults.get(name)).unwrap_or(&Value::Null);
            return Ok((&statement.sql, statement.bound.iter().map(value).collect()));
        }
        let sql = self.statement(arguments).unwrap_or_default().trim_start_matches('\u{feff}');
        check_text(sql).map_err(ToolError::invalid_arguments)?;
        let parameters = arguments.get("parameters").and_then(Value::as_array);
        let parameters: Vec<_> = parameters.into_iter().flatten().collect();
        if parameters.len() > MOST_PARAMETERS {
            let message = format!("`parameters` is over its limit of {MOST_PARAMETERS} values.");
            return Err(ToolError::invalid_arguments(message));
        }
        Ok((sql, parameters))
    }

    /// Whatever is called a read, by the action or by a manager, is held to that by the database.
    fn access(&self, upstream: &Upstream<'_>) -> Access {
        match self.tool.effect.min(upstream.effect) {
            Effect::Read => Access::Read,
            Effect::Write | Effect::Destructive => Access::Change,
        }
    }

    fn explain(&self, mut failure: Failure) -> ToolError {
        if let (Source::Manager { statement, .. }, Failure::Database(error)) =
            (&self.source, &mut failure)
        {
            error.position = error.position.map(|position| statement.written_position(position));
        }
        failure.into()
    }
}

#[async_trait]
impl Action for RunStatement {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn statement<'a>(&'a self, arguments: &'a Arguments) -> Option<&'a str> {
        match &self.source {
            Source::Agent => arguments.get("sql")?.as_str(),
            Source::Manager { statement, .. } => Some(&statement.written),
        }
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        let (sql, parameters) = self.fill(arguments)?;
        Ok(Preview::Statement {
            destination: self.database.address.to_string(),
            text: sql.to_owned(),
            parameters: parameters.into_iter().cloned().collect(),
        })
    }

    fn may_exceed_a_read(&self) -> bool {
        matches!(self.source, Source::Agent)
    }

    async fn exceeds_a_read(&self, upstream: &Upstream<'_>) -> Result<Option<String>, ToolError> {
        let account = self.database.client(upstream).await?.account().await?;
        Ok(account.privilege.map(|privilege| {
            format!(
                "The database account {privilege}, so a read-only transaction does not keep it from \
                 the server's files or programs, and `{}` is treated as a write. To read without \
                 approval, connect as an account made like this: {}",
                self.tool.name,
                self.database.engine.facts().make_a_reader
            )
        }))
    }

    async fn consequences(&self, arguments: &Arguments, upstream: &Upstream<'_>) -> Vec<String> {
        let (Ok((sql, parameters)), Ok(client)) =
            (self.fill(arguments), self.database.client(upstream).await)
        else {
            return Vec::new();
        };
        if self.may_exceed_a_read()
            && self.access(upstream) == Access::Read
            && let Ok(Some(reason)) = self.exceeds_a_read(upstream).await
        {
            return vec![reason];
        }
        let sentence = |rows| match rows {
            1 => "The database's planner estimates 1 row.".to_owned(),
            _ => format!("The database's planner estimates {rows} rows."),
        };
        client.estimate(sql, &parameters).await.map(sentence).into_iter().collect()
    }

    async fn check(&self, upstream: &Upstream<'_>) -> Result<(), ToolError> {
        let Source::Manager { statement, .. } = &self.source else { return Ok(()) };
        let client = self.database.client(upstream).await?;
        let parameters = vec![&Value::Null; statement.bound.len()];
        let statement = self.database.statement(&statement.sql, &parameters, self.access(upstream));
        client.check(statement).await.map_err(|failure| self.explain(failure))
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let (sql, parameters) = self.fill(arguments)?;
        let statement = self.database.statement(sql, &parameters, self.access(upstream));
        let author = match self.source {
            Source::Agent => Author::Agent,
            Source::Manager { .. } => Author::Manager,
        };
        let client = self.database.client(upstream).await?;
        // Rows that will be kept are worth reading past what the agent is shown.
        let is_kept = upstream.transport.keeps_replies();
        let room = if is_kept { upstream.max_read_bytes } else { upstream.max_reply_bytes };
        let rows =
            client.run(statement, author, Rows::new(room).counted_by(upstream.transport)).await;
        Ok(rows.map_err(|failure| self.explain(failure))?.into_reply())
    }
}
