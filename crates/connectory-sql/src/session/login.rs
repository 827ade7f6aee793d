//! All that it takes to open a session: an address, a credential and a way to get there.

use std::sync::Arc;

use connectory_toolkit::{Credential, Dialer, Effect, ErrorCode, Exchange, ToolError};

use super::{Session, Wire, tls};
use crate::address::{Address, SslMode};
use crate::engine::Engine;
use crate::failure::Failure;

pub(crate) struct Login {
    pub engine: &'static dyn Engine,
    pub address: Arc<Address>,
    pub credential: Arc<Credential>,
    pub dialer: Arc<dyn Dialer>,
}

/// What one attempt to connect does about TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tls {
    Off,
    IfOffered,
    Required,
}

/// How the server knows a session, to cancel what it runs.
#[derive(Clone, Copy)]
pub(crate) struct Backend {
    pub id: u32,
    pub secret: i32,
    pub tls: Tls,
}

impl Login {
    pub(crate) fn username(&self) -> &str {
        self.credential.expose(Credential::USERNAME).unwrap_or_default()
    }

    pub(crate) fn password(&self) -> &str {
        self.credential.expose(Credential::PASSWORD).unwrap_or_default()
    }

    pub(crate) async fn open(&self) -> Result<(Box<dyn Session>, Backend), Failure> {
        if self.username().contains('\0') || self.password().contains('\0') {
            let message = "A user name or password cannot hold a NUL character.";
            return Err(Failure::Refused(ToolError::new(ErrorCode::Unauthorized, message)));
        }
        let (first, second) = match self.address.ssl_mode {
            SslMode::Disable => (Tls::Off, None),
            SslMode::Allow => (Tls::Off, Some(Tls::Required)),
            SslMode::Prefer => (Tls::IfOffered, None),
            SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => (Tls::Required, None),
        };
        match (self.engine.connect(self, first).await, second) {
            (Err(refusal @ Failure::Database(_)), Some(second)) => {
                self.engine.connect(self, second).await.map_err(|_| refusal)
            }
            (outcome, _) => outcome,
        }
    }

    pub(crate) async fn dial(&self) -> Result<Wire, Failure> {
        let connection = self.dialer.connect(&self.address.origin).await;
        let connection = connection.map_err(|error| Exchange::new(Effect::Read).failed(error))?;
        Ok(Wire::new(Box::new(connection.stream)))
    }

    /// Whether to go on with TLS, now that the server has said whether it offers it.
    pub(crate) fn wants_tls(tls: Tls, is_offered: bool) -> Result<bool, Failure> {
        if tls == Tls::Required && !is_offered {
            return Err(Failure::Refused(ToolError::upstream(
                "The database does not offer TLS, so the login was not sent. If the network in \
                 between is trusted, a manager can end `base_url` with `?sslmode=disable`.",
            )));
        }
        Ok(is_offered && tls != Tls::Off)
    }

    pub(crate) async fn encrypt(&self, wire: Wire) -> Result<Wire, Failure> {
        let stream = tls::connect(wire.into_stream()?, &self.address, self.dialer.trust()).await;
        stream.map(Wire::new).map_err(|cause| {
            Failure::Refused(ToolError::upstream(format!(
                "TLS with the database failed, so the login was not sent: {cause}. A private \
                 authority's certificate goes in the server's `--ca-file`, and `sslmode` in \
                 `base_url` says how much is verified."
            )))
        })
    }
}
