//! Writes a body in the `charset` of its media type.

use std::sync::LazyLock;

use connectory_toolkit::ToolError;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use percent_encoding::{percent_decode_str, percent_encode};
use regex::Regex;

use crate::call::style::COMPONENT;
use crate::plan::media;
use crate::plan::parameter::BODY;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Charset(&'static Encoding);

impl Charset {
    pub(crate) fn of(media_type: &str) -> Self {
        Self(media::charset(media_type).unwrap_or(UTF_8))
    }

    pub(crate) fn text(self, text: String) -> Result<Vec<u8>, ToolError> {
        // `encoding_rs` writes no UTF-16. Without a mark, a reader takes that to be big-endian.
        Ok(if self.0 == UTF_8 {
            text.into_bytes()
        } else if self.0 == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else if self.0 == UTF_16LE {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            self.encoded(&text)?
        })
    }

    /// A form whose escapes spell UTF-8, with escapes that spell this charset.
    pub(crate) fn form(self, form: String) -> Result<String, ToolError> {
        static BEYOND_ASCII: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(%[89A-F][0-9A-F])+").expect("the pattern is valid"));
        if self.0 == UTF_8 {
            return Ok(form);
        }
        let (mut respelt, mut copied) = (String::new(), 0);
        for run in BEYOND_ASCII.find_iter(&form) {
            let bytes = self.encoded(&percent_decode_str(run.as_str()).decode_utf8_lossy())?;
            respelt.push_str(&form[copied..run.start()]);
            respelt.extend(percent_encode(&bytes, COMPONENT));
            copied = run.end();
        }
        Ok(respelt + &form[copied..])
    }

    fn encoded(self, text: &str) -> Result<Vec<u8>, ToolError> {
        match self.0.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(ToolError::invalid_arguments(format!(
                "The argument `{BODY}` has characters that {} cannot hold.",
                self.0.name()
            ))),
        }
    }
}
