//! Logging in to PostgreSQL, and cancelling a statement there.

use bytes::Buf;
use connectory_toolkit::{ErrorCode, ToolError};
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::messages::{self, Received};
use crate::failure::{Failure, unexpected};
use crate::session::{Backend, Login, Tls, Wire};

/// `DISCARD ALL` returns to these. PgBouncer takes each of them, and refuses most others.
const SETTINGS: [(&str, &str); 4] = [
    ("application_name", "connectory"),
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO"),
    ("standard_conforming_strings", "on"),
];

pub(super) async fn log_in(login: &Login, tls: Tls) -> Result<(Wire, Backend), Failure> {
    let mut wire = dial(login, tls).await?;
    let (user, password) = (login.username(), login.password().as_bytes());
    let names = [("user", user), ("database", &login.address.database)];
    frontend::startup_message(names.into_iter().chain(SETTINGS), &mut wire.output)?;
    let mut backend = Backend { id: 0, secret: 0, tls };
    loop {
        match answer(&mut wire).await? {
            Message::AuthenticationOk => {}
            Message::AuthenticationCleartextPassword => {
                frontend::password_message(password, &mut wire.output)?;
            }
            Message::AuthenticationMd5Password(body) => {
                let hash = md5_hash(user.as_bytes(), password, body.salt());
                frontend::password_message(hash.as_bytes(), &mut wire.output)?;
            }
            Message::AuthenticationSasl(body)
                if body.mechanisms().any(|name| Ok(name == SCRAM_SHA_256))? =>
            {
                scram(&mut wire, password).await?;
            }
            Message::BackendKeyData(key) => {
                (backend.id, backend.secret) = (key.process_id().cast_unsigned(), key.secret_key());
            }
            Message::ReadyForQuery(_) => return Ok((wire, backend)),
            _ => {
                let message = "The database asks for a kind of login other than a password.";
                return Err(Failure::Refused(ToolError::new(ErrorCode::Unauthorized, message)));
            }
        }
    }
}

pub(super) async fn cancel(login: &Login, backend: Backend) -> Result<(), Failure> {
    let mut wire = dial(login, backend.tls).await?;
    frontend::cancel_request(backend.id.cast_signed(), backend.secret, &mut wire.output);
    wire.flush().await?;
    // The server answers by hanging up.
    wire.fill(1).await.ok();
    Ok(())
}

async fn dial(login: &Login, tls: Tls) -> Result<Wire, Failure> {
    let mut wire = login.dial().await?;
    if tls == Tls::Off {
        return Ok(wire);
    }
    frontend::ssl_request(&mut wire.output);
    wire.flush().await?;
    wire.fill(1).await?;
    let is_offered = match wire.input.get_u8() {
        b'S' => true,
        b'N' => false,
        _ => return Err(unexpected().into()),
    };
    if Login::wants_tls(tls, is_offered)? { login.encrypt(wire).await } else { Ok(wire) }
}

async fn scram(wire: &mut Wire, password: &[u8]) -> Result<(), Failure> {
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut wire.output)?;
    let Message::AuthenticationSaslContinue(challenge) = answer(wire).await? else {
        return Err(unexpected().into());
    };
    scram.update(challenge.data())?;
    frontend::sasl_response(scram.message(), &mut wire.output)?;
    let Message::AuthenticationSaslFinal(proof) = answer(wire).await? else {
        return Err(unexpected().into());
    };
    Ok(scram.finish(proof.data())?)
}

/// Sends what is waiting, and gives the next message.
async fn answer(wire: &mut Wire) -> Result<Message, Failure> {
    wire.flush().await?;
    match messages::receive(wire, 0).await? {
        Received::Message(Message::ErrorResponse(body)) => Err(messages::error(&body)?.0.into()),
        Received::Message(message) => Ok(message),
        Received::LargeRow(_) => Err(unexpected().into()),
    }
}
