//! A database as a [`Connector`].

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, AddressPrompt, Arguments, AuthKind, AuthScheme, Binding,
    BoundConnector, Capabilities, ConnectionState, Connector, ConnectorError, Field, Hints, Origin,
    Probe, Protection, Statement, StoredConnector, Tool,
};

use crate::actions::{
    BuiltIn, DescribeTable, ListTables, RunStatement, Source, check_text, statement_tool,
};
use crate::address::Address;
use crate::database::Database;
use crate::engine::Engine;
use crate::mysql::Mysql;
use crate::named::NamedStatement;
use crate::postgres::Postgres;
use crate::session::Pool;

const TIMEOUT: &str = "timeout_seconds";
const USUAL_TIMEOUT: u64 = 30;
const LONGEST_TIMEOUT: u64 = 600;

#[derive(Clone, Copy)]
pub struct Sql {
    engine: &'static dyn Engine,
    off_limits: &'static [&'static str],
}

struct Bound(Arc<Database>);

impl Sql {
    pub const POSTGRES: Self = Self { engine: &Postgres, off_limits: &[] };
    /// MariaDB too.
    pub const MYSQL: Self = Self { engine: &Mysql, off_limits: &[] };

    /// Refuses a database that has all of these tables, which mark the host's own store.
    #[must_use]
    pub const fn refusing(self, off_limits: &'static [&'static str]) -> Self {
        Self { off_limits, ..self }
    }
}

impl Connector for Sql {
    fn capabilities(&self) -> Capabilities {
        let example = self.engine.facts().example_url.to_owned();
        Capabilities {
            address: Some(AddressPrompt { title: "Database URL".to_owned(), example }),
            statement_language: Some("sql".to_owned()),
            ..Capabilities::default()
        }
    }

    fn auth(&self) -> Vec<AuthScheme> {
        let timeout = Field {
            name: TIMEOUT.to_owned(),
            title: "Time limit".to_owned(),
            help: format!("The seconds that a statement may take, up to {LONGEST_TIMEOUT}."),
            default: Some(USUAL_TIMEOUT.to_string()),
            ..Field::default()
        };
        vec![AuthScheme { settings: vec![timeout], ..AuthScheme::plain(AuthKind::Basic) }]
    }

    fn actions(&self) -> Vec<ActionSummary> {
        let summary = |action: BuiltIn| {
            ActionSummary::of_tool(&action.tool(self.engine.facts()), &Hints::default())
        };
        BuiltIn::ALL.map(summary).into()
    }

    fn probe(&self) -> Option<Probe> {
        Some(Probe { action: "list_tables".to_owned(), arguments: Arguments::new() })
    }

    fn tool(&self, action: &str) -> Result<Tool, ConnectorError> {
        Ok(BuiltIn::named(action).map_err(ConnectorError::invalid)?.tool(self.engine.facts()))
    }

    fn protection(&self, base_url: &str) -> Protection {
        Address::parse(self.engine, base_url).map(|it| it.ssl_mode.into()).unwrap_or_default()
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::bare(self.engine.facts().schemes[0])
    }

    fn bind(
        &self,
        binding: &Binding,
        state: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        let url = binding.base_url.as_deref().unwrap_or_default();
        let address = Address::parse(self.engine, url)
            .map_err(|message| ConnectorError::in_field("base_url", message))?;
        if binding.scheme.kind != AuthKind::Basic {
            let message = "A database takes a user name and a password, which is `basic`.";
            return Err(ConnectorError::in_field("auth.kind", message));
        }
        Ok(Box::new(Bound(Arc::new(Database {
            engine: self.engine,
            address: Arc::new(address),
            timeout: timeout(binding)?,
            pool: state.get_or_make(url, Pool::default),
            off_limits: self.off_limits,
        }))))
    }
}

fn timeout(binding: &Binding) -> Result<Duration, ConnectorError> {
    let seconds = binding.settings.get(TIMEOUT).map_or(Ok(USUAL_TIMEOUT), |it| it.trim().parse());
    match seconds {
        Ok(seconds @ 1..=LONGEST_TIMEOUT) => Ok(Duration::from_secs(seconds)),
        _ => Err(ConnectorError::in_field(
            &format!("settings.{TIMEOUT}"),
            format!("`{TIMEOUT}` is a whole number from 1 to {LONGEST_TIMEOUT}."),
        )),
    }
}

impl BoundConnector for Bound {
    fn origins(&self) -> BTreeSet<Origin> {
        [self.0.address.origin.clone()].into()
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError> {
        if let Some(statement) = &options.statement {
            return Ok(Arc::new(self.statement(name, statement).map_err(ConnectorError::invalid)?));
        }
        let action = BuiltIn::named(name).map_err(|unknown| {
            ConnectorError::invalid(format!("{unknown} An action of your own needs `sql`."))
        })?;
        let (tool, hints) = (action.tool(self.0.engine.facts()), Hints::default());
        let database = self.0.clone();
        Ok(match action {
            BuiltIn::ListTables => Arc::new(ListTables { tool, hints, database }),
            BuiltIn::DescribeTable => Arc::new(DescribeTable { tool, hints, database }),
            BuiltIn::Query | BuiltIn::Execute => {
                Arc::new(RunStatement { tool, hints, database, source: Source::Agent })
            }
        })
    }
}

impl Bound {
    fn statement(&self, name: &str, written: &Statement) -> Result<RunStatement, String> {
        let tool = statement_tool(name, written)?;
        check_text(&written.text)?;
        let declared: Vec<_> = written.parameters.keys().map(String::as_str).collect();
        let statement =
            NamedStatement::new(self.0.engine.facts().dialect, &written.text, &declared)?;
        let defaults = written.parameters.iter();
        let defaults = defaults
            .filter_map(|(name, schema)| Some((name.clone(), schema.get("default")?.clone())));
        let source = Source::Manager { statement, defaults: defaults.collect() };
        Ok(RunStatement { tool, hints: Hints::default(), database: self.0.clone(), source })
    }
}
