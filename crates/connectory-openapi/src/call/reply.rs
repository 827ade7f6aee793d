//! An upstream's response as a reply or a failure. Successful JSON is passed on unparsed.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bytes::Bytes;
use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::{
    Content, Effect, ErrorCode, Received, Reply, ToolError, failure_code, prose, refusal,
};
use encoding_rs::{Encoding, UTF_8};
use http::header::{CONTENT_TYPE, LOCATION};
use http::response::Parts;
use http::{HeaderMap, Response};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::definition::names;
use crate::plan::media::{self, Media};

/// About 2,000 bytes of what the service said, after our own words.
const LONGEST_ERROR: usize = 2_150;
const NOTED_HEADERS: [&str; 5] =
    ["link", "location", "content-range", "operation-location", "x-restli-id"];
/// Words that mark a header as one about paging, as in `X-Total` and `X-Next-Page`.
const PAGING_WORDS: [&str; 5] = ["total", "page", "pages", "paging", "next"];
/// These mark one wherever its hyphens fall, as in `X-TotalCount` and `X-Has-More`.
const PAGING_PHRASES: [&str; 13] = [
    "continuation",
    "cursor",
    "hasmore",
    "nextlink",
    "nextpage",
    "nexttoken",
    "pagecount",
    "pagesize",
    "pagetoken",
    "pagination",
    "perpage",
    "totalcount",
    "totalpages",
];

/// `x-failure-when`: how a service reports a failure under a successful status.
#[derive(Clone, Debug)]
pub(crate) struct FailureRule {
    pointer: String,
    /// `None` where any value is a failure.
    equals: Option<Value>,
    message: Option<String>,
    codes: Vec<(String, ErrorCode)>,
}

impl FailureRule {
    pub(crate) fn of(declared: &Value) -> Option<Self> {
        let code =
            |(name, code): (&str, _)| Some((name.to_owned(), ErrorCode::deserialize(code).ok()?));
        Some(Self {
            pointer: declared.text("pointer")?.to_owned(),
            equals: declared.get("equals").cloned(),
            message: declared.text("message").map(str::to_owned),
            codes: declared.entries("codes").filter_map(code).collect(),
        })
    }

    pub(crate) fn find(&self, reply: &Reply, headers: &HeaderMap) -> Option<ToolError> {
        let (Content::Json(text) | Content::Text(text)) = reply.content.first()? else {
            return None;
        };
        let value: Value = serde_json::from_str(text).ok()?;
        let found = value.pointer(&self.pointer)?;
        if self.equals.as_ref().map_or(found.is_null(), |failure| found != failure) {
            return None;
        }
        let message = self.message.as_ref().and_then(|pointer| value.pointer(pointer)).map(plain);
        let listed = self.codes.iter().find(|(name, _)| Some(name.as_str()) == message.as_deref());
        let code = listed.map_or(ErrorCode::UpstreamError, |(_, code)| *code);
        let what = message
            .map_or("a failure".to_owned(), |m| format!("the failure `{}`", prose::line(&m, 200)));
        Some(refusal(code, &format!("The service reported {what}"), text, headers))
    }
}

/// Fails on a redirect that the transport did not follow, unless it points to a write's result.
pub(crate) fn check_arrival(head: &Parts, effect: Effect) -> Result<(), ToolError> {
    match head.status.as_u16() {
        302 | 303 if effect != Effect::Read => Ok(()),
        301..=303 | 307 | 308 => {
            let location = head.headers.get(LOCATION).and_then(|value| value.to_str().ok());
            Err(ToolError::upstream(format!(
                "The call was not carried out: the service answered {} with a redirect, which was \
                 not followed. Check the names in the arguments; if they are right, a manager must \
                 check the connection's `base_url` and credential. It leads to {}",
                head.status,
                location.unwrap_or("an unnamed place"),
            ))
            .cut_at(LONGEST_ERROR))
        }
        _ => Ok(()),
    }
}

