//! A call's answer as a stream of events: reports of its progress, and then its response.

use bytes::Bytes;
use http::HeaderValue;
use serde::Serialize;
use serde_json::{Value, json};

use super::Response;
use crate::message::method;

pub const EVENT_STREAM: HeaderValue = HeaderValue::from_static("text/event-stream");

/// The name under which a client wants to hear of one call's progress.
#[derive(Clone, Debug)]
pub struct ProgressToken(pub(super) Value);

impl ProgressToken {
    /// `report` is an object of `progress` and, if they are known, `total` and `message`.
    pub fn event(&self, report: &impl Serialize) -> Bytes {
        let mut params = json!(report);
        params["progressToken"] = self.0.clone();
        let message = json!({ "jsonrpc": "2.0", "method": method::PROGRESS, "params": params });
        event([message.to_string().as_bytes()])
    }
}

/// The event that ends a stream.
pub fn last_event(response: &Response) -> Bytes {
    event(response.body().parts().map(|part| &part[..]))
}

/// The JSON that this crate writes is all on one line.
fn event<'a>(json: impl IntoIterator<Item = &'a [u8]>) -> Bytes {
    let mut event = b"event: message\ndata: ".to_vec();
    json.into_iter().for_each(|part| event.extend_from_slice(part));
    event.extend_from_slice(b"\n\n");
    event.into()
}
