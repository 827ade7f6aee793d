//! How a client learns what the server is: `initialize`, or `server/discover` where there is none.

use serde_json::value::RawValue;

use super::call::declares_url_elicitation;
use super::response::{self, Responder, Response};
use crate::message::Params;
use crate::{Implementation, Revision, json};

#[derive(Debug)]
pub struct Opening<'a> {
    pub(super) responder: Responder<'a>,
    url_elicitation: bool,
}

impl<'a> Opening<'a> {
    pub(super) fn discover(id: &'a RawValue) -> Self {
        Self { responder: Responder { id, revision: Revision::NEWEST }, url_elicitation: false }
    }

    pub(super) fn initialize(id: &'a RawValue, params: &Params<'a>) -> Result<Self, &'static str> {
        let wanted = params.protocol_version.and_then(json::string);
        let revision = Revision::parse(&wanted.ok_or("`protocolVersion` must be a string.")?)
            .filter(|revision| revision.has_handshake())
            .unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        let url_elicitation = revision == Revision::V2025_11_25
            && params.capabilities.is_some_and(declares_url_elicitation);
        Ok(Self { responder: Responder { id, revision }, url_elicitation })
    }

    /// The revision that the answer settles on.
    pub fn revision(&self) -> Revision {
        self.responder.revision
    }

    /// Whether the client declared URL elicitation here and will not say so again. A server
    /// without state can put that in the [`SESSION_ID`](crate::header::SESSION_ID) of its answer,
    /// and hand it to [`Call::can_elicit`](super::Call::can_elicit) when it comes back.
    pub fn declares_url_elicitation(&self) -> bool {
        self.url_elicitation
    }

    /// Describes a server that has tools and nothing else.
    pub fn answer(&self, server: Implementation<'_>, instructions: Option<&str>) -> Response {
        let mut out = self.responder.begin_cacheable();
        if self.revision().has_handshake() {
            out.raw(r#""protocolVersion":"#).string(self.revision().as_str());
            out.raw(r#","serverInfo":"#).value(&server);
        } else {
            out.raw(r#""supportedVersions":"#).value(&Revision::ALL.map(Revision::as_str));
            out.raw(r#","_meta":{"io.modelcontextprotocol/serverInfo":"#).value(&server).raw("}");
        }
        if let Some(instructions) = instructions {
            out.raw(r#","instructions":"#).string(instructions);
        }
        out.raw(r#","capabilities":{"tools":{}}}}"#);
        response::ok(out)
    }
}
