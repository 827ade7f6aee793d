//! Reading JSON without copying it, and writing it without building a tree.

use std::borrow::Cow;

pub(crate) use connectory_json::nests_deeper_than;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// Reads the members that `T` names. Serde alone would also fill a struct from an array.
pub(crate) fn object<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    if json.trim_ascii_start().starts_with('{') {
        return serde_json::from_str(json);
    }
    serde_json::from_str::<&RawValue>(json)?;
    Err(serde::de::Error::custom("expected an object"))
}

pub(crate) fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

/// The text of a string, borrowed unless it has escapes.
pub(crate) fn string(value: &RawValue) -> Option<Cow<'_, str>> {
    let inner = value.get().strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(value.get()).ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// Keeps a member whose value is `null` apart from one that is absent.
pub(crate) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// JSON under construction. The caller supplies the punctuation.
pub(crate) struct Writer(Vec<u8>);

impl Writer {
    /// Room for an envelope around strings of this total length. The escaper asks for its worst
    /// case, six bytes for one; pages that it does not write cost nothing.
    pub(crate) fn for_text(length: usize) -> Self {
        Self(Vec::with_capacity(256 + 6 * length))
    }

    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    /// Starts a member of the open object. `name` needs no escaping.
    pub(crate) fn member(&mut self, name: &'static str) -> &mut Self {
        let opening = if self.0.ends_with(b"{") { "\"" } else { ",\"" };
        self.raw(opening).raw(name).raw("\":")
    }

    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        json_escape_simd::escape_into(text, &mut self.0);
        self
    }

    pub(crate) fn value(&mut self, value: &impl Serialize) -> &mut Self {
        serde_json::to_writer(&mut self.0, value).expect("MCP's objects have only string keys");
        self
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.0
    }
}
