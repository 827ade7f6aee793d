//! A tool's result. Its text is escaped once, straight into the response, and never parsed.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::Revision;
use crate::json::Writer;

#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult<'a> {
    content: Vec<Item<'a>>,
    /// For the first items of `content`. Null stands for none.
    annotations: &'a [Value],
    is_error: bool,
    structured: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item<'a> {
    Text(Cow<'a, str>),
    /// An image if its bytes are one that models read, or audio if its media type says so.
    /// Anything else is embedded as a resource, which needs a `uri` to name it.
    Binary {
        media_type: &'a str,
        bytes: &'a [u8],
        uri: &'a str,
    },
    /// A content item from another server.
    Other(&'a Value),
}

impl<'a> ToolResult<'a> {
    pub fn new(content: impl IntoIterator<Item = Item<'a>>) -> Self {
        Self {
            content: Vec::from_iter(content),
            annotations: &[],
            is_error: false,
            structured: None,
        }
    }

    /// A result with `isError`: a sentence for the model, and an object for programs.
    pub fn failure(message: impl Into<Cow<'a, str>>, structured_content: Value) -> Self {
        Self {
            content: vec![Item::text(message)],
            annotations: &[],
            is_error: true,
            structured: Some(structured_content),
        }
    }

    /// Adds `structuredContent`. Clients of most revisions reject any but an object.
    #[must_use]
    pub fn with_structured(self, json: Option<&str>) -> Self {
        let structured = json.and_then(|json| json.parse().ok()).filter(Value::is_object);
        Self { structured, ..self }
    }

    #[must_use]
    pub fn with_annotations(self, annotations: &'a [Value]) -> Self {
        Self { annotations, ..self }
    }

    /// The result as a JSON object of its own, outside any JSON-RPC response.
    pub fn to_json(&self) -> Vec<u8> {
        let mut out = Writer::for_text(self.text_length());
        self.write_members(Revision::NEWEST, out.raw("{"));
        out.raw("}");
        out.finish()
    }

    pub(super) fn text_length(&self) -> usize {
        let length = |item: &Item<'_>| if let Item::Text(text) = item { text.len() } else { 0 };
        self.content.iter().map(length).sum()
    }

    pub(super) fn write_members(&self, revision: Revision, out: &mut Writer) {
        out.raw(r#""content":["#);
        for (index, item) in self.content.iter().enumerate() {
            let annotations = self.annotations.get(index).filter(|it| !it.is_null());
            item.write(revision, annotations, out.raw(if index == 0 { "" } else { "," }));
        }
        out.raw(if self.is_error { r#"],"isError":true"# } else { r#"],"isError":false"# });
        if let Some(structured) = &self.structured {
            out.raw(r#","structuredContent":"#).value(structured);
        }
    }
}

impl<'a> Item<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    fn write(&self, revision: Revision, annotations: Option<&Value>, out: &mut Writer) {
        match *self {
            Self::Text(ref text) => {
                out.raw(r#"{"type":"text","text":"#).string(text);
            }
            Self::Binary { media_type, bytes, uri } => {
                let family = media_type.split('/').next().unwrap_or_default();
                let image = image_type(bytes).filter(|_| family.eq_ignore_ascii_case("image"));
                let media_type = image.unwrap_or(media_type);
                let closing = if image.is_some() {
                    out.raw(r#"{"type":"image","data":""#);
                    ""
                } else if family.eq_ignore_ascii_case("audio") {
                    out.raw(r#"{"type":"audio","data":""#);
                    ""
                } else {
                    out.raw(r#"{"type":"resource","resource":{"uri":"#).string(uri);
                    out.raw(r#","blob":""#);
                    "}"
                };
                out.raw(&BASE64_STANDARD.encode(bytes));
                out.raw(r#"","mimeType":"#).string(media_type).raw(closing);
            }
            // A client that predates links would reject the whole result for one.
            Self::Other(item)
                if revision == Revision::V2025_03_26 && item["type"] == "resource_link" =>
            {
                return Item::text(item.to_string()).write(revision, annotations, out);
            }
            // It has its annotations in it.
            Self::Other(item) => {
                out.value(item);
                return;
            }
        }
        if let Some(annotations) = annotations {
            out.raw(r#","annotations":"#).value(annotations);
        }
        out.raw("}");
    }
}

/// The four formats that every model API takes. Any other image, or one under a wrong type, makes
/// some of them refuse the whole conversation from then on.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_model_reads_is_an_image_and_under_its_true_type() {
        let written = |media_type, bytes| {
            let result = ToolResult::new([Item::Binary { media_type, bytes, uri: "a:b" }]);
            serde_json::from_slice::<Value>(&result.to_json()).unwrap()["content"][0].take()
        };
        let jpeg = written("image/png", b"\xff\xd8\xff\xe0");
        assert_eq!([&jpeg["type"], &jpeg["mimeType"]], ["image", "image/jpeg"]);
        assert_eq!(written("image/webp", b"RIFF\0\0\0\0WEBPVP8 ")["type"], "image");
        for (media_type, bytes) in [("image/tiff", &b"II*\0"[..]), ("image/png", b"<html>")] {
            assert_eq!(written(media_type, bytes)["resource"]["mimeType"], media_type);
        }
    }
}
