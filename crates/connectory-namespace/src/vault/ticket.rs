//! Short-lived values that a client carries for us, and that are stored nowhere.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Vault;
use crate::store::clock;
use crate::store::{from_json, to_json};
use crate::vault::token;

impl Vault {
    /// URL-safe text that opens only for the same `purpose` and `context`, as often as it is shown.
    pub(crate) fn seal_ticket(
        &self,
        purpose: &'static str,
        context: &str,
        lifetime: Duration,
        value: &impl Serialize,
    ) -> String {
        let plain = to_json(&(clock::after(lifetime), value));
        let binding = binding(purpose, context);
        URL_SAFE_NO_PAD.encode(self.keyring().seal_for_any_replica(&binding, plain.as_bytes()))
    }

    /// `None` if the ticket has expired, was altered, or was made for anything else.
    pub(crate) fn open_ticket<T: DeserializeOwned>(
        &self,
        purpose: &'static str,
        context: &str,
        ticket: &str,
    ) -> Option<T> {
        let sealed = URL_SAFE_NO_PAD.decode(ticket).ok()?;
        let plain = self.keyring().open(&binding(purpose, context), &sealed)?;
        let (expires_at, value): (i64, T) = from_json(plain).ok()?;
        (clock::now() < expires_at).then_some(value)
    }
}

fn binding(purpose: &str, context: &str) -> String {
    format!("tickets/{}", token::digest(&[purpose, context]))
}
