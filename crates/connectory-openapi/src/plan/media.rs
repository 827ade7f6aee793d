//! The kinds of media type that differ in how a body is written or read.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Media {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
}

pub(crate) const JSON: &str = "application/json";
pub(crate) const FORM: &str = "application/x-www-form-urlencoded";
pub(crate) const RELATED: &str = "multipart/related";
pub(crate) const MULTIPART: &str = "multipart/form-data";
pub(crate) const BYTES: &str = "application/octet-stream";

const TEXT_ENDINGS: [&str; 10] =
    ["xml", "yaml", "javascript", "ndjson", "jsonl", "json-seq", "graphql", "sql", "csv", "toml"];

impl Media {
    pub(crate) fn of(media_type: &str) -> Self {
        match essence(media_type).to_ascii_lowercase().as_str() {
            FORM => Self::Form,
            MULTIPART => Self::Multipart,
            name => match last_word(name) {
                "json" => Self::Json,
                _ if name.starts_with("text/") => Self::Text,
                _ if TEXT_ENDINGS.iter().any(|ending| ends_with_word(name, ending)) => Self::Text,
                _ => Self::Binary,
            },
        }
    }
}

/// Not counting a version, as in `application/x-amz-json-1.1`.
fn last_word(name: &str) -> &str {
    name.rsplit(['/', '+', '-']).find(|word| word.starts_with(char::is_alphabetic)).unwrap_or(name)
}

fn ends_with_word(name: &str, word: &str) -> bool {
    name.strip_suffix(word).is_some_and(|start| start.ends_with(['/', '+', '-']))
}

/// A media type without its parameters.
pub(crate) fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub(crate) fn charset(media_type: &str) -> Option<&'static encoding_rs::Encoding> {
    let mut parameters = media_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    encoding_rs::Encoding::for_label_no_replacement(label.trim().trim_matches('"').as_bytes())
}
