//! Where a webhook posts, and the signature of the Standard Webhooks specification.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{Origin, Request};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::store::clock;
use crate::vault::token;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Receiver {
    url: String,
    key: [u8; 32],
}

impl Receiver {
    pub(super) fn new(url: &str) -> Result<Self> {
        let receiver = Self { url: url.trim().to_owned(), key: token::random() };
        receiver.origin().map(|_| receiver)
    }

    pub(super) fn origin(&self) -> Result<String> {
        let origin = Origin::of(&self.url).filter(|_| self.url.parse::<http::Uri>().is_ok());
        origin.map(|origin| origin.to_string()).ok_or_else(not_a_url)
    }

    pub(super) fn signing_secret(&self) -> String {
        format!("whsec_{}", STANDARD.encode(self.key))
    }

    pub(super) fn request(&self, id: &str, payload: &str) -> Result<Request> {
        let timestamp = clock::now() / 1000;
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes any key");
        mac.update(format!("{id}.{timestamp}.{payload}").as_bytes());
        let signature = STANDARD.encode(mac.finalize().into_bytes());
        http::Request::post(&self.url)
            .header(http::header::CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{signature}"))
            .body(payload.to_owned().into())
            .map_err(|_| not_a_url())
    }
}

fn not_a_url() -> Error {
    Error::in_field("url", "Give an http or https URL.")
}
