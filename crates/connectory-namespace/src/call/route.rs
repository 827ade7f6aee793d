//! Which tool a call is for, or whether the server answers it itself.

use connectory_toolkit::{Reply, ToolError};
use serde_json::{Value, json};

use super::CallError;
use crate::Server;
use crate::file::READ_REPLY;
use crate::server::search::{CALL, SEARCH, ToolSearch};

/// What a server makes of a call.
pub(super) enum Route {
    /// It is for the tool at this position.
    Call {
        position: usize,
        arguments: Value,
    },
    Answer(Reply),
    ReadReply(Value),
}

impl Server {
    /// `call_tool` only unwraps a call, so that it meets the same pipeline and gate as any other.
    pub(super) fn route(
        &self,
        name: &str,
        arguments: Result<Value, ToolError>,
    ) -> Result<Route, CallError> {
        match (&self.search, name) {
            (Some(search), SEARCH) => Ok(Route::Answer(search.answer(self, &mut arguments?)?)),
            (Some(_), CALL) => {
                let mut outer = arguments?;
                ToolSearch::check_call(&mut outer)?;
                let inner = outer.get_mut("arguments").map_or_else(|| json!({}), Value::take);
                let name = outer["name"].as_str().unwrap_or_default();
                if name == READ_REPLY && self.reads_replies() {
                    return Ok(Route::ReadReply(inner));
                }
                let position = self.find(name).map_err(ToolError::invalid_arguments)?;
                Ok(Route::Call { position, arguments: inner })
            }
            (_, READ_REPLY) if self.reads_replies() => Ok(Route::ReadReply(arguments?)),
            (Some(_), _) if !self.tools.contains_key(name) => {
                Err(CallError::UnknownTool(self.unknown_tool(name, &[SEARCH, CALL])))
            }
            _ => {
                let position = self.find(name).map_err(CallError::UnknownTool)?;
                Ok(Route::Call { position, arguments: arguments? })
            }
        }
    }
}
