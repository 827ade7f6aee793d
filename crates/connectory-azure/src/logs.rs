//! KQL against a Log Analytics workspace, through ARM so that one token serves every tool.

use connectory_toolkit::{Reply, ToolError};
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::{Given, invalid, text, top};
use crate::call::{Call, Client, unrecognised};
use crate::confinement::Confinement;
use crate::failure::{Fault, Permission};
use crate::fit::{compact, fit};
use crate::kql::Query;
use crate::operation::{Description, Operation};
use crate::thinning::{Keep, Thinned, Thinning, read_thinned};
use crate::window::{Window, WindowLimits};
use crate::{Arm, ResourceId};

const WORKSPACE_TYPE: &str = "Microsoft.OperationalInsights/workspaces";
const WINDOW: WindowLimits = WindowLimits { default_hours: None, most_hours: 7 * 24 };
const DEFAULT_ROWS: usize = 200;
const MOST_ROWS: usize = 10_000;
const LONGEST_QUERY: usize = 64 * 1024;

pub(crate) struct QueryLogs {
    workspace: ResourceId,
    query: Query,
    window: Window,
    rows: usize,
}

#[derive(Deserialize)]
struct Outcome {
    tables: Option<Vec<Table>>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Table {
    name: Option<String>,
    columns: Vec<Value>,
    rows: Thinned,
}

impl Operation for QueryLogs {
    fn describe() -> Description {
        Description {
            name: "azure_query_logs",
            title: "Query logs",
            text: "Run a KQL query against an Azure Log Analytics workspace. Only the last \
                   timespanHours are searched, whatever the query's own time filters say. If \
                   `truncated` is true, rows were left out: summarize, or project fewer columns. \
                   If `partial` is true, the query failed in part and the rows may be wrong.",
            route: ("POST", "/{workspaceId}/query"),
            arguments: json!({
                "workspaceId": text(
                    "The workspace's full resource id, not its GUID. azure_list_resources finds \
                     it under the type Microsoft.OperationalInsights/workspaces.",
                ),
                "query": text("The KQL, such as: Heartbeat | summarize count() by Computer"),
                "timespanHours": WINDOW.hours_schema(),
                "top": top(&format!("The most rows per table. Default: {DEFAULT_ROWS}."), MOST_ROWS),
            }),
            required: &["workspaceId", "query", "timespanHours"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let workspace = given.id("workspaceId")?;
        if !workspace.is_a(WORKSPACE_TYPE) {
            let reason = format!("it names a {}, not a {WORKSPACE_TYPE}", workspace.type_chain());
            return Err(invalid("workspaceId", reason));
        }
        let query: &str = given.required("query")?;
        if query.len() > LONGEST_QUERY {
            return Err(invalid("query", format_args!("it is over {LONGEST_QUERY} bytes")));
        }
        Ok(Self {
            workspace,
            query: Query::parse(query).map_err(|error| invalid("query", error))?,
            window: WINDOW.window(given)?,
            rows: given.top(MOST_ROWS)?.unwrap_or(DEFAULT_ROWS),
        })
    }

    fn confine(self, within: &Confinement) -> Result<Self, ToolError> {
        match &self.query.other_source {
            Some(name) if within.limits_workspaces() => Err(invalid(
                "query",
                format_args!("`{name}` reads outside the workspace, which this connection forbids"),
            )),
            _ => Ok(self),
        }
    }

    fn call(&self, arm: &Arm) -> Call {
        // An appended `| take` would break after `;` or `render`, and vanish into a comment.
        let query = format!("set query_take_max_records={};\n{}", self.rows + 1, self.query.text);
        let path = format!("{}/query", self.workspace.path());
        let action = "Microsoft.OperationalInsights/workspaces/query/read";
        let permission = Permission::new(action, "Reader or Log Analytics Reader");
        Call {
            method: Method::POST,
            // A cached reply would cover an earlier window than the one stated.
            headers: &[("cache-control", "no-cache")],
            body: Some(json!({"query": query, "timespan": self.window.length()})),
            ..Call::get(arm, &path, "2017-10-01", permission)
        }
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let limit = client.reply_limit();
        let response = client.send(&self.call(client.arm)).await?;
        // Twice the limit allows for a reply that is indented.
        let bytes = limit.saturating_mul(2);
        let thinning =
            Thinning { member: r#""rows":"#, depth: 3, keep: Keep::First, items: self.rows, bytes };
        let Outcome { tables, error } = match response.status() {
            // The workspace has never held data.
            StatusCode::NO_CONTENT => Outcome { tables: Some(Vec::new()), error: None },
            _ => read_thinned(response.into_body(), thinning).await?,
        };
        let fault = error.as_ref().map(Fault::of);
        let Some(tables) = tables else {
            return Err(fault.map_or_else(
                || unrecognised("it has no `tables`"),
                |Fault { code, message }| {
                    ToolError::upstream(format!("The query failed with {code}: {message}"))
                },
            ));
        };
        let lists = tables.iter().map(|table| &table.rows.items);
        let mut reply = fit(limit, lists, |rows| self.result(&tables, fault.as_ref(), rows))?;
        // The query may name other times, so the window must outlast a selection of fields.
        reply.notes.insert("window".to_owned(), self.window.to_json());
        Ok(reply)
    }
}

impl QueryLogs {
    /// The caveats come first, so that they are read before the rows.
    fn result(&self, tables: &[Table], fault: Option<&Fault>, most_rows: usize) -> Value {
        let tables: Vec<Value> = tables.iter().map(|table| table.to_json(most_rows)).collect();
        let warnings = [
            fault.map(|_| "The query failed in part: the rows may be incomplete or wrong.".into()),
            self.overreach(),
        ];
        compact(json!({
            "warning": warnings.into_iter().flatten().reduce(|a, b| format!("{a} {b}")),
            "partial": fault.map(|_| true),
            "error": fault.map(|fault| json!({"code": fault.code, "message": fault.message})),
            "timespan": self.window.length(),
            "window": self.window.to_json(),
            "note": "Only records within `window` were searched, whatever the query asks for.",
            "rowLimit": self.rows,
            "truncated": tables.iter().any(|table| table["truncated"] == true),
            "tables": tables,
        }))
    }

    fn overreach(&self) -> Option<String> {
        let (span, seconds) = self.query.longest_span.as_ref()?;
        (*seconds > self.window.length().as_secs_f64()).then(|| {
            format!(
                "The query mentions {span}, but only the last {} hours were searched. This result \
                 says nothing about any time before {}.",
                self.window.hours(),
                self.window.start,
            )
        })
    }
}

impl Table {
    fn to_json(&self, most_rows: usize) -> Value {
        let rows = &self.rows.items[..self.rows.items.len().min(most_rows)];
        json!({
            "name": self.name,
            "columns": self.columns,
            "rowCount": rows.len(),
            "truncated": rows.len() < self.rows.total,
            "rows": rows,
        })
    }
}
