//! As much of a JSON-RPC message as it takes to route it. The rest passes through unread.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub(crate) struct Envelope {
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    pub(crate) id: Option<Value>,
    pub(crate) method: Option<String>,
    params: Option<Params>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    progress_token: Option<Value>,
    #[serde(rename = "_meta")]
    meta: Option<Box<Params>>,
}

impl Envelope {
    pub(crate) fn read(json: &[u8]) -> Option<Self> {
        // A struct would also be read from an array, which here would be a batch.
        json.trim_ascii_start().starts_with(b"{").then(|| serde_json::from_slice(json).ok())?
    }

    /// The one that a request asks under, or that a notification reports under.
    pub(crate) fn progress_token(&self) -> Option<&Value> {
        let params = self.params.as_ref()?;
        params.progress_token.as_ref().or(params.meta.as_ref()?.progress_token.as_ref())
    }
}

pub(crate) fn error(id: &Value, code: i64, message: &str) -> Bytes {
    let error = json!({ "code": code, "message": message });
    json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string().into()
}

/// Valid JSON has line breaks only as white space.
pub(crate) fn as_line(json: &[u8]) -> Vec<u8> {
    let unbroken = json.iter().map(|byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { *byte });
    unbroken.chain([b'\n']).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_message_becomes_one_line_with_the_same_meaning(text in "(.|\n|\r){0,12}") {
            let message = json!({"jsonrpc": "2.0", "id": text, "params": {"_meta": {"progressToken": text}}});
            let line = as_line(format!("{message:#}").replace('\n', "\r\n").as_bytes());
            prop_assert_eq!(line.iter().position(|byte| b"\r\n".contains(byte)), Some(line.len() - 1));
            let read = Envelope::read(&line).unwrap();
            prop_assert_eq!((read.id.as_ref(), read.progress_token()), (Some(&json!(text)), Some(&json!(text))));
        }
    }
}
