//! How a client learns what the server is: `initialize`, or `server/discover` where there is none.

use serde_json::value::RawValue;

use super::response::{self, Responder, Response};
use crate::message::Params;
use crate::{Implementation, Revision, json};

#[derive(Debug)]
pub struct Opening<'a> {
    pub(super) responder: Responder<'a>,
}

impl<'a> Opening<'a> {
    pub(super) fn discover(id: &'a RawValue) -> Self {
        Self { responder: Responder { id, revision: Revision::NEWEST } }
    }

    pub(super) fn initialize(id: &'a RawValue, params: &Params<'a>) -> Result<Self, &'static str> {
        let wanted = params.protocol_version.and_then(json::string);
        let revision = Revision::parse(&wanted.ok_or("`protocolVersion` must be a string.")?)
            .filter(|revision| revision.has_handshake())
            .unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        Ok(Self { responder: Responder { id, revision } })
    }

    /// The revision that the answer settles on.
    pub fn revision(&self) -> Revision {
        self.responder.revision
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
