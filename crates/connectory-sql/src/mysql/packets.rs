//! Sending and receiving MySQL's packets without ever holding a large one.

use std::io;

use bytes::{Buf, BytesMut};
use mysql_common::constants::{CapabilityFlags, Command, MAX_PAYLOAD_LEN};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{CommonOkPacket, OkPacket, OkPacketDeserializer};
use mysql_common::proto::codec::packet_to_chunks;

use crate::failure::{DatabaseError, Failure, unexpected};
use crate::session::Wire;

pub(super) const OK: u8 = 0x00;
pub(super) const EOF: u8 = 0xfe;
const ERROR: u8 = 0xff;
/// Of any packet but a row, and by how much a row may exceed its JSON.
const LONGEST_PACKET: usize = 64 * 1024;
/// Errors after which the server hangs up: it is shutting down, or was told to end the session.
const FATAL: [u16; 4] = [1053, 1927, 3169, 4031];

pub(super) struct Packet {
    pub sequence: u8,
    pub payload: BytesMut,
}

impl Packet {
    pub(super) fn is_eof(&self) -> bool {
        self.payload.first() == Some(&EOF) && self.payload.len() < 9
    }

    pub(super) fn ok(&self) -> io::Result<OkPacket<'_>> {
        let mut payload = ParseBuf(&self.payload);
        let ok: OkPacketDeserializer<'_, CommonOkPacket> =
            payload.parse(CapabilityFlags::CLIENT_PROTOCOL_41)?;
        Ok(ok.into_inner())
    }
}

pub(super) fn queue(wire: &mut Wire, sequence: u8, mut payload: &[u8]) {
    packet_to_chunks(sequence, &mut payload, &mut wire.output);
}

pub(super) fn queue_command(wire: &mut Wire, command: Command, argument: &[u8]) {
    let command = [command as u8];
    packet_to_chunks(0, &mut command.chain(argument), &mut wire.output);
}

/// The next packet. One that reports an error becomes that error.
pub(super) async fn receive(wire: &mut Wire) -> Result<Packet, Failure> {
    Ok(receive_row(wire, 0).await?.ok_or_else(unexpected)?)
}

/// As [`receive`], but gives `None`, and leaves the packet unread, if it cannot fit in `limit`.
pub(super) async fn receive_row(wire: &mut Wire, limit: usize) -> Result<Option<Packet>, Failure> {
    let length = next_length(wire).await?;
    if length > limit.saturating_add(LONGEST_PACKET) || length == MAX_PAYLOAD_LEN {
        return Ok(None);
    }
    wire.fill(4 + length).await?;
    let sequence = wire.input[3];
    wire.input.advance(4);
    let payload = wire.input.split_to(length);
    match &payload[..] {
        [ERROR, low, high, rest @ ..] => Err(error(u16::from_le_bytes([*low, *high]), rest)),
        _ => Ok(Some(Packet { sequence, payload })),
    }
}

pub(super) async fn skip(wire: &mut Wire) -> io::Result<()> {
    loop {
        let length = next_length(wire).await?;
        wire.skip(4 + length).await?;
        if length < MAX_PAYLOAD_LEN {
            return Ok(());
        }
    }
}

async fn next_length(wire: &mut Wire) -> io::Result<usize> {
    wire.fill(4).await?;
    Ok((&wire.input[..]).get_uint_le(3) as usize)
}

fn error(number: u16, rest: &[u8]) -> Failure {
    // An error in place of the greeting has no SQLSTATE.
    let (sqlstate, message) = match rest {
        [b'#', rest @ ..] if rest.len() >= 5 => rest.split_at(5),
        _ => (&b"HY000"[..], rest),
    };
    let error = DatabaseError {
        message: String::from_utf8_lossy(message).into_owned(),
        sqlstate: String::from_utf8_lossy(sqlstate).into_owned(),
        number: Some(number),
        ..DatabaseError::default()
    };
    if FATAL.contains(&number) { io::Error::other(error.to_string()).into() } else { error.into() }
}
