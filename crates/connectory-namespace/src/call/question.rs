//! A tool's own question, on its way to a client that knows only of Connectory.

use connectory_toolkit::{Question, abridged};
use serde_json::{Value, json};

const LONGEST_RECORDED: usize = 1000;

/// Says who asks, so that no service can pass its question off as Connectory's.
pub(super) fn sign(question: &mut Question, connection: &str) {
    for request in question.requests.values_mut().filter_map(Value::as_object_mut) {
        let field = match request.get("method").and_then(Value::as_str) {
            Some("elicitation/create") => "message",
            Some("sampling/createMessage") => "systemPrompt",
            _ => continue,
        };
        let Some(Value::Object(params)) = request.get_mut("params") else { continue };
        let text = params.get(field).and_then(Value::as_str).unwrap_or_default();
        let signed = format!("The connection `{connection}` asks: {text}");
        params.insert(field.to_owned(), signed.trim_end().into());
    }
}

/// What the audit keeps of each request.
pub(super) fn recorded(question: &Question) -> Value {
    let summary = |request: &Value| {
        let message = request["params"]["message"].as_str();
        json!({ "method": request["method"], "message": message.map(|it| abridged(it, LONGEST_RECORDED)) })
    };
    question.requests.values().map(summary).collect()
}
