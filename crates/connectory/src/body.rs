//! Holding a request's body, or a response's, within its key's share of the server's memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use bytes::Bytes;
use connectory_namespace::{Error, OverBudget, Reservation, Share, weight_of};
use http::{Response, StatusCode};
use http_body_util::BodyExt;
use memchr::{memchr2_iter, memchr3_iter};
use tokio::time::{Instant, timeout, timeout_at};

/// Of a tool call or a document. A file in a call's arguments grows by a third as base64.
pub(crate) const LARGEST_BODY: usize = 16 << 20;
/// Of a document or a form. Parsed, these weigh about as much as the largest body.
const MOST_VALUES: usize = 700_000;
/// A body this small is not counted, unless it is slow: it fits its connection's own buffers.
const SMALL_BODY: usize = 16 << 10;
const SMALL_BODY_TIMEOUT: Duration = Duration::from_secs(1);
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const BODY_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) type Refusal = (StatusCode, String);

pub(crate) trait RequestBody:
    HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static
{
}

impl<B: HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static> RequestBody for B {}

/// Reads a body that is to be parsed. Its bytes keep their reservation until they are dropped.
pub(crate) async fn read_body(
    body: impl RequestBody,
    limit: usize,
    share: &Share,
) -> Result<Bytes, Refusal> {
    let (bytes, room) = receive(body, limit, share).await?;
    let Some(room) = room else { return Ok(bytes) };
    let values = count_values(&bytes[..counted(bytes.len())]).min(MOST_VALUES);
    room.grow(weight_of(counted(bytes.len()), values)).map_err(too_much)?;
    Ok(room.attach(bytes))
}

/// By the marks between them in JSON, YAML or a form. Those inside strings count too.
pub(crate) fn count_values(text: &[u8]) -> usize {
    memchr3_iter(b',', b':', b'[', text).count() + memchr2_iter(b'\n', b'&', text).count()
}

/// For a document or a form, before it is parsed.
pub(crate) fn check_values(count: usize) -> Result<(), Error> {
    if count <= MOST_VALUES {
        return Ok(());
    }
    Err(Error::TooLarge(format!(
        "The request is over the limit of {MOST_VALUES} values and lines."
    )))
}

/// As [`read_body`], for a tool call, which reserves the memory for parsing by itself.
pub(crate) async fn read_call(body: impl RequestBody, share: &Share) -> Result<Bytes, Refusal> {
    let (bytes, room) = receive(body, LARGEST_BODY, share).await?;
    Ok(match room {
        Some(room) => room.attach(bytes),
        None => bytes,
    })
}

/// Counts a large response until its client has taken all of it.
pub(crate) fn charge_response(response: &mut Response<impl HttpBody>, share: &Share) {
    if response.body().size_hint().lower() > SMALL_BODY as u64 {
        charge_while_held(response, share);
    }
}

pub(crate) fn charge_while_held(response: &mut Response<impl HttpBody>, share: &Share) {
    let length = usize::try_from(response.body().size_hint().lower()).unwrap_or(usize::MAX);
    response.extensions_mut().insert(Arc::new(share.charge(length)));
}

/// When the next part of a body is due, if it began at `started`. A long one earns more time, which
/// is enough for a link of 2 Mbit/s.
pub(crate) fn next_part_due(started: Instant, received: u64) -> Instant {
    let earned = Duration::from_secs(4 * (received >> 20));
    (Instant::now() + STALL_TIMEOUT).min(started + BODY_TIMEOUT + earned)
}

async fn receive(
    mut body: impl RequestBody,
    limit: usize,
    share: &Share,
) -> Result<(Bytes, Option<Reservation>), Refusal> {
    let received = collect(&mut body, limit, share).await;
    if matches!(received, Err((StatusCode::TOO_MANY_REQUESTS, _))) {
        discard(body);
    }
    received
}

/// Closing with the rest unread would reset the connection, and the client, which is still sending,
/// would never learn why.
pub(crate) fn discard(mut body: impl RequestBody) {
    let reading = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(timeout(STALL_TIMEOUT, reading));
}

/// A body that is announced as too large is refused before any of it is read.
async fn collect(
    body: &mut impl RequestBody,
    limit: usize,
    share: &Share,
) -> Result<(Bytes, Option<Reservation>), Refusal> {
    share.check().map_err(too_much)?;
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let (started, mut allowed) = (Instant::now(), SMALL_BODY);
    let (mut bytes, mut room) = (Vec::new(), None::<Reservation>);
    let mut arrived = Bytes::new();
    loop {
        let needed = announced.max(bytes.len() + arrived.len());
        if needed > limit {
            let message = format!("The request is over the limit of {} MiB.", limit >> 20);
            return Err((StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        if needed > allowed {
            match &room {
                Some(room) => room.grow(counted(needed) - counted(allowed)).map_err(too_much)?,
                None => room = Some(share.admit(counted(needed)).map_err(too_much)?),
            }
            allowed = needed;
        }
        if bytes.is_empty() && body.is_end_stream() {
            return Ok((arrived, room));
        }
        if !arrived.is_empty() {
            bytes.reserve(needed - bytes.len());
            bytes.extend_from_slice(&std::mem::take(&mut arrived));
        }
        let deadline = match room {
            Some(_) => next_part_due(started, bytes.len() as u64),
            None => started + SMALL_BODY_TIMEOUT,
        };
        match timeout_at(deadline, body.frame()).await {
            Ok(Some(Ok(frame))) => arrived = frame.into_data().unwrap_or_default(),
            Ok(None) => return Ok((bytes.into(), room)),
            Err(_) if room.is_none() => room = Some(share.admit(allowed).map_err(too_much)?),
            Ok(Some(Err(_))) | Err(_) => return Err(incomplete()),
        }
    }
}

/// Only an admin's import or backup is larger, and it then counts as the largest of the others.
fn counted(bytes: usize) -> usize {
    bytes.min(LARGEST_BODY)
}

fn too_much(refusal: OverBudget) -> Refusal {
    (StatusCode::TOO_MANY_REQUESTS, refusal.to_string())
}

fn incomplete() -> Refusal {
    (StatusCode::BAD_REQUEST, "The request's body did not arrive whole.".into())
}
