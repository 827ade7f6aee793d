//! `tools/call`, and its answers: a result, a refusal, a question, or a link for a person to open.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::ToolResult;
use super::response::{self, COMPLETE, Fault, Responder, Response};
use crate::message::{Meta, Params};
use crate::{Revision, code, json};

static NO_ARGUMENTS: LazyLock<&RawValue> =
    LazyLock::new(|| serde_json::from_str("{}").expect("an empty object is JSON"));

#[derive(Debug)]
pub struct Call<'a> {
    responder: Responder<'a>,
    name: Cow<'a, str>,
    arguments: &'a RawValue,
    pub(super) meta: Meta<'a>,
    retry: Option<Retry<'a>>,
    input_responses: Option<&'a RawValue>,
}

/// What a client adds when it repeats a call that [`Call::elicit`] or [`Call::ask`] interrupted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retry<'a> {
    /// [`UrlElicitation::state`], or whatever the client put in its place.
    pub state: Cow<'a, str>,
    pub answer: Option<ElicitationAnswer>,
}

/// What the client says became of a link. `Accept` means only that it was opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElicitationAnswer {
    Accept,
    Decline,
    Cancel,
}

/// A page that a person must visit before a call can go on.
#[derive(Clone, Copy, Debug)]
pub struct UrlElicitation<'a> {
    pub message: &'a str,
    pub url: &'a str,
    /// Comes back as [`Retry::state`].
    pub state: &'a str,
}

impl<'a> Call<'a> {
    pub(super) fn read(
        responder: Responder<'a>,
        params: &Params<'a>,
    ) -> Result<Self, &'static str> {
        let name = params.name.and_then(json::string).ok_or("`name` must be a string.")?;
        let arguments = params.arguments.unwrap_or_else(|| &NO_ARGUMENTS);
        if !json::is_object(arguments) {
            return Err("`arguments` must be an object.");
        }
        let meta = params.meta.unwrap_or_default();
        let (retry, input_responses) = (Retry::read(params)?, params.input_responses);
        Ok(Self { responder, name, arguments, meta, retry, input_responses })
    }

    pub fn revision(&self) -> Revision {
        self.responder.revision
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A JSON object, as it was sent. It is `{}` if none was.
    pub fn arguments(&self) -> &'a RawValue {
        self.arguments
    }

    /// The W3C trace context in `_meta`.
    pub fn traceparent(&self) -> Option<Cow<'a, str>> {
        json::string(self.meta.traceparent?)
    }

    pub fn retry(&self) -> Option<&Retry<'a>> {
        self.retry.as_ref()
    }

    /// `None` on a revision that declares them at its opening, and does not know [`Self::ask`].
    pub fn capabilities(&self) -> Option<Map<String, Value>> {
        let declared = self.meta.capabilities.filter(|_| !self.revision().has_handshake())?;
        json::object(declared.get()).ok()
    }

    pub fn input_responses(&self) -> Option<Map<String, Value>> {
        json::object(self.input_responses?.get()).ok()
    }

    pub fn answer(&self, result: &ToolResult<'_>) -> Response {
        let mut out = self.responder.begin(COMPLETE, result.text_length());
        result.write_members(self.revision(), &mut out);
        out.raw("}}");
        response::ok(out)
    }

    pub fn unknown_tool(&self, message: &str) -> Response {
        self.responder.invalid_params(message)
    }

    pub fn missing_capability(&self, name: &str) -> Response {
        let message = format!("This tool needs a client that declares the capability `{name}`.");
        Fault::bad_request(code::MISSING_CAPABILITY, message)
            .with_data(json!({ "requiredCapabilities": { name: {} } }))
            .answer(self.responder.id)
    }

    /// Refuses a retry whose state was altered, has expired or belongs to another call.
    pub fn invalid_state(&self) -> Response {
        self.responder
            .invalid_params("`requestState` is not valid. Make the call again without it.")
    }

    /// Whether the client understands [`Self::elicit`]. On 2025-11-25 it would wait to be notified
    /// that the person is done, on a stream that a server without sessions cannot keep.
    pub fn can_elicit(&self) -> bool {
        !self.revision().has_handshake()
            && self.meta.capabilities.is_some_and(declares_url_elicitation)
    }

    /// Asks the client to show a link and then to call again.
    pub fn elicit(&self, elicitation: UrlElicitation<'_>) -> Response {
        let UrlElicitation { message, url, state } = elicitation;
        let params = json!({ "mode": "url", "message": message, "url": url });
        let request = json!({ "method": "elicitation/create", "params": params });
        self.ask(&Map::from_iter([("link".to_owned(), request)]), state)
    }

    /// Asks a 2026-07-28 client to call again, with `state` and a response to each request.
    pub fn ask(&self, requests: &Map<String, Value>, state: &str) -> Response {
        let mut out = self.responder.begin("input_required", state.len());
        out.raw(r#""inputRequests":"#).value(requests);
        out.raw(r#","requestState":"#).string(state).raw("}}");
        response::ok(out)
    }
}

impl<'a> Retry<'a> {
    fn read(params: &Params<'a>) -> Result<Option<Self>, &'static str> {
        #[derive(Deserialize)]
        struct Responses {
            link: Option<Elicited>,
        }
        #[derive(Deserialize)]
        struct Elicited {
            action: ElicitationAnswer,
        }

        let responses = params.input_responses.map(|json| json::object::<Responses>(json.get()));
        let responses = responses
            .transpose()
            .map_err(|_| "`inputResponses` must map each input request to its result.")?;
        let answer = responses.and_then(|responses| Some(responses.link?.action));
        let Some(state) = params.request_state else { return Ok(None) };
        let state = json::string(state).ok_or("`requestState` must be a string.")?;
        Ok(Some(Self { state, answer }))
    }
}

fn declares_url_elicitation(capabilities: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Capabilities<'a> {
        #[serde(borrow)]
        elicitation: Modes<'a>,
    }
    #[derive(Deserialize)]
    struct Modes<'a> {
        #[serde(borrow)]
        url: &'a RawValue,
    }

    json::object::<Capabilities<'_>>(capabilities.get())
        .is_ok_and(|capabilities| json::is_object(capabilities.elicitation.url))
}
