//! Receiving PostgreSQL's messages without ever holding a large one.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{self, ErrorResponseBody, Header, Message};

use crate::failure::{DatabaseError, Failure, unexpected};
use crate::session::Wire;

/// Enough for the description of a row with the most columns that there can be.
const LONGEST_MESSAGE: usize = 256 * 1024;
const LONGEST_DETAIL: usize = 2000;

pub(super) enum Received {
    Message(Message),
    /// A row that cannot fit, of this many bytes. They are still to be read.
    LargeRow(usize),
}

pub(super) async fn receive(wire: &mut Wire, row_limit: usize) -> Result<Received, Failure> {
    loop {
        wire.fill(5).await?;
        let header = Header::parse(&wire.input)?.ok_or_else(unexpected)?;
        let length = 1 + header.len() as usize;
        match header.tag() {
            backend::NOTICE_RESPONSE_TAG
            | backend::NOTIFICATION_RESPONSE_TAG
            | backend::PARAMETER_STATUS_TAG
            | backend::PARSE_COMPLETE_TAG
            | backend::BIND_COMPLETE_TAG => wire.skip(length).await?,
            backend::DATA_ROW_TAG if length > row_limit.saturating_add(LONGEST_MESSAGE) => {
                return Ok(Received::LargeRow(length));
            }
            tag if tag != backend::DATA_ROW_TAG && length > LONGEST_MESSAGE => {
                let cause = format!("the server's answer has over {LONGEST_MESSAGE} bytes");
                return Err(io::Error::other(cause).into());
            }
            _ => {
                wire.fill(length).await?;
                let message = Message::parse(&mut wire.input)?.ok_or_else(unexpected)?;
                return Ok(Received::Message(message));
            }
        }
    }
}

/// The error, and whether it ends the session.
pub(super) fn error(body: &ErrorResponseBody) -> io::Result<(DatabaseError, bool)> {
    let (mut error, mut is_fatal) = (DatabaseError::default(), false);
    let mut fields = body.fields();
    while let Some(field) = fields.next()? {
        let text = String::from_utf8_lossy(field.value_bytes());
        let text = connectory_toolkit::abridged(&text, LONGEST_DETAIL);
        match field.type_() {
            b'M' => error.message = text,
            b'C' => error.sqlstate = text,
            b'P' => error.position = text.parse().ok(),
            b'D' => error.details.push(("Detail", text)),
            b'H' => error.details.push(("Hint", text)),
            b'W' => error.details.push(("Where", text)),
            b'V' => is_fatal = text != "ERROR",
            _ => {}
        }
    }
    Ok((error, is_fatal))
}
