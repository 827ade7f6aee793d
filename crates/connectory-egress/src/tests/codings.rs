use async_compression::tokio::bufread::{
    BrotliEncoder, DeflateEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder,
};

use super::*;

async fn all(mut encoder: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).await.unwrap();
    bytes
}

async fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(GzipEncoder::new(bytes)).await
}

async fn read(coding: &str, body: &[u8]) -> Result<String, TransportError> {
    let answer = reply(200, &format!("content-encoding: {coding}\r\n"), body);
    let mock = Mock::start(move |_| answer.clone()).await;
    let outcome = call(&Egress::new(loopback()).unwrap(), "GET", &mock.url("/")).await;
    assert!(mock.requests()[0].contains("accept-encoding: gzip, deflate, br, zstd\r\n"));
    Ok(outcome?.1)
}

#[tokio::test]
async fn every_accepted_coding_is_decoded_and_fails_when_cut_short() {
    let text = "some words ".repeat(5000);
    let plain = text.as_bytes();
    let zstd = all(ZstdEncoder::new(plain)).await;
    for (coding, body) in [
        ("GZIP, identity", gzip(plain).await),
        ("deflate", all(ZlibEncoder::new(plain)).await),
        ("deflate", all(DeflateEncoder::new(plain)).await),
        ("br", all(BrotliEncoder::new(plain)).await),
        ("zstd, x-gzip", gzip(&zstd).await),
        ("zstd", zstd),
    ] {
        assert!(read(coding, &body).await.unwrap() == text, "{coding}");
        assert!(read(coding, &body[..body.len() - 3]).await.is_err(), "{coding}");
        assert_eq!(read(coding, b"").await.unwrap(), "", "{coding}");
    }
}

#[tokio::test]
async fn gzip_is_read_across_members_and_only_as_far_as_asked() {
    let members = [gzip(b"one ").await, gzip(b"two").await, b"\r\n".to_vec()].concat();
    assert_eq!(read("gzip", &members).await.unwrap(), "one two");
    let huge = gzip(&[b'a'; 1 << 20]).await.repeat(1000);
    assert_eq!(read("gzip", &huge).await.unwrap().len(), 1 << 20);
}

#[tokio::test]
async fn what_cannot_be_decoded_fails_by_name() {
    for coding in ["compress", "gzip"] {
        let outcome = read(coding, b"not what it says it is").await;
        assert!(matches!(&outcome, Err(TransportError::Unreadable(why)) if why.contains(coding)));
    }
    assert_eq!(read("UTF-8", b"plain").await.unwrap(), "plain");
}