pub(crate) fn success(head: &Parts, received: Received, declared: &[String]) -> Reply {
    let incomplete = !received.complete;
    let content = if received.bytes.is_empty() {
        Content::Text(format!("HTTP {}, with no content.", head.status))
    } else {
        content(&head.headers, received)
    };
    Reply {
        content: vec![content],
        notes: notes(&head.headers, declared),
        incomplete,
        ..Reply::default()
    }
}

pub(crate) fn failure(response: Response<Bytes>, effect: Effect) -> ToolError {
    let (head, body) = response.into_parts();
    let status = head.status;
    let code = match failure_code(status, &head.headers, effect) {
        Ok(code) => code,
        Err(unknown) => return unknown,
    };
    let text = match content(&head.headers, Received { bytes: body.into(), complete: false }) {
        Content::Json(text) | Content::Text(text) => text,
        Content::Binary { bytes, .. } => String::from_utf8(bytes.into()).unwrap_or_default(),
        Content::Other(_) => String::new(),
    };
    refusal(code, &format!("The service answered {status}"), &text, &head.headers)
}

/// A failure that the definition knows for a rate limit, whatever its status.
pub(crate) fn throttled(response: &Response<Bytes>) -> ToolError {
    let what = format!("The service answered {}, for a rate limit", response.status());
    refusal(
        ErrorCode::Throttled,
        &what,
        &String::from_utf8_lossy(response.body()),
        response.headers(),
    )
}

fn content(headers: &HeaderMap, Received { bytes, complete }: Received) -> Content {
    let declared = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let kind = declared.map_or(Media::Text, Media::of);
    let charset = declared.and_then(media::charset);
    let text = match kind {
        Media::Binary | Media::Multipart if charset.is_none() || declared.is_some_and(is_media) => {
            Err(bytes)
        }
        Media::Binary => decoded(bytes, None, complete),
        Media::Json => decoded(bytes, charset.or(Some(UTF_8)), complete),
        _ => decoded(bytes, charset, complete),
    };
    match text {
        Ok(text) if kind == Media::Json => Content::Json(text),
        Ok(text) => Content::Text(text),
        Err(bytes) => Content::Binary {
            media_type: declared.map_or(media::BYTES, media::essence).to_ascii_lowercase(),
            bytes: bytes.into(),
        },
    }
}

/// Some frameworks add a charset to every type, images and archives included. Only a vendor's own
/// type, such as GitHub's for a diff, is text for having one, and only if no byte is lost.
fn is_media(media_type: &str) -> bool {
    !media_type.starts_with("application/vnd.")
        || media_type.contains("document")
        || media_type.contains(".ms-")
}

/// Without a charset, bytes that are not UTF-8 are handed back rather than guessed at.
fn decoded(
    bytes: Vec<u8>,
    charset: Option<&'static Encoding>,
    complete: bool,
) -> Result<String, Vec<u8>> {
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let bytes = if marked.is_none() && charset.is_none_or(|charset| charset == UTF_8) {
        match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error)
                if charset.is_none() && (complete || error.utf8_error().error_len().is_some()) =>
            {
                return Err(error.into_bytes());
            }
            Err(error) => error.into_bytes(),
        }
    } else {
        bytes
    };
    let (text, ..) = charset.unwrap_or(UTF_8).decode(&bytes);
    // The limit on reading may have split the last character.
    Ok(text
        .strip_suffix(char::REPLACEMENT_CHARACTER)
        .filter(|_| !complete)
        .unwrap_or(&text)
        .to_owned())
}

fn notes(headers: &HeaderMap, declared: &[String]) -> Map<String, Value> {
    let is_noted = |name: &str| {
        NOTED_HEADERS.contains(&name) || names::is_among(declared, name) || is_about_paging(name)
    };
    let noted = headers.keys().filter(|name| is_noted(name.as_str())).map(|name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|v| String::from_utf8_lossy(v.as_bytes())).collect();
        (name.to_string(), Value::from(values.join(", ")))
    });
    noted.collect()
}

fn is_about_paging(header: &str) -> bool {
    // Every header of every reply comes here.
    static PHRASES: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(PAGING_PHRASES).expect("the phrases are few and short"));
    header.split(['-', '_']).any(|word| PAGING_WORDS.contains(&word))
        || PHRASES.is_match(&names::folded(header))
}
