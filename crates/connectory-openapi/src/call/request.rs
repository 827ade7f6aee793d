//! Fills a planned request with one call's arguments and credential. This is the hot path.

use bytes::Bytes;
use connectory_toolkit::lenient::plain;
use connectory_toolkit::{ErrorCode, Request, ToolError, UrlSecrets};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::Value;

use crate::call::expression::{self, Call, Expression, Slot};
use crate::call::payload::Payload;
use crate::call::style::{COMPONENT, Layout, Pairs, check_spread};
use crate::plan::media::Media;
use crate::plan::patch::Patches;
use crate::plan::template::ANY_SEGMENTS;

/// The `http` crate's limit, and far above any server's.
const MAX_URL_BYTES: usize = 65_534;
const SEGMENTS: &AsciiSet = &COMPONENT.remove(b'/');
const COOKIE_VALUE: &AsciiSet = &COMPONENT.remove(b',');
const COOKIE_SECRET: &AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b';');

#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    pub method: Method,
    pub path: Vec<Segment>,
    pub query: Vec<Entry>,
    /// Pairs whose name is an argument too.
    pub computed_query: Vec<[Expression; 2]>,
    pub headers: Vec<Header>,
    pub cookies: Vec<Entry>,
    pub payload: Option<Payload>,
    pub patches: Option<Patches>,
}

/// A piece of a path, which may be less or more than what lies between two slashes.
#[derive(Clone, Debug)]
pub(crate) enum Segment {
    /// Encoded already.
    Literal(String),
    Value(Expression),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub value: Expression,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub name: HeaderName,
    pub value: Expression,
    pub sensitive: bool,
}

impl Recipe {
    pub(crate) fn path_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.path.iter().filter_map(|segment| match segment {
            Segment::Value(expression) => Some(expression),
            Segment::Literal(_) => None,
        })
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.path_expressions()
            .chain(self.query.iter().chain(&self.cookies).map(|entry| &entry.value))
            .chain(self.computed_query.iter().flatten())
            .chain(self.headers.iter().map(|header| &header.value))
    }

    pub(crate) fn fill(&self, base: &str, call: Call<'_>) -> Result<Request, ToolError> {
        let mut url = String::with_capacity(base.len() + 128);
        url.push_str(base);
        let mut secrets = UrlSecrets::default();
        self.write_path(call, &mut url, &mut secrets)?;
        self.write_query(call, &mut url, &mut secrets)?;
        let uri = Uri::from_maybe_shared(Bytes::from(url)).map_err(|_| {
            let message =
                format!("The arguments make a URL past the limit of {MAX_URL_BYTES} bytes.");
            ToolError::invalid_arguments(message)
        })?;

        let mut headers = self.headers(call)?;
        let written = self.payload.as_ref().map(|payload| payload.write(call.arguments));
        let body = match written.transpose()?.flatten() {
            Some((content_type, body)) => {
                let patch = self.patches.as_ref().map(|it| it.media_type(call.arguments));
                let content_type = patch.transpose()?.flatten().unwrap_or(content_type);
                check_relabelling(headers.get(CONTENT_TYPE), &content_type)?;
                headers.entry(CONTENT_TYPE).or_insert(content_type);
                body
            }
            None => Bytes::new(),
        };
        // Some servers refuse these methods without a length, and clients leave out a length of 0.
        if body.is_empty() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        let mut request = Request::new(body);
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = uri;
        *request.headers_mut() = headers;
        if !secrets.0.is_empty() {
            request.extensions_mut().insert(secrets);
        }
        Ok(request)
    }

    fn write_path(
        &self,
        call: Call<'_>,
        url: &mut String,
        secrets: &mut UrlSecrets,
    ) -> Result<(), ToolError> {
        for segment in &self.path {
            let expression = match segment {
                Segment::Literal(text) => {
                    url.push_str(text);
                    continue;
                }
                Segment::Value(expression) => expression.taken(call)?,
            };
            let start = url.len();
            let label = if let Expression::Slot(slot) = expression {
                write_slot(slot, call, url)?;
                if url.len() == start && slot.default.as_ref().is_some_and(|value| value == "") {
                    url.truncate(url.trim_end_matches('/').len());
                    continue;
                }
                slot.label()
            } else {
                let text = expression.text(call)?.unwrap_or_default();
                url.extend(utf8_percent_encode(&text, COMPONENT));
                note_secret(secrets, expression, &text);
                "path"
            };
            if url[start..].split('/').any(|segment| matches!(segment, "" | "." | "..")) {
                return Err(ToolError::invalid_arguments(format!(
                    "The argument `{label}` goes in the URL's path, so no segment of it can be \
                     empty, `.` or `..`."
                )));
            }
        }
        Ok(())
    }

    fn write_query(
        &self,
        call: Call<'_>,
        url: &mut String,
        secrets: &mut UrlSecrets,
    ) -> Result<(), ToolError> {
        let mut pairs = Pairs::new(url, "?");
        for entry in &self.query {
            match entry.value.taken(call)? {
                Expression::Slot(slot) => {
                    let value = slot.value(call.arguments)?.unwrap_or(&Value::Null);
                    check_spread(slot.label(), slot.style.name_bytes(entry.name.len(), value))?;
                    slot.style.pairs(&entry.name, value, &mut |name, value, style| {
                        if name != entry.name {
                            check_free("query parameter", &self.query, name, Some(entry))?;
                        }
                        pairs.value(name, value, style);
                        Ok(())
                    })?;
                }
                other => {
                    if let Some(text) = other.text(call)? {
                        pairs.text(&entry.name, &text);
                        note_secret(secrets, other, &text);
                    }
                }
            }
        }
        for [name, value] in &self.computed_query {
            if let Some((name, text)) = name.text(call)?.zip(value.text(call)?) {
                check_free("query parameter", &self.query, &name, None)?;
                pairs.text(&name, &text);
                note_secret(secrets, value, &text);
            }
        }
        Ok(())
    }

    fn headers(&self, call: Call<'_>) -> Result<HeaderMap, ToolError> {
        let mut headers = HeaderMap::with_capacity(self.headers.len() + 3);
        for Header { name, value, sensitive } in &self.headers {
            let Some(text) = value.text(call)?.filter(|text| !text.trim().is_empty()) else {
                continue;
            };
            let mut text = HeaderValue::from_bytes(text.trim().as_bytes())
                .map_err(|_| unsendable(name, value))?;
            text.set_sensitive(*sensitive);
            headers.append(name, text);
        }
        let cookies = self.cookies(call)?;
        if let Some(mut cookies) =
            (!cookies.is_empty()).then(|| HeaderValue::try_from(cookies.join("; ")).ok()).flatten()
        {
            cookies.set_sensitive(true);
            headers.append(COOKIE, cookies);
        }
        Ok(headers)
    }

    /// Each as `name=value`.
    fn cookies(&self, call: Call<'_>) -> Result<Vec<String>, ToolError> {
        let mut cookies = Vec::new();
        let mut add = |name: &str, text: &str, set| {
            let name = utf8_percent_encode(name, COMPONENT);
            cookies.push(format!("{name}={}", utf8_percent_encode(text, set)));
        };
        for entry in &self.cookies {
            let Expression::Slot(slot) = entry.value.taken(call)? else {
                let set = if entry.value.is_secret() { COOKIE_SECRET } else { COOKIE_VALUE };
                entry.value.text(call)?.inspect(|text| add(&entry.name, text, set));
                continue;
            };
            let value = slot.value(call.arguments)?.unwrap_or(&Value::Null);
            check_spread(slot.label(), slot.style.name_bytes(entry.name.len(), value))?;
            slot.style.pairs(&entry.name, value, &mut |name, value, style| {
                if name != entry.name {
                    check_free("cookie", &self.cookies, name, Some(entry))?;
                }
                let mut text = String::new();
                style.write(name, value, None, &mut text);
                add(name, &text, COOKIE_VALUE);
                Ok(())
            })?;
        }
        Ok(cookies)
    }
}

