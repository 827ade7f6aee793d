//! From a POST to the requests in it, or to the rejection that its revision prescribes.

use std::borrow::Cow;

use http::{HeaderMap, StatusCode};
use serde_json::json;
use serde_json::value::RawValue;

use super::response::{self, Fault, Responder, Response};
use super::{Call, Listing, Opening, Request};
use crate::message::{Envelope, Params, method};
use crate::{Revision, code, header, json};

/// How deep the arrays and objects of a POST may nest.
pub const MAX_DEPTH: usize = 100;
/// How many messages a batch may hold.
pub const MAX_BATCH: usize = 100;
/// How much of a client's own text an error repeats.
const LONGEST_ECHO: usize = 128;

pub(super) enum Messages<'a> {
    Single(ParsedMessage<'a>),
    Batch(Vec<ParsedMessage<'a>>),
}

pub(super) enum ParsedMessage<'a> {
    Ask(Request<'a>),
    Settled(Box<Response>),
}

impl From<Response> for ParsedMessage<'_> {
    fn from(response: Response) -> Self {
        Self::Settled(response.into())
    }
}

pub(super) fn post<'a>(headers: &HeaderMap, body: &'a [u8]) -> Messages<'a> {
    let post = text(body).and_then(|text| {
        if text.trim_ascii_start().starts_with('[') {
            batch(headers, text).map(Messages::Batch)
        } else {
            Ok(Messages::Single(message(headers, text)))
        }
    });
    post.unwrap_or_else(|fault| Messages::Single(fault.answer(RawValue::NULL).into()))
}

fn text(body: &[u8]) -> Result<&str, Fault> {
    let text = str::from_utf8(body).map_err(not_json)?;
    if json::nests_deeper_than(text, MAX_DEPTH) {
        return Err(invalid(format!("The message nests deeper than {MAX_DEPTH} levels.")));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

fn batch<'a>(headers: &HeaderMap, text: &'a str) -> Result<Vec<ParsedMessage<'a>>, Fault> {
    let revision = announced(headers)?;
    if revision != Revision::V2025_03_26 {
        return Err(invalid(format!("MCP {revision} has no batches. Send one message a request.")));
    }
    // Counted first, as values of no size, so that a long batch is refused without being held.
    let count = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(text).map_err(not_json)?.len();
    if !(1..=MAX_BATCH).contains(&count) {
        return Err(invalid(format!("A batch holds 1 to {MAX_BATCH} messages, not {count}.")));
    }
    let messages: Vec<&RawValue> = serde_json::from_str(text).map_err(not_json)?;
    let steps = messages.into_iter().map(|json| match message(headers, json.get()) {
        ParsedMessage::Ask(Request::Open(opening)) => {
            invalid("`initialize` cannot be part of a batch.").answer(opening.responder.id).into()
        }
        step => step,
    });
    Ok(steps.collect())
}

fn message<'a>(headers: &HeaderMap, text: &'a str) -> ParsedMessage<'a> {
    let envelope: Envelope<'a> = match json::object(text) {
        Ok(envelope) => envelope,
        Err(error) if error.is_data() => {
            let fault = invalid(format!("This is not a JSON-RPC message: {error}."));
            return fault.answer(RawValue::NULL).into();
        }
        Err(error) => return not_json(error).answer(RawValue::NULL).into(),
    };
    let is_id = |id: &&RawValue| matches!(id.get().as_bytes(), [b'"' | b'-' | b'0'..=b'9', ..]);
    let id = envelope.id.filter(is_id);
    classify(headers, &envelope, id)
        .unwrap_or_else(|fault| fault.answer(id.unwrap_or(RawValue::NULL)).into())
}

fn classify<'a>(
    headers: &HeaderMap,
    envelope: &Envelope<'a>,
    valid_id: Option<&'a RawValue>,
) -> Result<ParsedMessage<'a>, Fault> {
    if envelope.jsonrpc.and_then(json::string).as_deref() != Some("2.0") {
        return Err(invalid("`jsonrpc` must be \"2.0\"."));
    }
    let is_response = envelope.result.is_some() || envelope.error.is_some();
    match (envelope.method.and_then(json::string), valid_id) {
        (Some(method), Some(id)) => request(headers, envelope, &method, id),
        (Some(_), None) if envelope.id.is_some() => {
            Err(invalid("`id` must be a string or a number."))
        }
        (None, _) if !is_response => Err(invalid("`method` must be a string.")),
        _ => announced(headers).map(|_| response::accepted().into()),
    }
}

