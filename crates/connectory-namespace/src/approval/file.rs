//! The files among a call's arguments, which a person downloads and does not read as base64.

use std::borrow::Cow;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use connectory_toolkit::InputSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::Approval;

/// Below this, bare base64 is as likely an id or a token, and takes little room to show.
const SHORTEST_BARE_FILE: usize = 1024;
const LONGEST_INLINE_TEXT: usize = 4096;
/// Further ones are shown as the agent sent them.
const MOST_FILES: usize = 100;
const NAME_KEYS: [&str; 2] = ["filename", "name"];
const TYPE_KEYS: [&str; 3] = ["content_type", "contenttype", "mimetype"];
const ANY_PADDING: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttachedFile {
    /// Where its content is in the arguments, as a JSON Pointer.
    pub pointer: String,
    pub name: Option<String>,
    pub content_type: Option<String>,
    /// In bytes.
    pub size: usize,
    pub sha256: String,
    /// Its content, if that is a short text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

pub(super) struct FoundFile<'a> {
    pub(super) at: Leaf<'a>,
    pub(super) bytes: Cow<'a, [u8]>,
}

/// A string in the arguments.
pub(super) struct Leaf<'a> {
    pub(super) pointer: String,
    pub(super) text: &'a str,
    parent: &'a Value,
}

impl Approval {
    /// The arguments, with the size and hash of each file in place of its content.
    pub fn arguments_without_files(&self) -> Value {
        let mut arguments = self.call.arguments.clone();
        for AttachedFile { pointer, size, sha256, .. } in &self.files {
            if let Some(content) = arguments.pointer_mut(pointer) {
                *content = format!("(a file of {size} bytes, SHA-256 {sha256})").into();
            }
        }
        arguments
    }
}

impl FoundFile<'_> {
    pub(super) fn describe(&self) -> AttachedFile {
        let beside = |keys: &[&str]| {
            let members = self.at.parent.as_object()?;
            let named = |key: &&str| members.iter().find(|it| it.0.eq_ignore_ascii_case(key));
            let said = keys.iter().find_map(named)?.1.as_str()?;
            Some(connectory_toolkit::abridged(said, 255))
        };
        let short = Some(&*self.bytes).filter(|bytes| bytes.len() <= LONGEST_INLINE_TEXT);
        let text = short.and_then(|bytes| str::from_utf8(bytes).ok());
        AttachedFile {
            pointer: self.at.pointer.clone(),
            name: beside(&NAME_KEYS),
            content_type: beside(&TYPE_KEYS),
            size: self.bytes.len(),
            sha256: hex::encode(Sha256::digest(&self.bytes)),
            text: text.filter(|text| !text.contains('\0')).map(str::to_owned),
        }
    }
}

/// Decodes one file at a time.
pub(super) fn find_all(arguments: &Value) -> impl Iterator<Item = FoundFile<'_>> {
    let may_be_file = |parent: &Value, text: &str| {
        is_file_object(parent) || (text.len() >= SHORTEST_BARE_FILE && !text.contains(' '))
    };
    let found = leaves(arguments, &may_be_file, 4 * MOST_FILES).into_iter().filter_map(|at| {
        let bytes = match at.pointer.rsplit('/').next().filter(|_| is_file_object(at.parent)) {
            Some("text") => Cow::Borrowed(at.text.as_bytes()),
            Some("base64") | None => Cow::Owned(decode(at.text)?),
            Some(_) => return None,
        };
        Some(FoundFile { at, bytes })
    });
    found.take(MOST_FILES)
}

/// The form in which tools take a file: `{filename, content_type, text | base64}`, or `{handle}`.
pub(super) fn is_file_object(value: &Value) -> bool {
    let has = |key| value.get(key).is_some_and(Value::is_string);
    let handle = value.get("handle").and_then(Value::as_str);
    handle.is_some_and(|it| it.starts_with(connectory_toolkit::HANDLE_PREFIX))
        || has("base64")
        || (has("text") && has("filename"))
}

/// A file needs no name, and is then like any `text` but for its tool's schema. Such a call gets no
/// standing approval, under which that text could vary.
pub(super) fn may_have_nameless_text(schema: &InputSchema, arguments: &Value) -> bool {
    let is_nameless = |parent: &Value, _: &str| {
        let mut keys = parent.as_object().into_iter().flat_map(|fields| fields.keys());
        parent["text"].is_string() && keys.all(|key| key == "text" || key == "content_type")
    };
    !leaves(arguments, &is_nameless, 1).is_empty() && schema.text().get().contains(r#""base64":"#)
}

pub(super) fn is_bare_file(text: &str) -> bool {
    text.len() >= SHORTEST_BARE_FILE && decode(text).is_some()
}

/// In either alphabet, and with or without line breaks.
pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let unbroken: Cow<'_, str> = if text.contains(['\r', '\n']) {
        text.replace(['\r', '\n'], "").into()
    } else {
        text.into()
    };
    let read = |alphabet| GeneralPurpose::new(alphabet, ANY_PADDING).decode(&*unbroken).ok();
    read(&alphabet::STANDARD).or_else(|| read(&alphabet::URL_SAFE))
}

/// The first `most` strings that are `wanted`, which is also told what holds each.
pub(super) fn leaves<'a>(
    arguments: &'a Value,
    wanted: &dyn Fn(&Value, &str) -> bool,
    most: usize,
) -> Vec<Leaf<'a>> {
    let mut walk = Walk { wanted, most, pointer: String::new(), found: Vec::new() };
    walk.enter(arguments);
    walk.found
}

struct Walk<'a, 'w> {
    wanted: &'w dyn Fn(&Value, &str) -> bool,
    most: usize,
    pointer: String,
    found: Vec<Leaf<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn enter(&mut self, parent: &'a Value) {
        for (key, value) in parent.as_object().into_iter().flatten() {
            self.visit(parent, value, || key.replace('~', "~0").replace('/', "~1"));
        }
        for (index, value) in parent.as_array().into_iter().flatten().enumerate() {
            self.visit(parent, value, || index.to_string());
        }
    }

    fn visit(&mut self, parent: &'a Value, value: &'a Value, step: impl FnOnce() -> String) {
        match value {
            _ if self.found.len() == self.most => {}
            Value::String(text) if (self.wanted)(parent, text) => {
                let pointer = format!("{}/{}", self.pointer, step());
                self.found.push(Leaf { pointer, text, parent });
            }
            Value::Object(_) | Value::Array(_) => {
                let outer = self.pointer.len();
                self.pointer.extend(["/", &step()]);
                self.enter(value);
                self.pointer.truncate(outer);
            }
            _ => {}
        }
    }
}