fn note_secret(secrets: &mut UrlSecrets, expression: &Expression, text: &str) {
    secrets.0.extend(expression.is_secret().then(|| text.to_owned()));
}

/// A name that an argument chose must not be that of the credential or of another parameter.
fn check_free(
    place: &str,
    entries: &[Entry],
    name: &str,
    owner: Option<&Entry>,
) -> Result<(), ToolError> {
    let spellings = [name.trim(), name.split('[').next().unwrap_or(name).trim()];
    let is_other = |entry: &&Entry| !owner.is_some_and(|owner| std::ptr::eq(owner, *entry));
    let is_namesake = |entry: &Entry| spellings.iter().any(|s| s.eq_ignore_ascii_case(&entry.name));
    if entries.iter().filter(is_other).any(is_namesake) {
        let message = format!("The {place} `{name}` cannot be set from inside another argument.");
        return Err(ToolError::invalid_arguments(message));
    }
    Ok(())
}

fn write_slot(slot: &Slot, call: Call<'_>, url: &mut String) -> Result<(), ToolError> {
    let value = slot.value(call.arguments)?.ok_or_else(|| expression::missing(slot.label()))?;
    if let Some(pattern) = slot.segments.as_ref().filter(|it| !fits(&plain(value), it)) {
        let message = format!("The argument `{}` must have the form `{pattern}`.", slot.label());
        return Err(ToolError::invalid_arguments(message));
    }
    let set = if slot.segments.is_some() { SEGMENTS } else { COMPONENT };
    let start = url.len();
    // A matrix would hide an empty value behind its name.
    if slot.style.layout != Layout::Matrix || value != "" {
        slot.style.write(&slot.name, value, Some(set), url);
    }
    if slot.encoded_twice {
        let once = url.split_off(start);
        url.push_str(&once.replace('%', "%25"));
    }
    Ok(())
}

/// In `pattern`, `*` is any one segment and `**` all that remain.
fn fits(path: &str, pattern: &str) -> bool {
    let mut given = path.split('/');
    for wanted in pattern.split('/') {
        if wanted == ANY_SEGMENTS {
            return true;
        }
        if !given.next().is_some_and(|given| wanted == "*" || wanted == given) {
            return false;
        }
    }
    given.next().is_none()
}

/// JSON that an argument labels as a form would be read as other fields than those checked.
fn check_relabelling(label: Option<&HeaderValue>, own: &HeaderValue) -> Result<(), ToolError> {
    let media = |value: &HeaderValue| Media::of(value.to_str().unwrap_or_default());
    if label.is_some_and(|label| {
        matches!(media(label), Media::Form | Media::Multipart) && media(own) == Media::Json
    }) {
        return Err(ToolError::invalid_arguments(
            "The body is JSON, so `Content-Type` cannot name a form.",
        ));
    }
    Ok(())
}

fn unsendable(header: &HeaderName, value: &Expression) -> ToolError {
    let problem =
        format!("has a line break or a control character, which the header `{header}` cannot hold");
    match value.arguments().next() {
        Some(name) => ToolError::invalid_arguments(format!("The argument `{name}` {problem}.")),
        None => ToolError::new(ErrorCode::Unauthorized, format!("The credential {problem}.")),
    }
}
