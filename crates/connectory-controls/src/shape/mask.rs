//! Hiding the secrets that an upstream echoes.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use connectory_json::{Token, Tokens, opens_container};
use connectory_toolkit::{Content, Credential, MASK};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::Extent;
use super::echo::{Echoes, LONGEST_ESCAPE};

/// Masking anything shorter would corrupt ordinary text.
const SHORTEST_SECRET: usize = 6;
/// Anything this long that stands where a key may stand is taken for one.
const SHORTEST_KEY: usize = 20;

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

/// Masks bytes that arrive in pieces, holding back an end that may begin a secret.
#[derive(Default)]
pub struct StreamMask {
    held: Vec<u8>,
}

impl StreamMask {
    pub fn push(&mut self, piece: &[u8], masks: &[&Mask]) -> Vec<u8> {
        self.held.extend_from_slice(piece);
        // So short an end may be the escape of a secret's first character.
        let end = self.held.len().saturating_sub(LONGEST_ESCAPE);
        let Some((masked, read)) = Masks(masks).masked_start(&self.held, Extent::Prefix, end)
        else {
            return Vec::new();
        };
        self.held.drain(..read);
        masked
    }

    pub fn finish(self, masks: &[&Mask]) -> Vec<u8> {
        Masks(masks).masked(&self.held, Extent::Whole).unwrap_or(self.held)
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
        let Some(masked) = self.masked(text.as_bytes(), extent) else { return };
        let masked = match self.without_secret_numbers(text) {
            Some(json) => self.masked(json.as_bytes(), extent).unwrap_or(json.into()),
            None => masked,
        };
        *text = String::from_utf8_lossy(&masked).into_owned();
    }

    /// `None` unless `text` is JSON with a secret in a number. A string takes that number's place,
    /// since `select` could not narrow what is JSON no more.
    fn without_secret_numbers(self, text: &str) -> Option<String> {
        let (mut tokens, mut json, mut copied) = (Tokens::new(text), String::new(), 0);
        while let Some(token) = tokens.read().ok().filter(|token| *token != Token::End) {
            let written = &text.as_bytes()[tokens.start..tokens.end];
            let is_number = token == Token::Scalar && matches!(written, [b'-' | b'0'..=b'9', ..]);
            if is_number && self.masked(written, Extent::Whole).is_some() {
                json.extend([&text[copied..tokens.start], "\"", MASK, "\""]);
                copied = tokens.end;
            }
        }
        (copied > 0 && opens_container(text)).then(|| json + &text[copied..])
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
        self.masked_start(text, extent, text.len()).map(|(masked, _)| masked)
    }

    /// Also gives how much of `text` the result stands for, which is at most `end`.
    fn masked_start(self, text: &[u8], extent: Extent, mut end: usize) -> Option<(Vec<u8>, usize)> {
        let mut found = Vec::new();
        for secret in self.0.iter().flat_map(|mask| &mask.secrets) {
            let echoes = Echoes::of(secret.expose_secret());
            echoes.find(text, &mut found);
            if extent == Extent::Prefix {
                end = end.min(echoes.unfinished(text).unwrap_or(end));
            }
        }
        if found.is_empty() && end == text.len() {
            return None;
        }
        found.sort_by_key(|range| range.start);
        // A whole secret that overlaps the doubtful end goes with it.
        for range in found.iter().rev() {
            end = if range.start < end && end < range.end { range.start } else { end };
        }
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for range in found.into_iter().filter(|range| range.start < end) {
            if range.start >= copied {
                masked.extend_from_slice(&text[copied..range.start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            copied = copied.max(range.end);
        }
        masked.extend_from_slice(&text[copied..end]);
        Some((masked, end))
    }
}
