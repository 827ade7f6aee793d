//! A connection with a buffer each way, so that many messages cost one system call.

use std::io;

use bytes::{Buf, BytesMut};
use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::failure::unexpected;

const BUFFER_BYTES: usize = 32 * 1024;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(crate) struct Wire {
    stream: Box<dyn Stream>,
    pub input: BytesMut,
    pub output: BytesMut,
    /// Whether a message has made a buffer outgrow its usual size.
    has_grown: bool,
}

impl Wire {
    pub(super) fn new(stream: Box<dyn Stream>) -> Self {
        let input = BytesMut::with_capacity(BUFFER_BYTES);
        Self { stream, input, output: BytesMut::new(), has_grown: false }
    }

    /// Fails if anything is unread, which would later pass for what came through TLS.
    pub(super) fn into_stream(self) -> io::Result<Box<dyn Stream>> {
        if self.input.is_empty() { Ok(self.stream) } else { Err(unexpected()) }
    }

    pub(crate) async fn flush(&mut self) -> io::Result<()> {
        self.has_grown |= self.output.len() > BUFFER_BYTES;
        self.stream.write_all(&self.output).await?;
        self.output.clear();
        self.stream.flush().await
    }

    /// Reads until `input` holds `length` bytes.
    pub(crate) async fn fill(&mut self, length: usize) -> io::Result<()> {
        while self.input.len() < length {
            self.has_grown |= length > BUFFER_BYTES;
            self.input.reserve((length - self.input.len()).max(BUFFER_BYTES / 2));
            if self.stream.read_buf(&mut self.input).await? == 0 {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server hung up"));
            }
        }
        Ok(())
    }

    /// Passes over `length` bytes without holding them.
    pub(crate) async fn skip(&mut self, mut length: usize) -> io::Result<()> {
        while length > 0 {
            self.fill(1).await?;
            let skipped = length.min(self.input.len());
            self.input.advance(skipped);
            length -= skipped;
        }
        Ok(())
    }

    /// Whether the server has been silent since its last answer. One that is going away is not.
    pub(super) fn is_quiet(&mut self) -> bool {
        self.fill(1).now_or_never().is_none()
    }

    /// Gives back the room that a large message took.
    pub(super) fn shrink(&mut self) {
        if std::mem::take(&mut self.has_grown) {
            (self.input, self.output) = (BytesMut::from(&self.input[..]), BytesMut::new());
        }
    }

    /// Sends `last_words` if that takes no waiting.
    pub(crate) fn say(&mut self, last_words: &[u8]) {
        self.stream.write_all(last_words).now_or_never();
    }
}
