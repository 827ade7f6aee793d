//! The messages in a reply, whether it is one JSON document or a stream of events.

use std::num::NonZeroUsize;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use sse_core::{SseDecoder, SseEvent};

/// The pause before resuming a stream whose server names none.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

/// Reads a reply as it arrives, and holds no more than its limit.
#[derive(Debug)]
pub struct ReplyReader {
    format: Format,
    limit: usize,
    received: usize,
}

#[derive(Debug)]
enum Format {
    Json(Vec<u8>),
    Events { decoder: Box<SseDecoder>, pause: Duration },
}

/// Where and when to take up a stream that ended before its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resumption {
    pub last_event_id: HeaderValue,
    pub pause: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    #[error("the reply is larger than the limit of {0} bytes")]
    TooLarge(usize),
}

impl ReplyReader {
    /// `limit` is for the whole reply, so that an endless stream ends too.
    pub fn new(headers: &HeaderMap, limit: usize) -> Self {
        let media_type = headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
        let essence = media_type.split(|byte| *byte == b';').next().unwrap_or_default();
        let format = if essence.trim_ascii().eq_ignore_ascii_case(b"text/event-stream") {
            let decoder = SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(limit)).into();
            Format::Events { decoder, pause: DEFAULT_PAUSE }
        } else {
            Format::Json(Vec::new())
        };
        Self { format, limit, received: 0 }
    }

    /// The messages that this part of the body completes.
    pub fn push(&mut self, part: &[u8]) -> Result<Vec<String>, ReplyError> {
        let room = self.limit.saturating_sub(self.received);
        self.received = self.received.saturating_add(part.len());
        let messages = self.decode(&part[..part.len().min(room)])?;
        if self.received > self.limit {
            Err(ReplyError::TooLarge(self.limit))
        } else {
            Ok(messages)
        }
    }

    /// As much as had come of the message that passed the limit.
    pub fn unfinished(&mut self) -> Option<String> {
        match self.format {
            Format::Json(_) => self.finish(),
            Format::Events { .. } => self.decode(b"\n\n").ok()?.pop(),
        }
    }

    fn decode(&mut self, mut part: &[u8]) -> Result<Vec<String>, ReplyError> {
        let too_large = ReplyError::TooLarge(self.limit);
        let mut messages = Vec::new();
        match &mut self.format {
            Format::Json(document) => document.extend_from_slice(part),
            Format::Events { decoder, pause } => {
                while let Some(event) = decoder.next(&mut part) {
                    match event.map_err(|_| too_large.clone())? {
                        SseEvent::Retry(millis) => *pause = Duration::from_millis(millis.into()),
                        // An event without data only gives the stream an id to resume from.
                        SseEvent::Message(event) if event.data.trim_ascii().is_empty() => {}
                        SseEvent::Message(event) if event.event != "message" => {}
                        SseEvent::Message(event) => messages.push(event.data),
                    }
                }
            }
        }
        Ok(messages)
    }

    /// The message that the end of the body completes.
    pub fn finish(&mut self) -> Option<String> {
        let Format::Json(document) = &mut self.format else { return None };
        let text = String::from_utf8(std::mem::take(document))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Some(text).filter(|text| !text.trim_ascii().is_empty())
    }

    /// Readies the reader for the rest of a stream, if the server made it resumable.
    pub fn resume(&mut self) -> Option<Resumption> {
        let Format::Events { decoder, pause } = &mut self.format else { return None };
        decoder.reconnect();
        let last_event_id = HeaderValue::from_str(decoder.last_event_id()?).ok()?;
        Some(Resumption { last_event_id, pause: *pause })
    }

    /// How many bytes of the body it has been given.
    pub fn received(&self) -> usize {
        self.received
    }
}
