//! Hiding the secrets that an upstream echoes.
//!
//! Encoders differ in which characters they escape, so a mask does not list a secret's spellings.
//! It searches for the start that no encoder touches, and decodes the text from there.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use connectory_toolkit::{Content, Credential, MASK};
use memchr::{memchr3_iter, memmem};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::Extent;

/// Masking anything shorter would corrupt ordinary text.
const SHORTEST_SECRET: usize = 6;
/// Anything this long that stands where a key may stand is taken for one.
const SHORTEST_KEY: usize = 20;
/// No escape of one character is longer, even when applied twice.
const LONGEST_ESCAPE: usize = 20;

#[derive(Debug, Default)]
pub struct Mask {
    secrets: Box<[SecretString]>,
}

impl Mask {
    pub fn new(credential: &Credential) -> Self {
        let password = credential.expose(Credential::PASSWORD).unwrap_or_default();
        let mut secrets: Vec<String> = Vec::new();
        for (name, secret) in credential.expose_all() {
            if name == Credential::USERNAME {
                secrets.push(BASE64_STANDARD_NO_PAD.encode(format!("{secret}:{password}")));
                // Some services take a key as the user name, with no password or a dummy.
                let is_key = password.is_empty()
                    || (password.len() < SHORTEST_SECRET && secret.len() >= SHORTEST_KEY);
                if !is_key {
                    continue;
                }
            }
            secrets.push(secret.trim().to_owned());
            // A key that was stored with its scheme, as in `token 1f0c…`, is echoed without it.
            let key = secret.trim().split_once(' ').map(|(_, key)| key.to_owned());
            secrets.extend(key.filter(|key| key.len() >= SHORTEST_KEY));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        Self { secrets: secrets.into_iter().map(SecretString::from).collect() }
    }

    pub fn apply(&self, text: &mut String) {
        Masks(&[self]).text(text, Extent::Whole);
    }
}

/// Masks that are applied together, so that none breaks up the secret of another.
#[derive(Clone, Copy)]
pub(super) struct Masks<'a>(pub &'a [&'a Mask]);

impl Masks<'_> {
    pub(super) fn content(self, item: &mut Content, extent: Extent) {
        match item {
            Content::Json(text) | Content::Text(text) => self.text(text, extent),
            Content::Binary { media_type, bytes } => {
                self.text(media_type, Extent::Whole);
                if let Some(masked) = self.masked(bytes, Extent::Whole) {
                    *bytes = masked.into();
                }
            }
            Content::Other(value) => self.value(value),
        }
    }

    pub(super) fn text(self, text: &mut String, extent: Extent) {
        if let Some(masked) = self.masked(text.as_bytes(), extent) {
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    pub(super) fn members(self, members: &mut Map<String, Value>) {
        members.values_mut().for_each(|value| self.value(value));
        if members.keys().any(|key| self.masked(key.as_bytes(), Extent::Whole).is_some()) {
            for (mut key, value) in std::mem::take(members) {
                self.text(&mut key, Extent::Whole);
                members.insert(key, value);
            }
        }
    }

    fn value(self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text, Extent::Whole),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => self.members(members),
            _ => {}
        }
    }

    /// `None` if there is nothing to hide. A prefix also loses an end that may begin a secret.
    fn masked(self, text: &[u8], extent: Extent) -> Option<Vec<u8>> {
        let mut found = Vec::new();
        let mut end = text.len();
        for secret in self.0.iter().flat_map(|mask| &mask.secrets) {
            let secret = secret.expose_secret();
            find(text, secret, &mut found);
            if extent == Extent::Prefix {
                let mut tail = text.len().saturating_sub(secret.len() * LONGEST_ESCAPE)..end;
                end = tail.find(|at| read(&text[*at..], secret) == Echo::Begun).unwrap_or(end);
            }
        }
        if found.is_empty() && end == text.len() {
            return None;
        }
        found.sort_by_key(|range| range.start);
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for range in found.into_iter().filter(|range| range.start < end) {
            if range.start >= copied {
                masked.extend_from_slice(&text[copied..range.start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            copied = copied.max(range.end);
        }
        masked.extend_from_slice(&text[copied.min(end)..end]);
        Some(masked)
    }
}

fn find(text: &[u8], secret: &str, found: &mut Vec<Range<usize>>) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    let start = &secret.as_bytes()[..secret.bytes().take_while(is_plain).count()];
    let try_at = |at: usize| match read(&text[at..], secret) {
        Echo::Whole(length) => Some(at..at + length),
        Echo::Begun | Echo::None => None,
    };
    if start.is_empty() {
        found.extend(memchr3_iter(secret.as_bytes()[0], b'%', b'\\', text).filter_map(try_at));
        return;
    }
    let finder = memmem::Finder::new(start);
    let mut from = 0;
    while let Some(at) = finder.find(&text[from..]).map(|offset| from + offset) {
        let echo = try_at(at);
        from = echo.as_ref().map_or(at + 1, |echo| echo.end);
        found.extend(echo);
    }
}

#[derive(PartialEq, Eq)]
enum Echo {
    Whole(usize),
    /// The text ends within what may be the secret.
    Begun,
    None,
}

/// How far `text` starts with `secret`, in any mix of plain, percent and JSON spellings.
fn read(text: &[u8], secret: &str) -> Echo {
    let mut rest = text;
    for wanted in secret.chars() {
        rest = match (after(rest, wanted), rest) {
            (Some(rest), _) => rest,
            // A secret may hold what looks like an escape.
            _ if text.starts_with(secret.as_bytes()) => return Echo::Whole(secret.len()),
            _ if secret.as_bytes().starts_with(text) => return Echo::Begun,
            (None, []) => return Echo::Begun,
            (None, [b'%' | b'\\' | 0xc0.., ..])
                if rest.len() < LONGEST_ESCAPE.min(text.len())
                    && !wanted.is_ascii_alphanumeric() =>
            {
                return Echo::Begun;
            }
            _ => return Echo::None,
        };
    }
    Echo::Whole(text.len() - rest.len())
}

/// What follows `wanted`, if `text` starts with a spelling of it.
fn after(text: &[u8], wanted: char) -> Option<&[u8]> {
    let mut buffer = [0; 4];
    let bytes = wanted.encode_utf8(&mut buffer).as_bytes();
    let escaped = match text.first()? {
        b'%' => bytes.iter().try_fold(text, |rest, byte| {
            let rest = rest.strip_prefix(b"%")?;
            let hex = |rest| after_hex(rest, 2, (*byte).into());
            hex(rest).or_else(|| hex(rest.strip_prefix(b"25")?))
        }),
        b'\\' => after_json_escape(text, wanted),
        b'+' if wanted == ' ' => Some(&text[1..]),
        _ => None,
    };
    escaped.or_else(|| text.strip_prefix(bytes))
}

/// JSON inside a JSON string has up to three backslashes where plain JSON has one.
fn after_json_escape(text: &[u8], wanted: char) -> Option<&[u8]> {
    fn after_backslashes(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take(3).take_while(|byte| **byte == b'\\').count();
        (count > 0).then(|| &text[count..])
    }
    let by_number = wanted.encode_utf16(&mut [0; 2]).iter().try_fold(text, |rest, unit| {
        after_hex(after_backslashes(rest)?.strip_prefix(b"u")?, 4, (*unit).into())
    });
    by_number.or_else(|| match wanted {
        '\\' => text.strip_prefix(br"\\"),
        '"' | '/' => after_backslashes(text)?.strip_prefix(&[wanted as u8]),
        '\n' => after_backslashes(text)?.strip_prefix(b"n"),
        '\r' => after_backslashes(text)?.strip_prefix(b"r"),
        '\t' => after_backslashes(text)?.strip_prefix(b"t"),
        _ => None,
    })
}

fn after_hex(text: &[u8], digits: usize, wanted: u32) -> Option<&[u8]> {
    let (hex, rest) = text.split_at_checked(digits)?;
    let value =
        hex.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)?));
    (value == Some(wanted)).then_some(rest)
}
