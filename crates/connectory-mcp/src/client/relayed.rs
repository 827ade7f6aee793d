//! Someone else's message on its way to a server, and what its sender is owed if it gets no answer.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::json;
use crate::message::{Envelope, method};

#[derive(Debug)]
pub struct Relayed {
    /// The id of each request, and null for whatever is no message at all.
    ids: Vec<Value>,
    is_batch: bool,
    is_opening: bool,
}

impl Relayed {
    pub fn read(text: &str) -> Self {
        let batch =
            serde_json::from_str::<Vec<&RawValue>>(text).ok().filter(|batch| !batch.is_empty());
        let mut relayed = Self { ids: Vec::new(), is_batch: batch.is_some(), is_opening: false };
        match batch {
            Some(batch) => batch.into_iter().for_each(|message| relayed.note(message.get())),
            None => relayed.note(text),
        }
        relayed
    }

    fn note(&mut self, message: &str) {
        let Ok(envelope) = json::object::<Envelope<'_>>(message) else {
            return self.ids.push(Value::Null);
        };
        let method = envelope.method.and_then(json::string);
        self.is_opening |= method.as_deref() == Some(method::INITIALIZE);
        let is_response = envelope.result.is_some() || envelope.error.is_some();
        match (method, envelope.id) {
            (Some(_), None) => {}
            (None, _) if is_response => {}
            (_, id) => {
                self.ids.push(id.and_then(|id| id.get().parse().ok()).unwrap_or_default());
            }
        }
    }

    /// Whether it is `initialize`, whose answer decides the headers of what follows.
    pub fn is_opening(&self) -> bool {
        self.is_opening
    }

    pub fn expects_answer(&self) -> bool {
        !self.ids.is_empty()
    }

    /// An error for each of its requests. `None` if it has none, since nothing else is answered.
    pub fn failure(&self, code: i64, message: &str) -> Option<String> {
        let error = |id| json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } });
        let first = self.ids.first()?;
        let answer =
            if self.is_batch { self.ids.iter().map(error).collect() } else { error(first) };
        Some(answer.to_string())
    }
}
