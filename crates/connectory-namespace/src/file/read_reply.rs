//! `read_reply`, the tool with which an agent reads a kept reply.

use std::pin::pin;
use std::sync::LazyLock;

use connectory_controls::arguments::Validator;
use connectory_controls::excerpt::{LineReader, Query, read_items};
use connectory_json::is_valid;
use connectory_toolkit::{Effect, Reply, Tool, ToolError};
use futures_util::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::keep::JSON_COPIES;
use super::{File, Form, LARGEST_JSON, chunks};
use crate::threads::off_thread;
use crate::{Caller, Namespace, Server};

pub(crate) const READ_REPLY: &str = "read_reply";

static TOOL: LazyLock<(Tool, Validator)> = LazyLock::new(|| {
    let text = |longest: usize, description: &str| json!({ "type": "string", "maxLength": longest, "description": description });
    let count = |least: u8, description: &str| json!({ "type": "integer", "minimum": least, "maximum": i32::MAX, "description": description });
    let schema = json!({
        "type": "object",
        "properties": {
            "handle": text(100, "From the note that followed the reply: cty_file_…"),
            "path": text(1000, "A JSONPath, such as $.items[*] or $.items[?@.state == 'open'].id. \
                                The result is a list of the values that it picks."),
            "fields": {
                "type": "array",
                "items": { "type": "string", "maxLength": 200 },
                "maxItems": 100,
                "description": "The fields to keep of each value, such as user.login.",
            },
            "find": text(500, "Only the items or lines that contain exactly this text, with their positions."),
            "offset": count(0, "How many items or lines to skip."),
            "limit": count(1, "The most items or lines to return."),
            "start": count(0, "The byte to go on from within one long line or string, as a note gives it."),
        },
        "required": ["handle"],
        "additionalProperties": false,
    });
    let tool = Tool {
        name: READ_REPLY.into(),
        title: "Read a kept reply".into(),
        description: "Reads or searches the whole of a reply that was cut, without calling the service again.".into(),
        effect: Effect::Read,
        input_schema: schema.into(),
    };
    let validator = Validator::new(&tool.input_schema).expect("our own schema is valid");
    (tool, validator)
});

pub(crate) fn read_reply_tool() -> &'static Tool {
    &TOOL.0
}

impl Namespace {
    pub(crate) async fn read_reply(
        &self,
        caller: &Caller,
        server: &Server,
        mut arguments: Value,
    ) -> Result<Reply, ToolError> {
        TOOL.1.interpret(&mut arguments)?;
        TOOL.1.check(&arguments)?;
        let query = Query::deserialize(&arguments)
            .map_err(|it| ToolError::invalid_arguments(it.to_string()))?;
        let handle = arguments["handle"].as_str().unwrap_or_default().trim();
        let file = self.find_file(caller, &server.name.project, handle).await?;
        // An upload came through no connection, so the strictest of this server's speaks for it.
        let limits =
            server.connections().iter().filter(|it| it.keeps_replies).map(|it| it.max_reply_bytes);
        let room = file.details.max_reply_bytes.or(limits.min()).unwrap_or_default();
        let refusal = |why: &str| Err(ToolError::invalid_arguments(format!("`{handle}` {why}")));
        match file.details.form {
            Form::Binary => refusal("is not text. Where a tool takes a file, give it this handle."),
            Form::Json | Form::PerhapsJson if file.size <= LARGEST_JSON as u64 => {
                self.read_json(caller, &file, query, room).await
            }
            _ if query.needs_json() => refusal(&not_json()),
            _ => {
                let _room = self.share(caller).admit(chunks::MEMORY + 2 * room)?;
                let mut reader = LineReader::new(query, room);
                let mut chunks = pin!(chunks::read(&self.store, &file));
                while let Some(chunk) = chunks.try_next().await? {
                    reader.feed(&chunk);
                }
                Ok(reader.finish())
            }
        }
    }

    async fn read_json(
        &self,
        caller: &Caller,
        file: &File,
        query: Query,
        room: usize,
    ) -> Result<Reply, ToolError> {
        let (size, is_checked) = (file.size as usize, file.details.form == Form::Json);
        let held = self.share(caller).admit(chunks::MEMORY + size * (JSON_COPIES + 1))?;
        let mut bytes = Vec::with_capacity(size);
        let mut chunks = pin!(chunks::read(&self.store, file));
        while let Some(chunk) = chunks.try_next().await? {
            bytes.extend_from_slice(&chunk);
        }
        off_thread(move || {
            let _held = held;
            match str::from_utf8(&bytes).ok().filter(|json| is_checked || is_valid(json)) {
                Some(json) => read_items(json, &query, room),
                None if query.needs_json() => {
                    Err(ToolError::invalid_arguments(format!("It {}", not_json())))
                }
                None => {
                    let mut reader = LineReader::new(query, room);
                    reader.feed(&bytes);
                    Ok(reader.finish())
                }
            }
        })
        .await
    }
}

fn not_json() -> String {
    format!(
        "is not JSON of at most {} MiB, so it has no `path` or `fields`. Read its lines with \
         `find`, `offset` and `limit`.",
        LARGEST_JSON >> 20
    )
}
