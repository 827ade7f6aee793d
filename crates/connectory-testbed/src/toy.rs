//! A kind of connector with no network: a list of notes in memory, one for each connection.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use connectory_toolkit::{
    Action, ActionOptions, ActionSummary, Arguments, AuthKind, AuthScheme, Binding, BoundConnector,
    ConnectionState, Connector, ConnectorError, Credential, Effect, Hints, Origin, Preview, Reply,
    StoredConnector, Tool, ToolError, Upstream, unknown,
};
use serde_json::{Value, json};

const ACTIONS: [&str; 2] = ["list_notes", "add_note"];

/// `add_note` takes a `shelf` and a `text`, and `list_notes` gives every note that was added. With
/// `api_key` authentication, a note has the length of the key that it was added with.
pub struct Toy;

#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<Value>>>);

struct ToyAction {
    tool: Tool,
    hints: Hints,
    notes: Notes,
}

impl Toy {
    pub const KIND: &str = "toy";
}

impl Connector for Toy {
    fn auth(&self) -> Vec<AuthScheme> {
        [AuthKind::None, AuthKind::ApiKey].map(AuthScheme::plain).into()
    }

    fn actions(&self) -> Vec<ActionSummary> {
        let action = |name| Notes::default().action(name, &ActionOptions::default()).unwrap();
        ACTIONS.map(|name| ActionSummary::of(&*action(name))).into()
    }

    fn tool(&self, action: &str) -> Result<Tool, ConnectorError> {
        Ok(Notes::default().action(action, &ActionOptions::default())?.tool().clone())
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::bare(Self::KIND)
    }

    fn bind(
        &self,
        _: &Binding,
        state: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        Ok(Box::new(Notes(state.get_or_make("", Mutex::default))))
    }
}

impl BoundConnector for Notes {
    fn origins(&self) -> BTreeSet<Origin> {
        BTreeSet::new()
    }

    fn action(&self, name: &str, _: &ActionOptions) -> Result<Arc<dyn Action>, ConnectorError> {
        let text = json!({ "type": "string" });
        let (title, effect, properties) = match name {
            "list_notes" => ("List the notes", Effect::Read, json!({})),
            "add_note" => ("Add a note", Effect::Write, json!({ "shelf": text, "text": text })),
            _ => return Err(ConnectorError::invalid(unknown("action", name, ACTIONS))),
        };
        let schema =
            json!({ "type": "object", "properties": properties, "additionalProperties": false });
        let tool = Tool {
            name: name.into(),
            title: title.into(),
            description: title.into(),
            effect,
            input_schema: schema.into(),
        };
        Ok(Arc::new(ToyAction { tool, hints: Hints::default(), notes: self.clone() }))
    }
}

#[async_trait]
impl Action for ToyAction {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        Ok(Preview::Message(format!("{}: {}", self.tool.title, json!(arguments))))
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let credential = upstream.resolver.resolve().await?;
        let mut notes = self.notes.0.lock().unwrap();
        if self.tool.effect == Effect::Write {
            let mut note = arguments.clone();
            let key = credential.expose(Credential::API_KEY);
            note.extend(key.map(|key| ("key_length".into(), key.len().into())));
            notes.push(note.into());
        }
        Ok(Reply::json(&json!(*notes)))
    }
}
