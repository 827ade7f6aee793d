//! Between JSON and PostgreSQL's text for a value. Text is exact for every type, known or not.

use bytes::{BufMut, BytesMut};
use serde_json::Value;

use crate::rows::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Boolean,
    Integer,
    Float,
    Json,
    Text,
}

/// How the values of a type are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Scalar(Scalar),
    Array { of: Scalar, delimiter: u8 },
}

impl Scalar {
    /// Goes by the function that prints the type, which a domain shares with its base.
    pub(super) fn printed_by(function: &str) -> Self {
        match function {
            "boolout" => Self::Boolean,
            "int2out" | "int4out" | "int8out" | "oidout" => Self::Integer,
            "float4out" | "float8out" => Self::Float,
            "json_out" | "jsonb_out" => Self::Json,
            _ => Self::Text,
        }
    }

    fn write(self, text: &[u8], json: &mut Json) {
        match self {
            Self::Boolean => json.raw(if text == b"t" { "true" } else { "false" }),
            Self::Integer => json.digits(text),
            Self::Float => json.float(text),
            Self::Json => json.raw(text),
            Self::Text => json.text(text),
        };
    }
}

impl Shape {
    pub(super) const TEXT: Self = Self::Scalar(Scalar::Text);

    pub(super) fn write(self, text: &[u8], json: &mut Json) {
        match self {
            Self::Scalar(scalar) => scalar.write(text, json),
            Self::Array { of, delimiter } if text.starts_with(b"{") => {
                write_array(text, of, delimiter, json);
            }
            // A list would lose the bounds of `[0:1]={a,b}`.
            Self::Array { .. } => Scalar::Text.write(text, json),
        }
    }

    /// A parameter that is not null. A string is always the database's own text for the value.
    pub(super) fn bind(self, value: &Value, out: &mut BytesMut) {
        match (self, value) {
            (Self::Array { of, delimiter }, Value::Array(items)) => {
                bind_array(items, of, delimiter, out);
            }
            (_, Value::String(text)) => out.put_slice(text.as_bytes()),
            _ => serde_json::to_writer(out.writer(), value).expect("a buffer takes any bytes"),
        }
    }
}

fn write_array(mut text: &[u8], of: Scalar, delimiter: u8, json: &mut Json) {
    let mut unquoted = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        text = match first {
            b'{' | b'}' => {
                json.raw(if first == b'{' { "[" } else { "]" });
                rest
            }
            _ if first == delimiter => {
                json.raw(",");
                rest
            }
            b'"' => {
                unquoted.clear();
                let mut bytes = rest.iter();
                while let Some(byte) = bytes.next().filter(|byte| **byte != b'"') {
                    unquoted.extend(if *byte == b'\\' { bytes.next() } else { Some(byte) });
                }
                of.write(&unquoted, json);
                bytes.as_slice()
            }
            _ => {
                let end = memchr::memchr2(delimiter, b'}', text).unwrap_or(text.len());
                match &text[..end] {
                    b"NULL" => _ = json.raw("null"),
                    item => of.write(item, json),
                }
                &text[end..]
            }
        };
    }
}

fn bind_array(items: &[Value], of: Scalar, delimiter: u8, out: &mut BytesMut) {
    out.put_u8(b'{');
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.put_u8(delimiter);
        }
        match item {
            Value::Null => out.put_slice(b"NULL"),
            Value::Array(row) if of != Scalar::Json => bind_array(row, of, delimiter, out),
            Value::String(text) if of != Scalar::Json => bind_item(text, out),
            other => bind_item(&other.to_string(), out),
        }
    }
    out.put_u8(b'}');
}

fn bind_item(text: &str, out: &mut BytesMut) {
    out.put_u8(b'"');
    for byte in text.bytes() {
        if matches!(byte, b'"' | b'\\') {
            out.put_u8(b'\\');
        }
        out.put_u8(byte);
    }
    out.put_u8(b'"');
}
