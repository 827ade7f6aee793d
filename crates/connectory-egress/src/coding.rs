//! Undoing a reply's content codings, only as far as the reply is read.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{
    BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use bytes::{Bytes, BytesMut};
use connectory_toolkit::{Body, TransportError, abridged};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::{HeaderMap, HeaderValue, header};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio_util::io::{ReaderStream, StreamReader};

const NAMES: &str = "gzip, deflate, br, zstd";
pub(crate) const ACCEPTED: HeaderValue = HeaderValue::from_static(NAMES);
const CHUNK_BYTES: usize = 32 * 1024;
const MOST_DECODED_MIB: usize = 512;
/// Each coding holds a window of some megabytes.
const MOST_CODINGS: usize = 3;
const GZIP_MAGIC: u8 = 0x1f;

type Reader = Pin<Box<dyn AsyncBufRead + Send>>;
type Chunks = Pin<Box<dyn Stream<Item = io::Result<Bytes>> + Send>>;

/// `body` without its codings, which are taken out of `headers`.
pub(crate) fn decoded(headers: &mut HeaderMap, body: Body) -> Body {
    let codings: Vec<String> = (headers.get_all(header::CONTENT_ENCODING).iter())
        .flat_map(|value| value.as_bytes().split(|byte| *byte == b','))
        .map(|name| String::from_utf8_lossy(name.trim_ascii()).to_ascii_lowercase())
        // Servers also put a character set or a transfer coding here, and mean no coding by it.
        .filter(|name| !["", "identity", "none", "utf-8", "utf8", "binary"].contains(&&**name))
        .take(MOST_CODINGS + 1)
        .collect();
    if codings.is_empty() {
        return body;
    }
    headers.remove(header::CONTENT_ENCODING);
    headers.remove(header::CONTENT_LENGTH);
    let names = abridged(&codings.join(", "), 60);
    let mut decoded_bytes = 0;
    let frames = stream::once(decode(body, codings)).try_flatten().then(|chunk| async {
        // A small reply can decode for a long time without ever waiting for the network.
        tokio::task::consume_budget().await;
        chunk
    });
    let frames = frames.map(move |chunk| {
        let chunk = chunk.map_err(|error| failure(error, &names))?;
        decoded_bytes += chunk.len();
        if decoded_bytes > MOST_DECODED_MIB << 20 {
            let cause = format!("its {names} data decodes to more than {MOST_DECODED_MIB} MiB");
            return Err(TransportError::Unreadable(cause));
        }
        Ok(Frame::data(chunk))
    });
    StreamBody::new(frames).boxed_unsync()
}

async fn decode(body: Body, codings: Vec<String>) -> io::Result<Chunks> {
    let unreadable = |cause| Err(io::Error::other(TransportError::Unreadable(cause)));
    if codings.len() > MOST_CODINGS {
        return unreadable(format!("it has more than {MOST_CODINGS} content codings"));
    }
    let mut chunks: Chunks = Box::pin(body.into_data_stream().map_err(io::Error::other));
    for coding in codings.iter().rev() {
        let mut reader: Reader = Box::pin(StreamReader::new(chunks));
        // The reply to a HEAD, or a 204, names a coding and has no body.
        let Some(&first) = reader.fill_buf().await?.first() else {
            return Ok(Box::pin(stream::empty()));
        };
        chunks = match coding.as_str() {
            "gzip" | "x-gzip" => gunzip(reader),
            // The standard wraps deflate in zlib, whose first byte says so. Some servers do not.
            "deflate" if first & 0x0f == 8 => read(ZlibDecoder::new(reader)),
            "deflate" => read(DeflateDecoder::new(reader)),
            "br" => read(BrotliDecoder::new(reader)),
            "zstd" => {
                let mut frames = ZstdDecoder::new_for_http(reader);
                frames.multiple_members(true);
                read(frames)
            }
            other => {
                let other = abridged(other, 60);
                return unreadable(format!("its content coding, `{other}`, is none of {NAMES}"));
            }
        };
    }
    Ok(chunks)
}

fn read(decoder: impl tokio::io::AsyncRead + Send + 'static) -> Chunks {
    Box::pin(ReaderStream::with_capacity(decoder, CHUNK_BYTES))
}

/// A gzip stream is a series of members, which some servers follow with padding.
fn gunzip(reader: Reader) -> Chunks {
    Box::pin(stream::try_unfold(GzipDecoder::new(reader), |mut member| async {
        let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
        while member.read_buf(&mut chunk).await? == 0 {
            let mut rest = member.into_inner();
            if rest.fill_buf().await?.first() != Some(&GZIP_MAGIC) {
                return Ok(None);
            }
            member = GzipDecoder::new(rest);
            tokio::task::consume_budget().await;
        }
        Ok(Some((chunk.freeze(), member)))
    }))
}

fn failure(error: io::Error, codings: &str) -> TransportError {
    match error.downcast() {
        Ok(of_transport) => of_transport,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            TransportError::Lost(format!("the reply's {codings} data stops short"))
        }
        Err(error) => TransportError::Unreadable(format!("its {codings} data is bad ({error})")),
    }
}
