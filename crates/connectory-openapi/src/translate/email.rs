//! An email as plain fields: written as MIME, and read from a tree of MIME parts.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use connectory_toolkit::ToolError;
use connectory_toolkit::lenient::Lenient;
use encoding_rs::WINDOWS_1252;
use mail_builder::headers::address::Address;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::message_id::MessageId;
use mail_builder::headers::raw::Raw;
use mail_builder::headers::text::Text;
use mail_builder::mime::MimePart;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{html, text};
use crate::call::payload::file;
use crate::plan::media;

const RECIPIENTS: [(&str, &str); 3] = [("to", "To"), ("cc", "Cc"), ("bcc", "Bcc")];
const SHOWN_HEADERS: [&str; 8] =
    ["from", "reply-to", "to", "cc", "bcc", "date", "subject", "message-id"];

/// The message in URL-safe base64. The service adds the sender, date and id, so the same fields
/// always make the same bytes.
pub(super) fn compose(label: &str, email: &Value) -> Result<String, ToolError> {
    let mut message = content(label, email)?.header("MIME-Version", Raw::new("1.0"));
    for (field, header) in RECIPIENTS {
        let label = format!("{label}.{field}");
        let addresses = email.texts(field).map(|one| address(&label, one));
        let addresses = addresses.collect::<Result<Vec<_>, _>>()?;
        if !addresses.is_empty() {
            message = message.header(header, Address::new_list(addresses));
        }
    }
    if let Some(subject) = email.text("subject") {
        message = message.header("Subject", Text::new(line(label, "subject", subject)?));
    }
    if let Some(id) = email.text("in_reply_to") {
        let id = line(label, "in_reply_to", id)?.trim_matches(['<', '>']);
        message = message.header("In-Reply-To", MessageId::new(id));
        message = message.header("References", MessageId::new(id));
    }
    let mut bytes = Vec::new();
    message.write_part(&mut bytes);
    Ok(BASE64_URL_SAFE.encode(bytes))
}

fn content<'a>(label: &str, email: &'a Value) -> Result<MimePart<'a>, ToolError> {
    let plain = ContentType::new("text/plain").attribute("charset", "utf-8");
    let text = MimePart::new(plain, email["text"].as_str().unwrap_or_default());
    if email.list("attachments").is_empty() {
        return Ok(text);
    }
    let (mut parts, label) = (vec![text], format!("{label}.attachments"));
    for attachment in email.list("attachments") {
        let file = file(&label, attachment)?;
        let media_type = line(&label, "content_type", file.content_type.unwrap_or(media::BYTES))?;
        let name = line(&label, "filename", file.filename.unwrap_or("attachment"))?;
        parts.push(MimePart::new(media_type, file.bytes.into_owned()).attachment(name));
    }
    // No content can hold its own digest, so none can end its part early.
    let boundary = hex::encode(&Sha256::digest(email.to_string())[..20]);
    Ok(MimePart::new(ContentType::new("multipart/mixed").attribute("boundary", boundary), parts))
}

/// Exactly one bare address, so that a rule on the recipients sees all of them.
fn address<'a>(label: &str, address: &'a str) -> Result<Address<'a>, ToolError> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || "<>,;:\"()\\".contains(c);
    if address.contains(is_special) || address.matches('@').count() != 1 {
        return Err(ToolError::invalid_arguments(format!(
            "Each item of `{label}` must be one address with no name, such as ana@example.com."
        )));
    }
    Ok(address.into())
}

fn line<'a>(label: &str, field: &str, text: &'a str) -> Result<&'a str, ToolError> {
    if text.contains(|c: char| c.is_control() && c != '\t') {
        let message = format!("The argument `{label}.{field}` must be one line of text.");
        return Err(ToolError::invalid_arguments(message));
    }
    Ok(text)
}

/// The main headers, text and attachments of a part `{mimeType, headers, body, parts}`.
pub(super) fn read(message: &Value) -> Value {
    let mut email = Map::new();
    for name in SHOWN_HEADERS {
        email.extend(header(message, name).map(|value| (name.replace('-', "_"), value.into())));
    }
    let mut attachments = Vec::new();
    let text = text_of(message, &mut attachments);
    if !text.is_empty() {
        email.insert("text".to_owned(), text.into());
    }
    if !attachments.is_empty() {
        email.insert("attachments".to_owned(), attachments.into());
    }
    email.into()
}

fn header<'a>(part: &'a Value, name: &str) -> Option<&'a str> {
    part.list("headers").iter().find(|header| header.says("name", name))?.text("value")
}

fn text_of(part: &Value, attachments: &mut Vec<Value>) -> String {
    let media_type = part.text("mimeType").unwrap_or_default().to_ascii_lowercase();
    let body = &part["body"];
    if part.text("filename").or(body.text("attachmentId")).is_some() {
        attachments.push(json!({
            "attachmentId": body["attachmentId"],
            "filename": part["filename"],
            "mimeType": media_type,
            "size": body["size"],
        }));
        return String::new();
    }
    let own = || {
        let bytes = text::from_base64(body.text("data")?)?;
        let charset = header(part, "content-type").and_then(media::charset);
        // A service may have made the text UTF-8, and left the header as the sender wrote it.
        Some(String::from_utf8(bytes).unwrap_or_else(|error| {
            charset.unwrap_or(WINDOWS_1252).decode(error.as_bytes()).0.into_owned()
        }))
    };
    match media_type.as_str() {
        "text/plain" => own().unwrap_or_default().replace("\r\n", "\n").trim().to_owned(),
        "text/html" => html::to_text(&own().unwrap_or_default()),
        _ => {
            let texts = part.list("parts").iter().map(|inner| text_of(inner, attachments));
            let mut texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
            // Alternatives say the same thing, and the plainest comes first.
            if media_type == "multipart/alternative" {
                texts.truncate(1);
            }
            texts.join("\n\n")
        }
    }
}
