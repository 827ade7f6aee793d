//! Numbers, times and the product's terms, as a page says them.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_toolkit::AuthKind;
use connectory_toolkit::{abridged, visible};
use jiff::Timestamp;
use serde::Serialize;

/// Text whose `quoted` names are set as code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in text.split('`') %}{% if loop.index0 % 2 == 1 %}<code>{{ part }}</code>\
              {% else %}{{ part }}{% endif %}{% endfor %}"
)]
pub(super) struct Message {
    text: String,
}

impl HtmlSafe for Message {}

pub(super) fn message(text: impl Display) -> Message {
    Message { text: visible(&text.to_string()) }
}

/// A whole number, with its digits in threes.
pub(super) fn number(number: impl Display) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

pub(super) fn count(amount: impl Display, thing: &str) -> String {
    let amount = number(amount);
    format!("{amount} {thing}{}", if amount == "1" { "" } else { "s" })
}

pub(super) fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ..10.0 => format!("{milliseconds:.1} ms"),
        ..1000.0 => format!("{milliseconds:.0} ms"),
        _ => format!("{:.1} s", milliseconds / 1000.0),
    }
}

/// How far a Unix time is from now.
pub(super) fn relative(second: i64) -> String {
    let ahead = second - Timestamp::now().as_second();
    let span = match ahead.abs() {
        ..60 if ahead <= 0 => return "just now".into(),
        seconds @ ..3600 => count((seconds / 60).max(1), "minute"),
        seconds @ ..172_800 => count((seconds + 1800) / 3600, "hour"),
        seconds => count((seconds + 43_200) / 86_400, "day"),
    };
    if ahead > 0 { format!("in {span}") } else { format!("{span} ago") }
}

/// Text that is shown as it is, which says so if it has been cut.
pub(super) fn excerpt(text: &str, bytes: usize) -> String {
    // Tabs and CRLF are how tables and multipart bodies are laid out, and hide nothing.
    let kept = abridged(text, bytes).replace("\r\n", "\n");
    let shown = Vec::from_iter(kept.split('\t').map(visible)).join("\t");
    if text.len() <= bytes {
        return shown;
    }
    format!("{shown}\n(truncated: {} of {} bytes)", number(bytes), number(text.len()))
}

/// The bytes in a file that is given as an agent gives one.
pub(super) fn file_size(file: &serde_json::Value) -> usize {
    let encoded = file["base64"].as_str().map(|it| it.trim_end_matches('=').len() * 3 / 4);
    encoded.or(file["text"].as_str().map(str::len)).unwrap_or_default()
}

/// An enum's name in documents.
pub(super) fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub(super) fn auth_title(kind: AuthKind) -> &'static str {
    match kind {
        AuthKind::None => "No credential",
        AuthKind::ApiKey => "API key",
        AuthKind::Bearer => "Token",
        AuthKind::Basic => "Password",
        AuthKind::Oauth2 => "OAuth",
        AuthKind::ClientCredentials => "Client credentials",
    }
}
