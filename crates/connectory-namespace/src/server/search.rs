//! Tool search: a model faces `tool_search` and `call_tool` in place of every tool.

use std::sync::{LazyLock, OnceLock};

use connectory_controls::arguments::Validator;
use connectory_search::{ToolIndex, ToolText};
use connectory_toolkit::{Effect, InputSchema, Reply, Tool, ToolError};
use serde_json::{Value, json};

use crate::Server;

pub(crate) const SEARCH: &str = "tool_search";
pub(crate) const CALL: &str = "call_tool";
const USUAL_RESULTS: usize = 10;
const MOST_RESULTS: usize = 100;

static SEARCH_SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let query = json!({
        "type": "string",
        "maxLength": 2000,
        "description": "The whole task, as the steps that you expect to take, in plain words.",
    });
    let limit = json!({
        "type": "integer",
        "minimum": 1,
        "maximum": MOST_RESULTS,
        "description": format!("How many tools to return. {USUAL_RESULTS} unless given."),
    });
    Schema::new(&json!({ "query": query, "limit": limit }), "query")
});

static CALL_SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let name = json!({ "type": "string", "description": "A name that tool_search returned." });
    let arguments = json!({
        "type": "object",
        "additionalProperties": true,
        "description": "The arguments, as that tool's inputSchema describes them.",
    });
    Schema::new(&json!({ "name": name, "arguments": arguments }), "name")
});

/// Has no index until it is asked for one, since a server that is only compared needs none.
#[derive(Default)]
pub(crate) struct ToolSearch(OnceLock<ToolIndex>);

struct Schema {
    json: InputSchema,
    validator: Validator,
}

impl Schema {
    fn new(properties: &Value, required: &str) -> Self {
        let json = InputSchema::from(json!({
            "type": "object",
            "properties": properties,
            "required": [required],
            "additionalProperties": false,
        }));
        Self { validator: Validator::new(&json).expect("our own schema is valid"), json }
    }
}

impl ToolSearch {
    pub(crate) fn tools(server: &Server) -> [Tool; 2] {
        let services: indexmap::IndexSet<_> =
            server.connections().iter().map(|it| it.connector.title.as_str()).take(30).collect();
        let search = Tool {
            name: SEARCH.into(),
            title: "Search tools".into(),
            description: format!(
                "Finds the tools for a task, best first, among {} for {}. It includes those that \
                 yield the ids that others need. Call them with {CALL}.",
                server.tools.len(),
                Vec::from_iter(services).join(", ")
            ),
            effect: Effect::Read,
            input_schema: SEARCH_SCHEMA.json.clone(),
        };
        let effects = server.tools.values().map(|served| served.selected.tool.effect);
        let call = Tool {
            name: CALL.into(),
            title: "Call a tool".into(),
            description: format!("Calls a tool that {SEARCH} found."),
            effect: effects.max().unwrap_or(Effect::Read),
            input_schema: CALL_SCHEMA.json.clone(),
        };
        [search, call]
    }

    pub(crate) fn index(&self, server: &Server) -> &ToolIndex {
        self.0.get_or_init(|| {
            ToolIndex::new(server.tools.values().map(|served| ToolText {
                connection: &served.snapshot.identity.name,
                action: &served.selected.operation,
                tool: &served.tool,
                hints: served.selected.action.hints(),
            }))
        })
    }

    /// Checks the arguments of `call_tool` itself, and not those that it passes on.
    pub(crate) fn check_call(arguments: &mut Value) -> Result<(), ToolError> {
        CALL_SCHEMA.validator.interpret(arguments)?;
        CALL_SCHEMA.validator.check(arguments)
    }

    pub(crate) fn answer(
        &self,
        server: &Server,
        arguments: &mut Value,
    ) -> Result<Reply, ToolError> {
        SEARCH_SCHEMA.validator.interpret(arguments)?;
        SEARCH_SCHEMA.validator.check(arguments)?;
        let query = arguments["query"].as_str().unwrap_or_default();
        let limit = arguments["limit"].as_f64().map_or(USUAL_RESULTS, |limit| limit as usize);
        let found = self.index(server).search(query, limit).into_iter().map(|position| {
            let served = &server.tools[position];
            json!({
                "name": served.tool.name,
                "action": served.selected.operation,
                "description": served.tool.description,
                "inputSchema": served.tool.input_schema.listed(),
            })
        });
        Ok(Reply::json(&json!({ "tools": Vec::from_iter(found) })))
    }
}
