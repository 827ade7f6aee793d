//! A GraphQL response as a reply or a failure. `data` is passed on as it was written.

use std::collections::HashMap;

use bytes::Bytes;
use connectory_toolkit::{
    Content, Effect, ErrorCode, Received, Reply, ToolError, failure_code, refusal,
};
use http::Response;
use http::response::Parts;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

/// A list fails once for each item, and the first few say it all.
const MAX_ERRORS: usize = 10;
/// What services put in an error's code, in lower case and without punctuation.
const CODES: [(&str, ErrorCode); 9] = [
    ("ratelimit", ErrorCode::Throttled),
    ("throttled", ErrorCode::Throttled),
    ("toomanyrequests", ErrorCode::Throttled),
    ("unauthenticated", ErrorCode::Unauthorized),
    ("authenticationerror", ErrorCode::Unauthorized),
    ("forbidden", ErrorCode::Forbidden),
    ("accessdenied", ErrorCode::Forbidden),
    ("insufficientscope", ErrorCode::Forbidden),
    ("notfound", ErrorCode::NotFound),
];

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    #[serde(borrow)]
    errors: Option<Vec<&'a RawValue>>,
}

impl Envelope<'_> {
    /// The first errors, without the places in a text that the agent did not write.
    fn errors(&self) -> Vec<Value> {
        let parsed = self.errors.iter().flatten().map(|it| serde_json::from_str(it.get()));
        let mut errors: Vec<Value> = parsed.flatten().take(MAX_ERRORS).collect();
        for error in errors.iter_mut().filter_map(Value::as_object_mut) {
            error.shift_remove("locations");
            if let Some(Value::Object(extensions)) = error.get_mut("extensions") {
                extensions.retain(|name, _| !matches!(name.as_str(), "stacktrace" | "exception"));
            }
        }
        errors
    }

    /// A root field that failed is `null`, and that is no data.
    fn has_data(&self) -> bool {
        let roots = self
            .data
            .map(|it| serde_json::from_str::<HashMap<String, Option<&RawValue>>>(it.get()));
        roots.is_some_and(|roots| roots.is_ok_and(|roots| roots.values().any(Option::is_some)))
    }
}

pub(crate) fn success(head: &Parts, received: &Received) -> Result<Reply, ToolError> {
    let text = String::from_utf8_lossy(&received.bytes);
    let text = text.trim_start_matches('\u{feff}');
    if !received.complete && text.trim_start().starts_with('{') {
        return Ok(Reply {
            incomplete: true,
            ..Reply::of(Content::Json(start_of_data(text).to_owned()))
        });
    }
    let envelope =
        serde_json::from_str::<Envelope<'_>>(text).ok().filter(|_| head.status.is_success());
    let errors = envelope.as_ref().map(Envelope::errors).unwrap_or_default();
    match envelope.filter(|it| errors.is_empty() || it.has_data()) {
        Some(Envelope { data: Some(data), errors: all }) => {
            let mut notes = Map::new();
            let left_out = all.map_or(0, |all| all.len() - errors.len());
            notes.extend((!errors.is_empty()).then(|| ("errors".to_owned(), errors.into())));
            notes.extend((left_out > 0).then(|| ("errors_truncated".to_owned(), left_out.into())));
            Ok(Reply { notes, ..Reply::of(Content::Json(data.get().to_owned())) })
        }
        _ if !errors.is_empty() => {
            let code = code_of(&errors).unwrap_or(ErrorCode::UpstreamError);
            Err(refusal(
                code,
                "The service reported a failure",
                &json!(errors).to_string(),
                &head.headers,
            ))
        }
        _ => {
            let what = format!(
                "The service answered {} with no GraphQL result, so a manager should check the \
                 connection's `base_url`",
                head.status
            );
            Err(refusal(ErrorCode::UpstreamError, &what, text, &head.headers))
        }
    }
}

pub(crate) fn failure(response: &Response<Bytes>, effect: Effect) -> ToolError {
    let by_status = match failure_code(response.status(), response.headers(), effect) {
        Ok(code) => code,
        Err(unknown) => return unknown,
    };
    let text = String::from_utf8_lossy(response.body());
    let errors =
        serde_json::from_str::<Envelope<'_>>(&text).map(|it| it.errors()).unwrap_or_default();
    let said = if errors.is_empty() { text } else { json!(errors).to_string().into() };
    let code =
        code_of(&errors).filter(|_| by_status == ErrorCode::UpstreamError).unwrap_or(by_status);
    refusal(code, &format!("The service answered {}", response.status()), &said, response.headers())
}

/// What follows `{"data":` in a response that stops short, or else all of it.
fn start_of_data(text: &str) -> &str {
    let opening = ["{", "\"data\"", ":"];
    opening
        .iter()
        .try_fold(text, |rest, token| rest.trim_start().strip_prefix(token))
        .unwrap_or(text)
}

/// The specification has no codes, so each server keeps its own in one of these places.
fn code_of(errors: &[Value]) -> Option<ErrorCode> {
    let places = ["/extensions/code", "/extensions/type", "/type"];
    let named = errors.iter().flat_map(|error| places.map(|place| error.pointer(place)?.as_str()));
    named.flatten().find_map(|name| {
        let name = name.to_ascii_lowercase().replace([' ', '_', '-'], "");
        CODES.iter().find(|(word, _)| name.contains(word)).map(|(_, code)| *code)
    })
}