fn request<'a>(
    headers: &HeaderMap,
    envelope: &Envelope<'a>,
    method: &str,
    id: &'a RawValue,
) -> Result<ParsedMessage<'a>, Fault> {
    let params = match envelope.params() {
        Ok(params) => params,
        Err(error) => {
            let handshake = announced(headers)?.has_handshake();
            let status = if handshake { StatusCode::OK } else { StatusCode::BAD_REQUEST };
            let message = format!("`params` is not valid: {error}.");
            return Err(Fault::new(status, code::INVALID_PARAMS, message));
        }
    };
    let revision = revision(headers, method, &params)?;
    if !revision.has_handshake() {
        check_mirrored(headers, method, &params)?;
    }
    let responder = Responder { id, revision };
    let request = match method {
        method::CALL_TOOL => Call::read(responder, &params).map(Request::Call),
        method::LIST_TOOLS => Listing::read(responder, &params).map(Request::List),
        method::DISCOVER => Ok(Request::Open(Opening::discover(id))),
        method::INITIALIZE if revision.has_handshake() => {
            Opening::initialize(id, &params).map(Request::Open)
        }
        method::PING if revision.has_handshake() => return Ok(responder.empty().into()),
        _ => {
            // Where there are sessions, 404 would say that one has expired.
            let status =
                if revision.has_handshake() { StatusCode::OK } else { StatusCode::NOT_FOUND };
            let message = format!("This server has no method `{}` in {revision}.", echo(method));
            return Err(Fault::new(status, code::METHOD_NOT_FOUND, message));
        }
    };
    Ok(request.map_or_else(|problem| responder.invalid_params(problem).into(), ParsedMessage::Ask))
}

fn revision(headers: &HeaderMap, method: &str, params: &Params<'_>) -> Result<Revision, Fault> {
    let missing = |member: &str| {
        let message = format!("`params._meta` must hold `io.modelcontextprotocol/{member}`.");
        Fault::bad_request(code::INVALID_PARAMS, message)
    };
    let meta = params.meta.unwrap_or_default();
    let Some(stated) = meta.version.and_then(json::string) else {
        // The handshake chooses the revision, whatever a header expects of it.
        if method == method::INITIALIZE {
            return Ok(Revision::NEWEST_WITH_HANDSHAKE);
        }
        let revision = announced(headers)?;
        let needs_meta = !revision.has_handshake() || method == method::DISCOVER;
        return if needs_meta { Err(missing("protocolVersion")) } else { Ok(revision) };
    };
    if header::sole(headers, &header::PROTOCOL_VERSION) != Some(&stated) {
        return Err(mismatch("MCP-Protocol-Version", &stated));
    }
    let revision = supported(&stated)?;
    if !revision.has_handshake() && !meta.capabilities.is_some_and(json::is_object) {
        return Err(missing("clientCapabilities"));
    }
    Ok(revision)
}

/// The revision by the header alone. The oldest has no such header.
fn announced(headers: &HeaderMap) -> Result<Revision, Fault> {
    headers.get(header::PROTOCOL_VERSION).map_or(Ok(Revision::V2025_03_26), |version| {
        supported(String::from_utf8_lossy(version.as_bytes()).trim_ascii())
    })
}

fn supported(version: &str) -> Result<Revision, Fault> {
    Revision::parse(version).ok_or_else(|| {
        let (requested, supported) = (echo(version), Revision::ALL.map(Revision::as_str));
        let message = format!("MCP `{requested}` is not supported. Use {}.", supported.join(", "));
        Fault::bad_request(code::UNSUPPORTED_VERSION, message)
            .with_data(json!({ "supported": supported, "requested": requested }))
    })
}

/// A proxy may have routed or allowed the request by its headers, so they must be true.
fn check_mirrored(headers: &HeaderMap, method: &str, params: &Params<'_>) -> Result<(), Fault> {
    if header::sole(headers, &header::METHOD) != Some(method) {
        return Err(mismatch("Mcp-Method", method));
    }
    let named: Option<Cow<'_, str>> = header::sole(headers, &header::NAME).and_then(header::decode);
    match params.subject(method) {
        Some(subject) if named.as_ref() != Some(&subject) => Err(mismatch("Mcp-Name", &subject)),
        _ => Ok(()),
    }
}

fn mismatch(header: &str, in_body: &str) -> Fault {
    let message = format!("The header `{header}` must be `{}`, as in the body.", echo(in_body));
    Fault::bad_request(code::HEADER_MISMATCH, message)
}

fn invalid(message: impl Into<String>) -> Fault {
    Fault::bad_request(code::INVALID_REQUEST, message)
}

fn not_json(cause: impl std::fmt::Display) -> Fault {
    Fault::bad_request(code::PARSE_ERROR, format!("The body is not JSON: {cause}."))
}

fn echo(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_ECHO)]
}
