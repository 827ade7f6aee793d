//! `list_tables` and `describe_table`.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Arguments, ErrorCode, Hints, Preview, Reply, Tool, ToolError, Upstream, unknown,
};
use serde_json::{Map, Value};

use crate::database::{Author, Client, Database};
use crate::rows::{Rows, Table};
use crate::session::Access;

/// The catalog's columns that hold JSON, which MariaDB can give only as text.
const JSON_COLUMNS: [&str; 5] = ["primary_key", "columns", "its_columns", "nullable", "unique"];

pub(crate) struct ListTables {
    pub tool: Tool,
    pub hints: Hints,
    pub database: Arc<Database>,
}

pub(crate) struct DescribeTable {
    pub tool: Tool,
    pub hints: Hints,
    pub database: Arc<Database>,
}

fn text(arguments: &Arguments, name: &str) -> Value {
    arguments.get(name).and_then(Value::as_str).unwrap_or_default().trim().into()
}

#[async_trait]
impl Action for ListTables {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn preview(&self, _: &Arguments) -> Result<Preview, ToolError> {
        Ok(Preview::Message(format!("List the tables of {}.", self.database.address)))
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let (sql, search) =
            (self.database.engine.facts().catalog.tables, text(arguments, "search"));
        let parameters = [&search];
        let statement = self.database.statement(sql, &parameters, Access::Read);
        let client = self.database.client(upstream).await?;
        let rows =
            client.run(statement, Author::Manager, Rows::new(upstream.max_reply_bytes)).await?;
        let mut reply = rows.into_reply();
        if let Some(hint) = reply.notes.get_mut("hint") {
            *hint = "There are more tables than the reply has room for. Give a `search`.".into();
        }
        Ok(reply)
    }
}

#[async_trait]
impl Action for DescribeTable {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        let (table, address) = (text(arguments, "table"), &self.database.address);
        Ok(Preview::Message(format!("Describe the table {table} of {address}.")))
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let (catalog, name) = (&self.database.engine.facts().catalog, text(arguments, "table"));
        let client = self.database.client(upstream).await?;
        let Some(mut table) = records(client.table(catalog.table, &[&name]).await?).next() else {
            return Err(self.not_found(&client, name.as_str().unwrap_or_default()).await?);
        };
        for (section, sql) in [
            ("columns", catalog.columns),
            ("references", catalog.references),
            ("referenced_by", catalog.referenced_by),
            ("indexes", catalog.indexes),
        ] {
            let found = client.table(sql, &[&name]).await?;
            table.extend(found.truncated.then(|| ("truncated".to_owned(), true.into())));
            table.insert(section.to_owned(), records(found).collect());
        }
        Ok(Reply::json(&table.into()))
    }
}

impl DescribeTable {
    async fn not_found(&self, client: &Client<'_>, name: &str) -> Result<ToolError, ToolError> {
        let all = client.table(self.database.engine.facts().catalog.tables, &[&"".into()]).await?;
        let names = all.rows.iter().filter_map(|row| row.first()?.as_str());
        Ok(ToolError::new(ErrorCode::NotFound, unknown("table", name, names)))
    }
}

/// Each row as an object, without its nulls.
fn records(Table { columns, rows, .. }: Table) -> impl Iterator<Item = Map<String, Value>> {
    rows.into_iter().map(move |row| {
        let fields = columns.iter().zip(row).filter(|(_, value)| !value.is_null());
        let fields = fields.map(|(column, value)| {
            let json = value.as_str().filter(|_| JSON_COLUMNS.contains(&&*column.name));
            let parsed = json.and_then(|json| serde_json::from_str(json).ok());
            (column.name.clone(), parsed.unwrap_or(value))
        });
        fields.collect()
    })
}
